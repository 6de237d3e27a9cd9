//! What a thread is in the middle of. Any thread may ask, and the owner does not wait.

use crate::measure::recorder::slot::kind;
use crate::measure::{CallSite, Recorder, Timer};

pub struct RunningCall {
    pub timer: &'static Timer,
    pub site: Option<&'static CallSite>,
    /// In ticks. It tells one call from the next.
    pub start: u64,
}

impl Recorder {
    /// `None` also if the call has ended while it was looked at.
    pub fn outermost_call(&self, is_wanted: impl Fn(&Timer) -> bool) -> Option<RunningCall> {
        let look = || {
            let mut frames = self.stack.running().iter();
            let (frame, timer) = frames.find_map(|frame| {
                let timer = frame.measured().filter(|timer| is_wanted(timer))?;
                (!frame.is(kind::UNTIMED)).then_some((frame, timer))
            })?;
            Some(RunningCall {
                timer,
                start: frame.start.get(),
                site: frame.parameter().and_then(|row| Some(row.site?.site)),
            })
        };
        let first = look()?;
        look().filter(|again| again.start == first.start && again.timer.is(first.timer))
    }

    /// The finished calls from each site.
    pub fn calls_by_site(
        &self,
    ) -> impl Iterator<Item = (&'static Timer, &'static CallSite, u64)> + use<> {
        (self.parameter_rows.newest_first())
            .filter_map(|row| Some((row.timer.get(), row.site?.site, row.calls.get())))
    }
}
