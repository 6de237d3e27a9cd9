//! A thread's running calls, as the program asks about them.

use super::Session;
use crate::measure::recorder::stack::Frame;
use crate::measure::{Path, Timer, clock};

/// One running call of a timer.
#[derive(Clone, Copy)]
pub struct Call {
    pub timer: &'static Timer,
    /// How often the thread had started the timer, this time included.
    pub number: u64,
    pub started: u64,
}

impl Session {
    /// The timers being measured, the root first. It lasts, and is the same for the same timers.
    pub fn running_path(&mut self) -> &'static Path {
        let running = self.running();
        self.private.builder.paths.of(running)
    }

    /// Counts the running calls as ended now. Their stops may still come, and are then ignored.
    pub fn cut_short(&mut self) {
        let frames = self.frames.running()[1..].iter();
        let started: Vec<&Timer> = frames.filter_map(|frame| frame.key.get().0).collect();
        self.stop_all();
        for timer in started {
            self.start_as(timer, false, false);
        }
    }

    /// Gives the timer a row, with no calls, if it has none.
    pub fn reserve_row(&mut self, timer: &'static Timer) {
        (self.private.builder).edge(self.frames.top().edge.get(), timer, false);
    }

    /// The innermost measured call of a timer that is wanted; else the root's.
    pub fn innermost_call(&self, is_wanted: impl Fn(&Timer) -> bool) -> Call {
        let frames = self.frames.running();
        let measured = || frames.iter().filter(|frame| !frame.has(Frame::SKIPPED));
        let frame =
            (measured().rfind(|frame| is_wanted(frame.edge.get().timer))).unwrap_or(&frames[0]);
        let timer = frame.edge.get().timer;
        let edges = (self.recorder.edges.newest_first()).filter(|edge| edge.timer.is(timer));
        let finished: u64 = edges.map(|edge| edge.calls.get()).sum();
        Call {
            timer,
            number: finished + self.running().filter(|other| other.is(timer)).count() as u64,
            started: match frame.has(Frame::UNTIMED) {
                true => clock::now(),
                false => frame.start.get(),
            },
        }
    }
}

impl Session {
    /// Whether a stop of this timer has a start to pair with.
    #[inline]
    pub fn is_running(&self, timer: &Timer) -> bool {
        self.private.overflow > 0 || self.place_of(timer).is_some()
    }
}
