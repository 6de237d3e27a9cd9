//! Calls that are recorded once they have returned, each with the amount that it has moved.

use super::Session;
use crate::measure::{Event, Path, Timer, Timing};
use crate::sys::pages;

/// What a call has done to one thing. The event gets the amount, and the call's time.
#[derive(Clone, Copy)]
pub struct Part {
    pub event: &'static Event,
    pub amount: Option<u64>,
}

/// Exact for any amount that a call can move, so it raises no floating-point flag.
#[inline(always)]
pub fn bits_of(amount: u64) -> u64 {
    (amount as i64 as f64).to_bits()
}

impl Session {
    /// A call that has just ended, after so many ticks. The parts share them equally.
    pub fn add_call(&mut self, timer: &'static Timer, ticks: u64, parts: &[Part]) {
        self.start(timer);
        let frame = self.frames.top();
        if frame.measured().is_none_or(|running| !running.is(timer)) {
            return self.stop(timer);
        }
        let ended = frame.start.get();
        frame.start.sub(ticks);
        self.record_parts(ticks, parts);
        self.stop_top(Some(ended));
    }

    /// As `add_call`, for a timer that was started before the call.
    pub fn finish_call(&mut self, timer: &'static Timer, ended: u64, parts: &[Part]) {
        let frame = self.frames.top();
        if frame.measured().is_none_or(|running| !running.is(timer)) {
            return self.stop(timer);
        }
        let ticks = ended.saturating_sub(frame.start.get() + frame.child_ticks.get());
        // A trace has the values at the time of the stop, and not after it.
        self.recorder.trace.backdated_to.set(ended);
        self.record_parts(ticks, parts);
        self.recorder.trace.backdated_to.set(0);
        self.stop_top(Some(ended));
    }

    fn record_parts(&mut self, ticks: u64, parts: &[Part]) {
        let Some(context) = self.context() else {
            return;
        };
        for part in parts {
            if let Some(timing) = self.timing(context, part.event) {
                timing.record(part.amount, ticks / parts.len() as u64);
                (part.amount).inspect(|&amount| {
                    self.record_in_context(part.event, f64::from_bits(bits_of(amount)))
                });
            }
        }
    }

    fn timing(&mut self, context: &'static Path, event: &'static Event) -> Option<&'static Timing> {
        /// The rows that are derived from one series.
        const ROWS: usize = 10;
        let series = self.series(Some(context), event)?;
        if series.timing.get().is_none() {
            series.timing.set(self.grow(|private, _| {
                pages::claim(ROWS * (context.writing_bytes() + 2 * event.name().len()));
                private.arena.put(Timing::default())
            }));
        }
        series.timing.get()
    }
}
