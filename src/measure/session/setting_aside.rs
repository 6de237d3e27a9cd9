//! A call that leaves the stack and comes back, perhaps under another caller: a coroutine's, or a
//! timer that outlives the function that started it. It stays one call, with one duration.

use super::Session;
use crate::measure::recorder::Row;
use crate::measure::recorder::graph::Edge;
use crate::measure::recorder::parameter_rows::ParameterRow;
use crate::measure::recorder::slot::kind;
use crate::measure::{Timer, clock};
use crate::sys::inside;

/// It has been counted, in case it is never taken up.
pub struct SetAside {
    timer: &'static Timer,
    /// `None` for a skipped start.
    edge: Option<&'static Edge>,
    parameter: Option<&'static ParameterRow>,
    ticks: u64,
}

/// Under which caller a call is counted.
#[derive(Clone, Copy, PartialEq)]
pub enum Counted {
    WhereItBegan,
    /// Only for one that has just been set aside.
    Here,
}

impl Session {
    /// Takes the innermost call off the stack, unless it is the root's.
    pub fn set_aside(&mut self, now: u64) -> Option<SetAside> {
        let timer = self.innermost()?;
        let frame = self.frames.top();
        Some(SetAside {
            timer,
            edge: frame.measured().map(|_| frame.edge.get()),
            parameter: frame.parameter(),
            ticks: self.pop_frame(Some(now), false),
        })
    }

    pub fn take_up(&mut self, call: SetAside, counted: Counted) {
        let (depth, opens_phase) = (self.frames.depth(), |edge: &Edge| edge.opens_phase);
        let (runs, is_phase) = (call.edge.is_some(), call.edge.is_some_and(opens_phase));
        self.start_as(call.timer, runs, is_phase);
        let frame = self.frames.top();
        let is_measured = self.frames.depth() > depth && frame.measured().is_some();
        let Some(first_edge) = call.edge.filter(|_| is_measured) else {
            return;
        };
        call.timer.set_flag(Timer::CONTINUED);
        // Its stop will count it once more.
        match counted {
            Counted::WhereItBegan => frame.edge.get().calls.sub(1),
            Counted::Here => first_edge.calls.sub(1),
        }
        if !frame.is(kind::UNTIMED) {
            self.keep_earlier_ticks(call.ticks);
            frame.key.set(Some(call.timer), kind::CONTINUED);
            if let Some(row) = call.parameter {
                self.revive(Row::Parameter(row));
                row.calls.set(row.calls.get().saturating_sub(1));
                row.running.add(1);
                frame.parameter.set(Some(row));
            }
        }
    }

    /// For a call that a jump has left, at a moment that nobody knows. Its own time goes to its
    /// caller, and the calls that have begun since go on there.
    pub fn abandon(&mut self, timer: &Timer) {
        let Some(place) = self.place_of(timer).filter(|&place| place > 0) else {
            return;
        };
        let (_inside, now) = (inside::enter(), clock::now());
        let later =
            Vec::from_iter((place..self.frames.depth()).filter_map(|_| self.set_aside(now)));
        self.stop_top(Some(self.frames.top().start.get()));
        for call in later.into_iter().rev() {
            self.take_up(call, Counted::Here);
        }
    }

    fn keep_earlier_ticks(&mut self, ticks: u64) {
        let list = &mut self.private_mut().earlier_ticks;
        // Without growing, a push is one store and then another.
        let _inside = (list.len() == list.capacity()).then(inside::enter);
        list.push(ticks);
    }

    pub(super) fn take_earlier_ticks(&mut self) -> u64 {
        self.private_mut().earlier_ticks.pop().unwrap_or(0)
    }
}
