//! The quick path: what nearly every probe does, in a few dozen instructions.
//!
//! Nothing here allocates, calls out or panics. A function that declines has measured nothing, and
//! the general path in `session` does the work. A traced thread declines the plain form of each at
//! its first comparison, and then tries the `TRACED` one.

use std::ptr;

use crate::measure::recorder::frame;
use crate::measure::recorder::graph::Nesting;
use crate::measure::recorder::paths::{Series, known_series};
use crate::measure::recorder::slot::kind;
use crate::measure::recorder::stack::{Mark, Quick};
use crate::measure::table::Table;
use crate::measure::trace_buffer::{Entry, ReservedSlot};
use crate::measure::{Event, Owner, Path, Recorder, Timer, clock};
use crate::sys::arch;

/// Why the quick path did not stop a timer.
pub enum Declined {
    Untouched,
    /// It is the right timer, and the clock was read, so that the rest is not part of its time.
    At(u64),
}

/// A recorder, held by a probe on the quick path.
#[repr(C)]
pub struct Probe {
    recorder: &'static Recorder,
    mark: Mark,
}

impl Probe {
    /// `None` if the thread has no recorder yet, or that is busy.
    #[inline(always)]
    pub fn on_this_thread() -> Option<Self> {
        // SAFETY: it is this thread's.
        unsafe { Self::of_thread_word(arch::thread_word()) }
    }

    /// # Safety
    /// It is the value of the calling thread's word, or points to `arch::UNSET`.
    #[inline(always)]
    pub unsafe fn of_thread_word(word: *const ()) -> Option<Self> {
        // SAFETY: the word points to `UNSET`, which is not zero, or to this thread's own recorder, which
        // starts with its busy mark. No other thread writes either.
        unsafe { (*word.cast::<usize>() == 0).then(|| Self::marking(&*word.cast())) }
    }

    #[inline(always)]
    pub fn of(owner: Owner) -> Option<Self> {
        // SAFETY: this is the owner, and it is not busy.
        (!owner.recorder().stack.is_busy()).then(|| unsafe { Self::marking(owner.recorder()) })
    }

    #[inline(always)]
    unsafe fn marking(recorder: &'static Recorder) -> Self {
        // SAFETY: the caller vouches for what `mark` asks.
        let mark = unsafe { recorder.stack.mark() };
        Self { recorder, mark }
    }

