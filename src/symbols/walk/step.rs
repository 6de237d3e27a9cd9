//! One step up the calling thread's stack, from a call that is known. It takes a few loads.

use super::arch::{self, FRAME_POINTER, STACK_POINTER};
use super::loaded::{self, Finder};
use super::memory::{Mapped, Memory};
use super::rule::Kind;

/// A function that waits for its call to return, with its stack and frame pointers at that moment.
#[derive(Clone, Copy)]
pub struct Waiting {
    pub returns_to: usize,
    pub sp: usize,
    pub fp: usize,
}

/// From the function that has one return address, to its caller.
#[derive(Clone, Copy)]
pub struct Step {
    is_from_fp: bool,
    /// To the caller's stack pointer.
    offset: isize,
    /// From that.
    return_address: isize,
    saved_fp: Option<isize>,
}

impl Step {
    /// `None` if the function has no tables, no caller, or a frame that takes more to describe.
    ///
    /// # Safety
    /// The calling thread will return there, and holds no lock of ours.
    pub unsafe fn from(returns_to: usize) -> Option<Self> {
        const MOST_READS: usize = 256;
        loaded::prepare();
        let memory = Memory::new(Mapped::NOTHING, MOST_READS);
        // SAFETY: the caller vouches for the code.
        let module = unsafe { Finder::new(&memory, true) }.find(returns_to - 1)?;
        let rule = module.rule(returns_to - 1, &memory);
        let (base, offset) = rule.base();
        (rule.kind() == Kind::Simple && [FRAME_POINTER, STACK_POINTER].contains(&base))
            .then_some(())?;
        Some(Self {
            is_from_fp: base == FRAME_POINTER,
            offset,
            return_address: rule.distance(0)?,
            saved_fp: rule.distance(arch::SAVED.iter().position(|&it| it == FRAME_POINTER)?),
        })
    }

    /// # Safety
    /// The function is on this thread's stack, and the step is from its return address.
    #[inline(always)]
    pub unsafe fn take(self, from: Waiting) -> Waiting {
        let sp = if self.is_from_fp { from.fp } else { from.sp }.wrapping_add_signed(self.offset);
        // SAFETY: the function's tables say that it has saved a word there.
        let saved = |distance| unsafe { *(sp.wrapping_add_signed(distance) as *const usize) };
        Waiting {
            returns_to: arch::without_signature(saved(self.return_address)),
            sp,
            fp: self.saved_fp.map_or(from.fp, saved),
        }
    }
}
