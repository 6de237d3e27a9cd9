//! A thread's stacks: its own, a signal stack, and those of coroutines.
//!
//! A coroutine's calls count as made by the innermost call on the thread's own stack. While it does
//! not run, they are set aside, and take no time.

use std::collections::BTreeMap;
use std::ops::Range;

use super::call::Call;
use crate::measure::SetAside;

/// Of a coroutine's stack whose ends nobody has told.
const LARGEST_STACK: usize = 8 << 20;

#[derive(Default)]
pub struct Stacks {
    /// The coroutine's that was last seen running.
    pub current: Option<Stack>,
    /// By the stack's end.
    pub waiting: BTreeMap<usize, Waiting>,
}

#[derive(Clone, PartialEq)]
pub struct Stack {
    pub addresses: Range<usize>,
    pub is_guess: bool,
}

/// Both lists have the innermost first.
pub struct Waiting {
    pub stack: Stack,
    pub calls: Vec<Call>,
    pub timers: Vec<SetAside>,
}

impl Stacks {
    /// Whether the thread is known to be on no other stack than the one with this address.
    pub fn is_settled_at(&self, address: usize) -> bool {
        (self.current.as_ref()).map_or(self.waiting.is_empty(), |it| {
            it.addresses.contains(&address)
        })
    }

    pub fn waiting_at(&self, address: usize) -> Option<usize> {
        let (&end, waiting) = self.waiting.range(address + 1..).next()?;
        (waiting.stack.addresses.start <= address).then_some(end)
    }

    /// It reaches down to the next stack that is known.
    pub fn guess(&self, end: usize, own: &Range<usize>) -> Stack {
        let below = self.waiting.range(..end).next_back().map(|it| *it.0);
        let ends = [below, Some(own.end).filter(|&own| own < end)].into_iter();
        Stack {
            addresses: ends
                .flatten()
                .fold(end.saturating_sub(LARGEST_STACK), usize::max)..end,
            is_guess: true,
        }
    }
}