    #[inline(always)]
    pub fn recorder(&self) -> &'static Recorder {
        self.recorder
    }

    #[inline(always)]
    pub(super) fn quickly<const TRACED: bool>(&self) -> Option<(Quick<'_>, Option<ReservedSlot>)> {
        let quick = self.mark.quickly(TRACED)?;
        let in_trace = match TRACED {
            true => Some(self.recorder.trace.reserve()?),
            false => None,
        };
        Some((quick, in_trace))
    }

    /// Starts the timer that a handle points to. `checked` follows the handle, which is not done
    /// if the frame has been used for it before. `runs` tells whether the timer's group is on.
    #[inline(always)]
    pub fn start<const TRACED: bool>(
        &self,
        handle: *const Timer,
        checked: impl FnOnce() -> Option<&'static Timer>,
        runs: impl Fn(&Timer) -> bool,
    ) -> Option<()> {
        self.start_by::<TRACED>(handle, checked, runs, clock::counter)
    }

    /// As `start`, at the moment that `clock` gives.
    #[inline(always)]
    pub fn start_by<const TRACED: bool>(
        &self,
        handle: *const Timer,
        checked: impl FnOnce() -> Option<&'static Timer>,
        runs: impl Fn(&Timer) -> bool,
        clock: impl Fn() -> u64,
    ) -> Option<()> {
        let (quick, in_trace) = self.quickly::<TRACED>()?;
        let [frame, above] = quick.above();
        // SAFETY: the probe is the frame's writer. A handle that matches is the frame's timer.
        if unsafe { frame.key.is_just(handle) && runs(&*handle) } {
            // SAFETY: as above.
            return open_timed(quick, unsafe { &*handle }, clock(), in_trace);
        }
        let timer = checked()?;
        let mut kind = frame.key.tags_if(timer);
        if !runs(timer) {
            if kind != kind::SKIPPED {
                frame.fill(above, timer, kind::SKIPPED, quick.top().edge.get());
            }
            return open_untimed(quick);
        }
        if kind > kind::UNTIMED {
            let edge = quick.top().edge.get().to.edge_to(timer)?;
            let slot = edge.to.slot;
            kind = (slot.place.get() ^ frame.address()) as usize;
            if kind == kind::PLAIN {
                frame.fill(above, timer, kind::PLAIN, edge);
                return open_timed(quick, timer, clock(), in_trace);
            }
            if kind > kind::BITS {
                frame::call_at(quick.running(), &slot.place, timer)
                    .is_none()
                    .then_some(())?;
                kind &= kind::BITS;
                slot.place.set(frame.address() | kind as u64);
            }
            frame.fill(above, timer, kind, edge);
        }
        if kind == kind::UNTIMED {
            // That is where samples are added up.
            frame.edge.get().extra.get()?;
            return open_untimed(quick);
        }
        if kind == kind::WATCHED && !frame.history.get().watch.count_call() {
            None
        } else {
            open_timed(quick, timer, clock(), in_trace)
        }
    }

    /// For a plain start that was declined: the thread may be traced, or the call a recursive one.
    #[inline(always)]
    pub fn start_again(&self, timer: &'static Timer) -> Option<()> {
        #[inline(always)]
        fn recursive<const TRACED: bool>(probe: &Probe, timer: &'static Timer) -> Option<()> {
            probe.prepare_recursion::<TRACED>(timer)?;
            probe.start::<TRACED>(timer, || Some(timer), Timer::runs)
        }
        let is_started = self
            .start::<true>(timer, || Some(timer), Timer::runs)
            .is_some()
            || recursive::<false>(self, timer).is_some()
            || recursive::<true>(self, timer).is_some();
        is_started.then_some(())
    }

    /// Fills the next frame for a recursive call, which `start` leaves out to need few registers.
    #[inline(always)]
    pub fn prepare_recursion<const TRACED: bool>(&self, timer: &'static Timer) -> Option<()> {
        let quick = self.mark.quickly(TRACED)?;
        let plain = quick.top().edge.get().to.edge_to(timer)?;
        let edge = frame::edge_for(quick.running(), plain, false).ok()?;
        (edge.nesting != Nesting::Outermost && !edge.timer.is_hidden()).then_some(())?;
        let [frame, above] = quick.above();
        frame.take_place(edge);
        frame.fill(above, timer, edge.to.slot.kind(), edge);
        Some(())
    }

    /// Stops the innermost timer, if it is this one. The pointer is only compared.
    #[inline(always)]
    pub fn stop<const TRACED: bool>(&self, timer: *const Timer) -> Result<(), Declined> {
        self.stop_by::<TRACED>(timer, clock::counter)
    }

    /// As `stop`, at the moment that `clock` gives.
    #[inline(always)]
    pub fn stop_by<const TRACED: bool>(
        &self,
        timer: *const Timer,
        clock: impl Fn() -> u64,
    ) -> Result<(), Declined> {
        let (quick, in_trace) = self.quickly::<TRACED>().ok_or(Declined::Untouched)?;
        let frame = quick.top();
        // The key is read anew for each kind, or the compiler would make a table to jump through.
        let is = |kind| frame.key.tags_if(timer) == kind;
        // SAFETY: the probe is the frame's writer. A frame that is popped is not `DETAILED`, so it
        // is not the root's: handles are aligned, so the pointer's low bits do not mask the tags.
        unsafe {
            if frame.key.is_just(timer) {
                return close_timed(quick, clock(), in_trace);
            } else if is(kind::SKIPPED) {
                let below = quick.pop();
                below.child_ticks.add(frame.child_ticks.get());
                below.child_calls.add(frame.child_calls.get());
            } else if is(kind::UNTIMED) {
                close(quick, frame.child_ticks.get());
            } else if is(kind::WATCHED) {
                return close_timed(quick, clock(), in_trace);
            } else if is(kind::DETAILED) {
                return Err(Declined::At(clock()));
            } else {
                return Err(Declined::Untouched);
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn record<const TRACED: bool>(&self, event: &'static Event, bits: u64) -> Option<()> {
        let (_, in_trace) = self.quickly::<TRACED>()?;
        self.record_in(&self.recorder.plain_series, event, bits, in_trace)
    }

    #[inline(always)]
    pub fn record_in_context<const TRACED: bool>(
        &self,
        event: &'static Event,
        bits: u64,
    ) -> Option<()> {
        let (quick, in_trace) = self.quickly::<TRACED>()?;
        self.record_in(&quick.top().context.get()?.series, event, bits, in_trace)
    }

    #[inline(always)]
    fn record_in(
        &self,
        table: &Table<Series>,
        event: &'static Event,
        bits: u64,
        in_trace: Option<ReservedSlot>,
    ) -> Option<()> {
        known_series(table, event)?
            .values
            .try_record(bits)
            .then_some(())?;
        if let Some(reserved) = in_trace {
            reserved.fill(
                self.recorder.trace.ticks_or(clock::counter),
                Entry::Value(event, bits),
            );
        }
        Some(())
    }

    /// The running timers, if the quick path is open and knows them.
    #[inline(always)]
    pub fn context(&self) -> Option<&'static Path> {
        let quick = self.mark.quickly(false)?;
        quick
            .top()
            .context
            .get()
            .or_else(|| match self.recorder.rules.context_rows {
                true => self
                    .recall_context()
                    .and_then(|()| quick.top().context.get()),
                false => quick.running().first()?.context.get(),
            })
    }

    /// For the first context event of a call whose stack is the same as the last time.
    #[inline(always)]
    pub fn recall_context(&self) -> Option<()> {
        let [.., below, top] = self.mark.quickly(false)?.running() else {
            return None;
        };
        let path = top
            .measured()
            .and(top.edge.get().extra.get())?
            .context
            .get()?;
        ptr::eq(path.split_last()?.0, below.context.get()?).then(|| top.context.set(Some(path)))
    }
}

#[inline(always)]
fn open_timed(
    quick: Quick,
    timer: &'static Timer,
    now: u64,
    in_trace: Option<ReservedSlot>,
) -> Option<()> {
    let [frame, _] = quick.above();
    frame.start.set(now);
    frame.forget_children();
    quick.push();
    if let Some(reserved) = in_trace {
        reserved.fill(now, Entry::Enter(timer));
    }
    Some(())
}

#[inline(always)]
fn open_untimed(quick: Quick) -> Option<()> {
    quick.above()[0].forget_children();
    quick.push();
    Some(())
}

/// # Safety
/// The top frame is not the root's.
#[inline(always)]
pub(super) unsafe fn close_timed(
    quick: Quick,
    now: u64,
    in_trace: Option<ReservedSlot>,
) -> Result<(), Declined> {
    let frame = quick.top();
    // SAFETY: the probe is the frame's writer.
    let ticks = now.wrapping_sub(unsafe { frame.start.get_own() });
    if !frame.history.get().durations.try_record(ticks) {
        return Err(Declined::At(ticks.wrapping_add(frame.start.get())));
    }
    if let Some(reserved) = in_trace {
        reserved.fill(now, Entry::Exit(frame.edge.get().timer.get()));
    }
    // SAFETY: the caller vouches for it.
    unsafe { close(quick, ticks) };
    Ok(())
}

/// # Safety
/// The top frame is not the root's.
#[inline(always)]
unsafe fn close(quick: Quick, ticks: u64) {
    let edge = quick.top().edge.get();
    // SAFETY: the caller vouches for it.
    let below = unsafe { quick.pop() };
    edge.calls.add(1);
    edge.ticks.add(ticks);
    below.add_children(1, ticks);
}
