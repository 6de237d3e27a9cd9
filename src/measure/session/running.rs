//! A thread's running calls, as the program asks about them.

use super::Session;
use crate::measure::recorder::slot::kind;
use crate::measure::{Path, Timer, clock};
use crate::sys::inside;

impl Session {
    /// The timers being measured, the root first. It lasts, and is the same for the same timers.
    pub fn running_path(&mut self) -> Option<&'static Path> {
        let empty = self.private().builder.paths.empty;
        self.running()
            .try_fold(empty, |path, timer| self.extend(path, timer))
    }

    /// Counts the running calls as ended now. Their stops may still come, and are then ignored.
    pub fn cut_short(&mut self) {
        let (_inside, frames) = (inside::enter(), self.frames.running()[1..].iter());
        let started: Vec<&Timer> = frames.filter_map(|frame| frame.key.get().0).collect();
        self.stop_all();
        for timer in started {
            self.start_as(timer, false, false);
        }
    }

    /// Gives the timer a row, with no calls, if it has none.
    pub fn reserve_row(&mut self, timer: &'static Timer) {
        self.edge_for(timer, false);
    }

    /// The innermost measured call of a timer that is wanted, or else the root's, and when it started.
    pub fn innermost_call(&self, is_wanted: impl Fn(&Timer) -> bool) -> (&'static Timer, u64) {
        let frames = self.frames.running();
        let frame = (frames
            .iter()
            .rfind(|frame| frame.measured().is_some_and(&is_wanted)))
        .unwrap_or(&frames[0]);
        let started = if frame.is(kind::UNTIMED) {
            clock::now()
        } else {
            frame.start.get()
        };
        (frame.edge.get().to.timer(), started)
    }

    /// Whether a stop of this timer has a start to pair with.
    #[inline]
    pub fn is_running(&self, timer: &Timer) -> bool {
        self.private().overflow.get() > 0 || self.place_of(timer).is_some()
    }
}
