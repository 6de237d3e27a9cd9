//! A thread's move from one of its `stacks` to another.

use std::ops::Range;

use super::calls::{Calls, down_to};
use super::stacks::{Stack, Waiting};
use crate::measure::{Counted, Session, clock};
use crate::symbols::memory_map;
use crate::sys::{pages, stack};

/// How far below its innermost known frame a stack whose ends nobody has told is known again.
const MARGIN: usize = 4096;
/// The calls of a coroutine that is destroyed are never asked for again.
const MOST_WAITING: usize = 1 << 18;

/// Where a thread goes on.
pub struct Destination {
    pub stack_pointer: usize,
    /// Its stack, if that is known to be a coroutine's.
    pub stack: Option<Range<usize>>,
}

impl Destination {
    pub fn at(stack_pointer: usize) -> Self {
        Self {
            stack_pointer,
            stack: None,
        }
    }
}

impl Calls {
    /// Makes the innermost calls those of the destination's stack, if it has any, and returns the
    /// addresses of that stack. Call it from `inside`.
    pub fn move_to(&mut self, session: &mut Session, to: Destination) -> Range<usize> {
        let (address, signal_stack) = (to.stack_pointer, stack::signal_stack());
        if signal_stack.contains(&address) {
            self.floor = signal_stack.start;
            return signal_stack;
        }
        self.abandon_while(session, |_, call| signal_stack.contains(&call.frame));
        let own = memory_map::own_stack();
        if self.stacks.current.is_none() {
            let foreign = self
                .all()
                .iter()
                .rev()
                .take_while(|call| !own.contains(&call.frame));
            let end = foreign.last().map(|outermost| outermost.frame + 2);
            self.stacks.current = end.map(|end| self.stacks.guess(end, &own));
        }
        let told = (to.stack).map(|addresses| Stack {
            addresses,
            is_guess: false,
        });
        let stays = match (&self.stacks.current, &told) {
            (Some(current), Some(told)) => current == told,
            (Some(current), None) => current.addresses.contains(&address),
            (None, _) => false,
        };
        if !stays {
            self.leave_coroutine(session);
            let waiting =
                (self.stacks.waiting_at(address)).and_then(|end| self.stacks.waiting.remove(&end));
            let known = waiting.map(|waiting| self.resume(session, waiting));
            self.stacks.current = match told.or(known) {
                Some(stack) if stack.is_guess => Some(self.stacks.guess(stack.addresses.end, &own)),
                None if !own.contains(&address) => Some(self.stacks.guess(address + MARGIN, &own)),
                stack => stack,
            };
        }
        let addresses = (self.stacks.current.as_ref()).map_or(own, |it| it.addresses.clone());
        self.floor = addresses.start;
        addresses
    }

    fn leave_coroutine(&mut self, session: &mut Session) {
        let Some(mut stack) = self.stacks.current.take() else {
            return;
        };
        let (now, mut calls, mut timers) = (clock::now(), Vec::new(), Vec::new());
        while stack.addresses.contains(&self.top().frame) {
            calls.push(*self.top());
            let set_aside = |session: &mut Session| timers.extend(session.set_aside(now));
            self.pop_after(|timer| down_to(session, timer, set_aside));
        }
        let Some(innermost) = calls.first().filter(|_| pages::has_room()) else {
            return;
        };
        if stack.is_guess {
            stack.addresses.start = innermost.frame.saturating_sub(MARGIN);
        }
        let waiting = &mut self.stacks.waiting;
        // A stack that was there before has been freed.
        let Range { start, end } = stack.addresses;
        while let Some((&other, _)) = waiting.range(start + 1..=end).next() {
            waiting.remove(&other);
        }
        if waiting.len() == MOST_WAITING {
            waiting.pop_first();
        }
        waiting.insert(
            end,
            Waiting {
                stack,
                calls,
                timers,
            },
        );
    }

    fn resume(&mut self, session: &mut Session, waiting: Waiting) -> Stack {
        for call in waiting.calls.into_iter().rev() {
            self.make_room().and_then(|()| self.push(call));
        }
        for call in waiting.timers.into_iter().rev() {
            session.take_up(call, Counted::WhereItBegan);
        }
        waiting.stack
    }
}
