//! Judges a word that may be a return address by the code before it.
//!
//! A stack is full of those that earlier calls have left, and the tables often lead from one of
//! them to the start as well. What gives it away is that its call went to another function.

use super::arch::{self, Target};
use super::loaded::Finder;
use super::memory::Mapped;
use super::rule::Kind;

/// How much of a function is searched for a jump with which it ends in another.
const TAIL_CALL_REACH: usize = 256;
/// Tables may end a little before their function does, as those of `clone` do.
const UNCOVERED_END: usize = 128;

/// The function whose caller is sought.
#[derive(Clone, Copy)]
pub enum Callee {
    StartsAt(usize),
    WithoutTablesAt(usize),
}

pub fn code_at<const N: usize>(finder: &mut Finder, address: usize) -> Option<[u8; N]> {
    let mapped = (finder.find(address)).map_or(Mapped::NOTHING, |it| it.mapped_code());
    finder.memory.bytes(address, mapped)
}

pub fn call_before(finder: &mut Finder, address: usize) -> Option<Target> {
    arch::call_before(code_at(finder, address.checked_sub(8)?)?, address)
}

fn kind_at(finder: &mut Finder, address: usize) -> Option<Kind> {
    let module = finder.find(address).filter(|it| it.has_code_at(address))?;
    Some(module.rule(address, finder.memory).kind())
}

impl Callee {
    /// Whether it could return to `address`, and the tables go on from there.
    pub fn may_return_to(self, address: usize, finder: &mut Finder) -> bool {
        let place = address.wrapping_sub(1);
        finder.find(place).is_some_and(|it| it.has_code_at(place))
            && call_before(finder, address).is_some_and(|it| self.may_be_behind(it, finder))
            && kind_at(finder, place) != Some(Kind::Missing)
    }

    fn may_be_behind(self, call: Target, finder: &mut Finder) -> bool {
        let Some(function) = destination(call, finder) else {
            return true;
        };
        if self.may_start_at(function, finder) {
            return true;
        }
        let Some(code) = code_at::<TAIL_CALL_REACH>(finder, function) else {
            return false;
        };
        let start_of = |finder: &mut Finder, at| {
            (finder.find(at)).map(|it| it.rule(at, finder.memory).function())
        };
        // Only a jump from that very function counts, and only to elsewhere.
        let own = start_of(finder, function);
        arch::jumps(&code, function).any(|(from, to)| {
            kind_at(finder, to).is_some()
                && start_of(finder, from) == own
                && start_of(finder, to) != own
                && destination(Target::At(to), finder)
                    .is_none_or(|it| self.may_start_at(it, finder))
        })
    }

    fn may_start_at(self, address: usize, finder: &mut Finder) -> bool {
        match self {
            Self::StartsAt(start) => address == start,
            Self::WithoutTablesAt(place) => {
                place.wrapping_sub(address) < UNCOVERED_END
                    || kind_at(finder, address).is_none_or(|kind| kind == Kind::Missing)
            }
        }
    }
}

/// The function that is reached in the end, if that can be told.
fn destination(mut target: Target, finder: &mut Finder) -> Option<usize> {
    for _ in 0..3 {
        let address = match target {
            Target::At(address) => address,
            Target::StoredAt(slot) => finder.memory.word(slot)?,
            Target::Unknown => return None,
        };
        match code_at(finder, address).and_then(|code| arch::stub(code, address)) {
            Some(next) => target = next,
            None => return Some(address),
        }
    }
    None
}
