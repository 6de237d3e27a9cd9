//! Starting and stopping timers in full: first calls, recursion, phases, throttling and misuse.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::Session;
use crate::measure::names::registry;
use crate::measure::recorder::graph::Slot;
use crate::measure::recorder::metric_totals::Timing;
use crate::measure::recorder::stack::Frame;
use crate::measure::trace_buffer::Entry;
use crate::measure::{Timer, clock};
use crate::settings::DEEPEST_STACK;
use crate::{warn, warn_once};

static ANY_PHASE_STARTED: AtomicBool = AtomicBool::new(false);

/// Whether the program uses phases, so that its profiles have rows for them.
pub fn any_phase_started() -> bool {
    ANY_PHASE_STARTED.load(Relaxed)
}

impl Session {
    pub fn start(&mut self, timer: &'static Timer) {
        self.start_as(timer, timer.runs(), false);
    }

    /// With call paths on, a phase is a plain timer: ParaProf reads one kind of path at a time.
    pub fn start_phase(&mut self, timer: &'static Timer) {
        timer.set_flag(Timer::NEVER_THROTTLED);
        timer.set_flag(Timer::BEGUN_AS_PHASE);
        let runs = timer.runs();
        let phase = runs && self.recorder.rules.call_path_depth.is_none();
        if phase && !timer.has_flag(Timer::PHASE) {
            timer.set_flag(Timer::PHASE);
            ANY_PHASE_STARTED.store(true, Relaxed);
        }
        self.start_as(timer, runs, phase);
    }

    #[inline]
    pub fn start_as(&mut self, timer: &'static Timer, runs: bool, phase: bool) {
        if self.frames.depth() == DEEPEST_STACK {
            self.private.overflow += 1;
            return warn_once!(
                "{DEEPEST_STACK} timers are running on one thread, which is the limit: {timer} and \
                 deeper ones are not recorded; is a stop missing?"
            );
        }
        let arena = self.private.arena;
        let caller = self.frames.top().edge.get();
        let frame = self.frames.prepare(arena);
        if !runs {
            frame.open(timer, Frame::SKIPPED, caller);
            return self.frames.push();
        }
        let figures = self.read_memory();
        let edge = self.private.builder.edge(caller, timer, phase);
        let (outermost, mut state) = edge.slot.state.get();
        if state == Slot::WATCHED
            && !edge.slot.watch.count_call()
            && outermost.is_none()
            && (edge.slot.watch).review(&self.recorder.rules.throttle, timer, &edge.slot.durations)
        {
            state = Slot::THROTTLED;
            self.trace_throttling(timer);
        }
        let untimed = state == Slot::THROTTLED
            && !timer.has_flag(Timer::NEVER_THROTTLED)
            && (edge.extra(arena).untimed_calls).choose_untimed(&mut self.private.random);
        let mut tags = if untimed { Frame::UNTIMED } else { 0 };
        if outermost.is_none() {
            edge.slot.state.set(Some(edge), state);
        }
        let nested = edge.nested_in_row().inspect(|running| running.add(1));
        if nested.is_some() || (state == Slot::THROTTLED && !untimed) {
            tags |= Frame::DETAILED;
            frame.parameter.set(None);
        }
        frame.open(timer, tags, edge);
        self.make_room_in_trace();
        if let Some(metric_totals) = self.recorder.metric_totals {
            metric_totals.start(arena, Timing::of(!untimed, state));
        }
        if !untimed {
            frame.start.set(clock::now());
        }
        if state != Slot::THROTTLED {
            self.trace(frame.start.get(), Entry::Enter(timer));
        }
        self.frames.push();
        if let Some(figures) = figures {
            self.record_entry(figures);
        }
    }

    #[inline]
    pub fn stop(&mut self, timer: &'static Timer) {
        if self.private.overflow > 0 {
            self.private.overflow -= 1;
        } else if self
            .innermost()
            .is_some_and(|innermost| innermost.is(timer))
        {
            self.stop_top(None);
        } else {
            self.stop_out_of_order(timer);
        }
    }

    pub fn stop_innermost(&mut self) {
        match self.innermost() {
            Some(timer) => self.stop(timer),
            None => warn!("the current timer was stopped, but none is running"),
        }
    }

    /// For a stop that the quick path has matched with the top frame, which may be the root's.
    #[inline]
    pub fn stop_innermost_at(&mut self, now: u64) {
        match self.frames.depth() {
            0 => self.stop_out_of_order(registry::root()),
            _ => self.stop_top(Some(now)),
        }
    }

