//! The quick path: what nearly every probe does, in a few dozen instructions.
//!
//! Nothing here allocates, calls out or panics. Each function changes nothing unless it succeeds;
//! otherwise the general path in `timing` or `counting` does the work.
//!
//! A traced thread fails the plain form at its first comparison, and then tries the `TRACED` one.

use std::ptr;

use crate::measure::recorder::graph::{Edge, Slot, known_edge};
use crate::measure::recorder::paths::{Series, known_series};
use crate::measure::recorder::stack::{Frame, Quick};
use crate::measure::trace_buffer::{Entry, ReservedSlot};
use crate::measure::{Event, Owner, Timer, clock};

/// Why the quick path did not stop a timer.
pub enum Declined {
    Untouched,
    /// It is the right timer, and the clock was read, so that the rest is not part of its time.
    At(u64),
}

#[inline(always)]
fn open_timed(frame: &Frame, edge: &'static Edge, in_trace: Option<ReservedSlot>) {
    frame.open(edge.timer, 0, edge);
    let now = clock::counter();
    frame.start.set(now);
    if let Some(reserved) = in_trace {
        reserved.fill(now, Entry::Enter(edge.timer));
    }
}

impl Owner {
    #[inline(always)]
    pub fn quickly<const TRACED: bool>(self) -> Option<(Quick<'static>, Option<ReservedSlot>)> {
        // SAFETY: an `Owner` is the only writer.
        let quick = unsafe { self.recorder.stack.enter_quickly(TRACED) }?;
        let in_trace = match TRACED {
            true => Some(self.recorder.trace.reserve()?),
            false => None,
        };
        Some((quick, in_trace))
    }

    /// `runs` tells whether the timer's group is on.
    #[inline(always)]
    pub fn try_start<const TRACED: bool>(self, timer: &'static Timer, runs: bool) -> Option<()> {
        let (quick, in_trace) = self.quickly::<TRACED>()?;
        let caller = quick.top().edge.get();
        if !runs {
            quick.push(|frame| frame.open(timer, Frame::SKIPPED, caller));
            return Some(());
        }
        let edge = known_edge(caller.to, timer)?;
        let slot = edge.slot;
        let state = slot.state.tags_if(ptr::null());
        if state == Slot::THROTTLED {
            edge.extra
                .get()?
                .untimed_calls
                .leave_untimed()
                .then_some(())?;
            slot.state.set(Some(edge), Slot::THROTTLED);
            quick.push(|frame| frame.open(timer, Frame::UNTIMED, edge));
        } else {
            (state == 0 || (state == Slot::WATCHED && slot.watch.count_call())).then_some(())?;
            slot.state.set(Some(edge), state);
            quick.push(|frame| open_timed(frame, edge, in_trace));
        }
        Some(())
    }

    /// Starts a timer that is running already. Kept apart, so that `try_start` needs few registers.
    #[inline(always)]
    pub fn try_start_again<const TRACED: bool>(self, timer: &'static Timer) -> Option<()> {
        let (quick, in_trace) = self.quickly::<TRACED>()?;
        let plain = known_edge(quick.top().edge.get().to, timer)?;
        let (outermost, state) = plain.slot.state.get();
        let edge = plain.known_recursion(outermost?)?;
        if state == Slot::THROTTLED {
            edge.extra
                .get()?
                .untimed_calls
                .leave_untimed()
                .then_some(())?;
            quick.push(|frame| frame.open(timer, Frame::UNTIMED, edge));
        } else {
            plain.slot.watch.count_call();
            quick.push(|frame| open_timed(frame, edge, in_trace));
        }
        Some(())
    }

    /// Stops the innermost timer, if it is this one. The pointer is only compared.
    #[inline(always)]
    pub fn try_stop<const TRACED: bool>(self, timer: *const Timer) -> Result<(), Declined> {
        let (quick, in_trace) = self.quickly::<TRACED>().ok_or(Declined::Untouched)?;
        let frame = quick.top();
        let tags = frame.key.tags_if(timer);
        let (calls, ticks) = if tags == Frame::SKIPPED {
            (frame.child_calls.get(), frame.child_ticks.get())
        } else {
            let edge = frame.edge.get();
            let ticks = if tags == Frame::UNTIMED {
                frame.child_ticks.get()
            } else if tags == 0 {
                let now = clock::counter();
                let ticks = now.wrapping_sub(frame.start.get());
                if !edge.slot.durations.try_record(ticks) {
                    return Err(Declined::At(now));
                }
                if let Some(reserved) = in_trace {
                    reserved.fill(now, Entry::Exit(edge.timer));
                }
                ticks
            } else if tags == Frame::DETAILED {
                return Err(Declined::At(clock::counter()));
            } else {
                return Err(Declined::Untouched);
            };
            edge.slot.leave(edge);
            edge.calls.add(1);
            edge.ticks.add(ticks);
            (1, ticks)
        };
        // SAFETY: the frame is not `DETAILED`, or its tags would be none of the above: handles
        // are aligned, so the pointer's low bits do not mask the tags.
        unsafe { quick.pop(calls, ticks) };
        Ok(())
    }

    /// The innermost running timer, unless the quick path is closed.
    #[inline(always)]
    pub fn try_innermost<const TRACED: bool>(self) -> Option<&'static Timer> {
        self.quickly::<TRACED>()?.0.top().key.get().0
    }

    #[inline(always)]
    pub fn try_record<const TRACED: bool>(self, event: &Event, bits: u64) -> Option<()> {
        let (_quick, in_trace) = self.quickly::<TRACED>()?;
        let series = known_series(&self.recorder.plain_series, event)?;
        self.record_in(series, bits, in_trace)
    }

    #[inline(always)]
    pub fn try_record_in_context<const TRACED: bool>(self, event: &Event, bits: u64) -> Option<()> {
        let (quick, in_trace) = self.quickly::<TRACED>()?;
        let series = known_series(&quick.top().context.get()?.series, event)?;
        self.record_in(series, bits, in_trace)
    }

    #[inline(always)]
    fn record_in(self, series: &Series, bits: u64, in_trace: Option<ReservedSlot>) -> Option<()> {
        series.values.try_record(bits).then_some(())?;
        if let Some(reserved) = in_trace {
            let now = self.recorder.trace.ticks_or(clock::counter);
            reserved.fill(now, Entry::Value(series.event, bits));
        }
        Some(())
    }
}

impl Owner {
    /// For the first context event of a call whose stack is the same as the last time.
    #[inline(always)]
    pub fn try_recall_context(self) -> Option<()> {
        let (quick, _) = self.quickly::<false>()?;
        let (below, top) = (quick.below_usual_top()?.context.get()?, quick.top());
        let path = top.edge.get().context.get()?;
        ptr::eq(path.split_last()?.0, below).then(|| top.context.set(Some(path)))
    }
}
