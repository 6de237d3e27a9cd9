//! Where tail calls return to.
//!
//! A function that jumps to another is over when that one returns, and that may have no hooks. So
//! its return address is replaced by a landing: code in its own module, with unwind tables, that
//! calls a hook and goes on at the address. A landing stands for one address for good, so it is
//! right whatever becomes of the stack. They are in `module/hooks.S`, which has a note for them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::sites::{GOLDEN_RATIO, Site};
use crate::symbols::{Module, modules};

const NOTE_TYPE: u32 = 3;
const COUNT: usize = 4096;
const BYTES: usize = 16;

/// Whether the compiler wrappers have linked any module that is loaded now.
pub fn has_wrapped_module() -> bool {
    let mut found = false;
    modules::search(&mut |module| {
        found = module.has_note("TAU", NOTE_TYPE);
        found
    });
    found
}

/// Whether they have linked the program itself.
pub fn is_program_wrapped() -> bool {
    let mut found = false;
    modules::search(&mut |first| {
        found = first.name.is_empty() && first.note("TAU", NOTE_TYPE).is_some();
        true
    });
    found
}

/// Where a function that returns to this address goes on in the end.
///
/// # Safety
/// The calling thread will return there.
pub unsafe fn through_landing(returns_to: usize) -> usize {
    // SAFETY: the caller vouches for the module.
    unsafe {
        let landings = Module::running(returns_to).as_ref().and_then(Landings::of);
        let behind = |it: Landings| it.table().get(returns_to.checked_sub(it.0)? / BYTES);
        (landings.and_then(behind)).map_or(returns_to, |address| address.load(Relaxed))
    }
}

/// The address of a module's first landing. After the last comes the distance to their table.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub struct Landings(pub usize);

#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
impl Landings {
    /// The note holds the distance to them, and their count.
    pub fn of(module: &Module) -> Option<Self> {
        let note = module.note("TAU", NOTE_TYPE)?;
        let (distance, count) = (note.first_chunk()?, note.get(4..)?.first_chunk()?);
        let first =
            (note.as_ptr().addr()).wrapping_add_signed(i32::from_ne_bytes(*distance) as isize);
        (u32::from_ne_bytes(*count) as usize == COUNT).then_some(Self(first))
    }

    /// Those of the module that has a bare hook's site.
    #[inline(always)]
    pub(super) fn beside(site: Site) -> Option<Self> {
        (site.detail != 0).then(|| Self(site.address.wrapping_add_signed(site.detail as isize)))
    }

    /// # Safety
    /// The module is loaded, and stays so.
    #[inline(always)]
    unsafe fn table(self) -> &'static [AtomicUsize; COUNT] {
        // SAFETY: the module has this layout.
        unsafe {
            let distance = *((self.0 + COUNT * BYTES) as *const u32);
            &*((self.0 + distance as usize) as *const [AtomicUsize; COUNT])
        }
    }

    /// `None` if they are all taken.
    ///
    /// # Safety
    /// The module is loaded.
    #[inline(always)]
    pub unsafe fn for_address(self, returns_to: usize) -> Option<usize> {
        const MOST_TRIES: usize = 64;
        // SAFETY: the caller vouches for the module.
        let table = unsafe { self.table() };
        let home = returns_to.wrapping_mul(GOLDEN_RATIO) >> 32;
        let is_its = |&index: &usize| match table[index % COUNT].load(Relaxed) {
            0 => (table[index % COUNT].compare_exchange(0, returns_to, Relaxed, Relaxed)).is_ok(),
            taken => taken == returns_to,
        };
        Some(self.0 + (home..home + MOST_TRIES).find(is_its)? % COUNT * BYTES)
    }
}
