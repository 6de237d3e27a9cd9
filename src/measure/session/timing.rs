//! Starting and stopping timers in full: first calls, recursion, phases, throttling and misuse.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::{Counted, Session, SetAside};
use crate::measure::names::registry;
use crate::measure::recorder::Row;
use crate::measure::recorder::builder::Builder;
use crate::measure::recorder::frame::{self, Frame};
use crate::measure::recorder::graph::{Edge, Nesting};
use crate::measure::recorder::slot::{History, kind};
use crate::measure::recorder::throttle::Within;
use crate::measure::trace_buffer::Entry;
use crate::measure::{Node, Timer, clock};
use crate::settings::DEEPEST_STACK;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::{guard, inside};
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

    /// A call for which there is no memory is skipped, as one whose group is off.
    #[inline]
    pub fn start_as(&mut self, timer: &'static Timer, runs: bool, phase: bool) {
        if self.make_room_for_call(timer) {
            match runs.then(|| self.edge_for(timer, phase)).flatten() {
                Some(edge) => self.start_along(edge, phase),
                None => self.push_skipped(timer),
            }
        }
    }

    /// With call paths, the call's path goes on from this row of another thread's.
    pub fn start_below(&mut self, timer: &'static Timer, row: &'static Node) {
        if !self.make_room_for_call(timer) {
            return;
        }
        let caller = self.frames.top().edge.get().to;
        let mut edge = || {
            let known = self.private().builder.edge_below(caller, row, timer);
            let plain = known.or_else(|| self.new_edge(|it| it.add_edge_below(caller, row, timer)));
            self.variant_of(plain?, false)
        };
        match timer.runs().then(&mut edge).flatten() {
            Some(edge) => self.start_along(edge, true),
            None => self.push_skipped(timer),
        }
    }

    /// The frame of a call that `is_special` serves no later one.
    #[inline(always)]
    fn start_along(&mut self, edge: &'static Edge, is_special: bool) {
        let timer = edge.to.timer();
        let (figures, arena) = (self.read_memory(), self.private().arena);
        let slot_kind = self.review_throttling(edge);
        let untimed =
            slot_kind == kind::UNTIMED && !is_special && !timer.has_flag(Timer::NEVER_THROTTLED);
        if untimed {
            edge.extra(arena);
        }
        let is_detailed = is_special || (slot_kind == kind::UNTIMED && !untimed);
        let [frame, above] = self.frames.above();
        frame.parameter.set(None);
        frame.take_place(edge);
        frame.fill(
            above,
            timer,
            if is_detailed {
                kind::DETAILED
            } else {
                slot_kind
            },
            edge,
        );
        frame.forget_children();
        self.make_room_in_trace();
        if let Some(totals) = self.recorder.metric_totals {
            totals.start(arena, !untimed);
        }
        if !untimed {
            frame.start.set(clock::now());
        }
        self.frames.push();
        if slot_kind != kind::UNTIMED {
            self.trace(frame.start.get(), Entry::Enter(timer));
        }
        if let Some(figures) = figures {
            self.record_entry(figures);
        }
    }

    /// Without room, the start is only counted, so that its stop can be left out too.
    #[inline]
    fn make_room_for_call(&mut self, timer: &Timer) -> bool {
        if self.frames.depth() + 1 == DEEPEST_STACK {
            warn_once!(
                "{DEEPEST_STACK} timers are running on one thread, which is the limit: {timer} and \
                 deeper ones are not recorded; is a stop missing?"
            );
        } else if self.private().overflow.get() == 0
            && (!self.frames.is_full()
                || self
                    .grow(|private, frames| frames.grow(private.arena))
                    .is_some())
        {
            return true;
        }
        self.private().overflow.update(|starts| starts + 1);
        self.recorder.stack.close_quick_path();
        false
    }

    fn push_skipped(&mut self, timer: &'static Timer) {
        let [frame, above] = self.frames.above();
        frame.fill(above, timer, kind::SKIPPED, self.frames.top().edge.get());
        frame.forget_children();
        self.frames.push();
    }

    /// The edge for a call of the timer that starts now, made if it is new.
    #[inline]
    pub(super) fn edge_for(&mut self, timer: &'static Timer, phase: bool) -> Option<&'static Edge> {
        let caller = self.frames.top().edge.get();
        let known = (caller.to.children).find(timer.hash, |edge| edge.timer.get().is(timer));
        let plain =
            known.or_else(|| self.new_edge(|builder| builder.add_plain_edge(caller, timer)))?;
        self.variant_of(plain, phase)
    }

    #[inline]
    fn variant_of(&mut self, plain: &'static Edge, phase: bool) -> Option<&'static Edge> {
        self.revive(Row::Edge(plain));
        loop {
            match frame::edge_for(self.frames.running(), plain, phase) {
                Ok(edge) => {
                    self.revive(Row::Edge(edge));
                    return Some(edge);
                }
                Err(nesting) => {
                    self.new_edge(|builder| builder.add_variant(plain, phase, nesting))?
                }
            };
        }
    }

    #[cold]
    fn new_edge(
        &mut self,
        make: impl FnOnce(&mut Builder) -> &'static Edge,
    ) -> Option<&'static Edge> {
        let _inside = inside::enter();
        (self.grow(|private, _| make(&mut private.builder)))
            .inspect(|&edge| self.note_use(Row::Edge(edge)))
    }

    fn within(&self, edge: &Edge) -> Within {
        match edge.nesting {
            Nesting::Outermost => Within::NoCall,
            _ if self.recorder.trace.is_on() => Within::TracedRecursion,
            _ => Within::Recursion,
        }
    }

    /// Counts a call towards throttling, and returns the kind of the timer's calls from now on.
    #[inline]
    fn review_throttling(&self, edge: &Edge) -> usize {
        let (slot, rule) = (edge.to.slot, &self.recorder.rules.throttle);
        if slot.kind() == kind::WATCHED
            && let Some(History { watch, durations }) = slot.own_history()
            && !watch.count_call()
            && guard::call(|| watch.review(rule, slot.timer, durations, self.within(edge)))
        {
            // Those that are running stay timed, and their frames serve no later call.
            for frame in self.frames.running() {
                if frame.is(kind::WATCHED) && frame.measured().is_some_and(|it| it.is(slot.timer)) {
                    frame.parameter.set(None);
                    frame.key.set(Some(slot.timer), kind::DETAILED);
                }
            }
            slot.set_kind(kind::UNTIMED);
            self.trace_throttling(slot.timer);
            guard::call(CALLBACKS.timer_throttled);
        }
        slot.kind()
    }

    #[inline]
    pub fn stop(&mut self, timer: &'static Timer) {
        if self.forget_start_past_limit() {
        } else if self
            .innermost()
            .is_some_and(|innermost| innermost.is(timer))
        {
            self.stop_top(None);
        } else {
            self.stop_out_of_order(timer);
        }
    }

    /// Stops a timer of ours, unless the program has stopped it with all others.
    pub fn stop_if_running(&mut self, timer: &'static Timer, now: Option<u64>) {
        match self.innermost() {
            _ if self.forget_start_past_limit() => {}
            Some(innermost) if innermost.is(timer) => self.stop_top(now),
            _ if self.is_running(timer) => self.stop(timer),
            _ => {}
        }
    }

    /// Whether there was one, for a stop to pair with.
    #[inline]
    pub fn forget_start_past_limit(&mut self) -> bool {
        let starts = &self.private().overflow;
        starts.replace(starts.get().saturating_sub(1)) > 0
    }

    /// For the program, which may say so from a function that has a timer of its own.
    pub fn stop_innermost(&mut self) {
        let started = self.frames.running()[1..].iter();
        let mut started = started.filter_map(|frame| frame.key.get().0);
        match started.rfind(|timer| !timer.has_flag(Timer::INSERTED)) {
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
        self.frames.running().iter().filter_map(Frame::measured)
    }

    pub fn stop_all(&mut self) {
        let now = clock::now();
        self.private().overflow.set(0);
        while self.frames.depth() > 0 {
            self.stop_top(Some(now));
        }
    }

    /// Pops the top frame. The clock is read if it is needed and `now` is not given.
    #[inline]
    pub fn stop_top(&mut self, now: Option<u64>) {
        self.pop_frame(now, true);
    }

    /// Returns the ticks of the call so far. Unless it `ends`, they are not taken for its duration.
    #[inline]
    pub(super) fn pop_frame(&mut self, now: Option<u64>, ends: bool) -> u64 {
        let frame = self.frames.top();
        if frame.is(kind::SKIPPED) {
            self.frames.pop();
            (self.frames.top()).add_children(frame.child_calls.get(), frame.child_ticks.get());
            return 0;
        }
        let (arena, edge, timed) = (
            self.private().arena,
            frame.edge.get(),
            !frame.is(kind::UNTIMED),
        );
        let (slot, children) = (edge.to.slot, frame.child_ticks.get());
        let elapsed = || {
            now.unwrap_or_else(clock::now)
                .saturating_sub(frame.start.get())
        };
        let ticks = if timed {
            elapsed().max(children)
        } else {
            children
        };
        if let Some(totals) = self.recorder.metric_totals {
            totals.stop(arena, timed, edge, frame.parameter());
        }
        let duration = match frame.is(kind::CONTINUED) {
            true => ticks + self.take_earlier_ticks(),
            false => ticks,
        };
        if timed && slot.kind() != kind::UNTIMED {
            if ends {
                slot.record(arena, duration);
                frame.history.set(slot.history());
            }
            self.trace(frame.start.get() + ticks, Entry::Exit(slot.timer));
        }
        if let Some(figures) = self.read_memory() {
            self.record_exit(figures);
        }
        self.frames.pop();
        edge.calls.add(1);
        edge.ticks.add(ticks);
        self.frames.top().add_children(1, ticks);
        if let Some(row) = frame.parameter() {
            row.finish(ticks, frame.child_calls.get(), children);
            (row.site.filter(|_| ends)).inspect(|tally| tally.durations.record(arena, duration));
        }
        self.make_room_in_trace();
        duration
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
            None => {
                frame::call_at(frames, &self.private().builder.slot(timer)?.place, timer)?;
                far.iter().rposition(is_wanted)
            }
        }
    }

    /// Closes the timers above this one. A function's timer and one of the program's own may overlap,
    /// so there the inner one goes on. A skipped start is no part of the nesting: its stop closes
    /// nothing, and it stays open when a timer below it stops.
    #[cold]
    fn stop_out_of_order(&mut self, timer: &'static Timer) {
        let frames = self.frames.running();
        let Some(index) = self.place_of(timer).filter(|&index| index > 0) else {
            return warn!("{timer} was stopped but is not running; the stop is ignored");
        };
        if frames[index].is(kind::SKIPPED) {
            return self.remove_skipped(index);
        }
        let now = clock::now();
        let is_function = timer.has_flag(Timer::INSERTED);
        let goes_on = |frame: &Frame| {
            (frame.measured()).is_none_or(|inner| is_function || inner.has_flag(Timer::INSERTED))
        };
        let is_mistake = |frame: &&Frame| {
            !goes_on(frame) && !frame.edge.get().to.timer().has_flag(Timer::MAY_BE_LEFT)
        };
        let mut measured = frames[index + 1..].iter().filter(is_mistake);
        if let Some(inner) = measured.next_back() {
            let (inner, others) = (inner.edge.get().to.timer(), measured.count());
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
        let mut still_open = SmallVec::<[SetAside; 4]>::new();
        let _inside = (frames.len() - index > still_open.inline_size()).then(inside::enter);
        while self.frames.depth() > index {
            match goes_on(self.frames.top()) {
                true => still_open.extend(self.set_aside(now)),
                false => self.stop_top(Some(now)),
            }
        }
        self.stop_top(Some(now));
        // The call counts where most of it is.
        let counted = match is_function {
            true => Counted::Here,
            false => Counted::WhereItBegan,
        };
        for call in still_open.into_iter().rev() {
            self.take_up(call, counted);
        }
    }

    fn remove_skipped(&mut self, index: usize) {
        let (_inside, frames) = (inside::enter(), self.frames.running());
        let skipped = &frames[index];
        frames[index - 1].add_children(skipped.child_calls.get(), skipped.child_ticks.get());
        for pair in frames[index..].windows(2) {
            pair[0].move_from(&pair[1]);
        }
        self.frames.pop();
        self.frames.clear_above();
    }
}