    /// The innermost timer that was started and not stopped, even if its group was off.
    #[inline]
    pub fn innermost(&self) -> Option<&'static Timer> {
        self.frames
            .top()
            .key
            .get()
            .0
            .filter(|_| self.frames.depth() > 0)
    }

    /// The timers being measured, the root first.
    pub fn running(&self) -> impl DoubleEndedIterator<Item = &'static Timer> + use<> {
        let measured = (self.frames.running().iter()).filter(|frame| !frame.has(Frame::SKIPPED));
        measured.map(|frame| frame.edge.get().timer)
    }

    pub fn stop_all(&mut self) {
        let now = clock::now();
        self.private.overflow = 0;
        while self.frames.depth() > 0 {
            self.stop_top(Some(now));
        }
    }

    /// Pops the top frame. The clock is read if it is needed and `now` is not given.
    #[inline]
    pub fn stop_top(&mut self, now: Option<u64>) {
        let frame = self.frames.top();
        let (calls, ticks) = if frame.has(Frame::SKIPPED) {
            (frame.child_calls.get(), frame.child_ticks.get())
        } else {
            (1, self.finish(frame, now))
        };
        self.frames.pop();
        self.frames.top().add_children(calls, ticks);
    }

    /// Counts a call, and returns its ticks.
    #[inline]
    fn finish(&mut self, frame: &Frame, now: Option<u64>) -> u64 {
        let timed = !frame.has(Frame::UNTIMED);
        let mut ticks = frame.child_ticks.get();
        if timed {
            ticks = ticks.max(
                now.unwrap_or_else(clock::now)
                    .saturating_sub(frame.start.get()),
            );
        }
        let (arena, edge) = (self.private.arena, frame.edge.get());
        let state = edge.slot.state.get().1;
        let parameter = frame.parameter.get().filter(|_| frame.has(Frame::DETAILED));
        if let Some(metric_totals) = self.recorder.metric_totals {
            metric_totals.stop(arena, Timing::of(timed, state), edge, parameter);
        }
        if timed && state == Slot::THROTTLED {
            (edge.extra(arena).untimed_calls).add_sample(ticks - frame.child_ticks.get());
        } else if timed {
            edge.slot.durations.record(arena, ticks);
            self.trace_exit(edge.timer, frame.start.get() + ticks);
        }
        edge.slot.leave(edge);
        edge.calls.add(1);
        edge.ticks.add(ticks);
        if let Some(row) = parameter {
            row.finish(ticks, frame.child_calls.get(), frame.child_ticks.get());
        }
        if let Some(running) = edge.nested_in_row() {
            running.sub(1);
        }
        if let Some(figures) = self.read_memory() {
            self.record_exit(figures);
        }
        ticks
    }

    /// The innermost frame that a stop of the timer can pair with. A loop whose stop names the wrong
    /// timer deepens the stack each time round, so a search in vain must not cover all of it.
    #[inline]
    pub fn place_of(&self, timer: &Timer) -> Option<usize> {
        const DEEPEST_SKIPPED_START: usize = 256;
        let frames = self.frames.running();
        let is_wanted = |frame: &Frame| frame.key.get().0.is_some_and(|found| found.is(timer));
        let (far, near) = frames.split_at(frames.len().saturating_sub(DEEPEST_SKIPPED_START));
        match near.iter().rposition(is_wanted) {
            Some(place) => Some(far.len() + place),
            None if self.private.builder.is_measuring(timer) => far.iter().rposition(is_wanted),
            None => None,
        }
    }

    /// Closes the timers above this one. A skipped start is no part of the nesting: its stop
    /// closes nothing, and it stays open when a timer below it stops.
    #[cold]
    fn stop_out_of_order(&mut self, timer: &'static Timer) {
        let frames = self.frames.running();
        let Some(index) = self.place_of(timer).filter(|&index| index > 0) else {
            return warn!("{timer} was stopped but is not running; the stop is ignored");
        };
        if frames[index].has(Frame::SKIPPED) {
            return self.remove_skipped(index);
        }
        let now = clock::now();
        let above = frames[index + 1..].iter();
        let mut measured = above.clone().filter(|frame| !frame.has(Frame::SKIPPED));
        if let Some(inner) = measured.next_back() {
            let (inner, others) = (inner.edge.get().timer, measured.count());
            match others {
                0 => warn!(
                    "{timer} was stopped while {inner} was running inside it; both are closed"
                ),
                _ => warn!(
                    "{timer} was stopped while {inner} and {others} more were running inside it; \
                     all are closed"
                ),
            }
        }
        let still_open: Vec<&Timer> = (above.filter(|frame| frame.has(Frame::SKIPPED)))
            .filter_map(|frame| frame.key.get().0)
            .collect();
        while self.frames.depth() >= index {
            self.stop_top(Some(now));
        }
        for timer in still_open {
            let caller = self.frames.top().edge.get();
            (self.frames.prepare(self.private.arena)).open(timer, Frame::SKIPPED, caller);
            self.frames.push();
        }
    }

    fn remove_skipped(&mut self, index: usize) {
        let frames = self.frames.running();
        let skipped = &frames[index];
        frames[index - 1].add_children(skipped.child_calls.get(), skipped.child_ticks.get());
        for pair in frames[index..].windows(2) {
            pair[0].copy_from(&pair[1]);
        }
        self.frames.pop();
    }
}
