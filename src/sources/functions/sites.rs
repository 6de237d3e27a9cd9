//! The places that call the entry hook. Any thread finds one with no lock and no write.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU32, AtomicUsize};

use super::call::Call;
use crate::measure::Timer;
use crate::sys::cell::Link;
use crate::sys::lock::Shared;
use crate::sys::pages;

const FIRST_SLOTS: usize = if cfg!(miri) { 16 } else { 256 };
pub const GOLDEN_RATIO: usize = 0x9e37_79b9_7f4a_7c15;

#[derive(Clone, Copy)]
pub(super) struct Site {
    /// Where the hook returns to. An optimiser may let several functions share one.
    pub address: usize,
    /// Zero for a bare hook.
    pub function: usize,
    pub timer: &'static Timer,
    pub frame_bytes: usize,
    /// For a bare hook, the distance to its module's landings, or zero. For any other, whether the
    /// function was not inlined here. One word serves both, so that two slots fill a cache line.
    pub detail: i32,
}

impl Site {
    #[inline(always)]
    pub fn is_outermost(&self) -> bool {
        self.detail != 0
    }

    #[inline(always)]
    pub fn call(&self, returns_to: usize, stack: usize) -> Call {
        Call {
            timer: self.timer,
            function: self.function,
            site: self.address,
            returns_to,
            frame: stack.wrapping_add(self.frame_bytes),
        }
    }
}

/// Its two addresses never change once set. It has no timer while its module is not loaded.
#[repr(align(32))]
pub struct Slot {
    address: AtomicUsize,
    function: AtomicUsize,
    timer: Link<Timer>,
    frame_bytes: AtomicU32,
    detail: AtomicI32,
}

impl Slot {
    const fn empty() -> Self {
        Self {
            address: AtomicUsize::new(0),
            function: AtomicUsize::new(0),
            timer: Link::none(),
            frame_bytes: AtomicU32::new(0),
            detail: AtomicI32::new(0),
        }
    }

    #[inline(always)]
    fn site(&self, (address, function): Key) -> Option<Site> {
        Some(Site {
            address,
            function,
            timer: self.timer.get()?,
            frame_bytes: self.frame_bytes.load(Relaxed) as usize,
            detail: self.detail.load(Relaxed),
        })
    }

    #[inline(always)]
    fn key(&self) -> Key {
        (self.address.load(Acquire), self.function.load(Relaxed))
    }

    fn fill(&self, site: Site) {
        self.function.store(site.function, Relaxed);
        (self.frame_bytes).store(site.frame_bytes.try_into().unwrap_or(u32::MAX), Relaxed);
        self.detail.store(site.detail, Relaxed);
        self.timer.set(Some(site.timer));
        self.address.store(site.address, Release);
    }
}

/// A site's address and function.
type Key = (usize, usize);

/// The table: open addressing, at most half full. An outgrown one stays, for threads that are
/// reading it, and none is smaller than the one before.
pub static SLOTS: AtomicPtr<Slot> = AtomicPtr::new((&raw const NO_SLOTS).cast_mut());
pub static MASK: AtomicUsize = AtomicUsize::new(0);
static NO_SLOTS: Slot = Slot::empty();
/// How many slots are taken. Its lock is the writers'.
static TAKEN: Shared<usize> = Shared::new(0);

/// While the table grows, a reader may get only a part of it, and miss a site or find it full.
#[inline(always)]
fn slots() -> &'static [Slot] {
    let mask = MASK.load(Acquire);
    // SAFETY: `rebuild` publishes a table before its mask, and never frees one.
    unsafe { std::slice::from_raw_parts(SLOTS.load(Acquire), mask + 1) }
}

#[inline(always)]
fn home(slots: &[Slot], address: usize) -> usize {
    (address.wrapping_mul(GOLDEN_RATIO) >> 32) & (slots.len() - 1)
}

/// The key's slot, or the empty one where it belongs.
fn place(slots: &[Slot], key: Key) -> Option<&Slot> {
    let home = home(slots, key.0);
    (slots[home..].iter().chain(slots)).find(|slot| slot.key() == key || slot.key().0 == 0)
}

#[inline(always)]
pub(super) fn find(address: usize, function: usize) -> Option<Site> {
    let (slots, key) = (slots(), (address, function));
    let first = home(slots, address);
    let mut index = first;
    loop {
        // SAFETY: the index is masked by the length, a power of two.
        let slot = unsafe { slots.get_unchecked(index) };
        // A bare hook's site has no other function.
        if slot.address.load(Acquire) == address
            && (function == 0 || slot.function.load(Relaxed) == function)
        {
            return slot.site(key);
        }
        index = (index + 1) & (slots.len() - 1);
        if slot.address.load(Relaxed) == 0 || index == first {
            return None;
        }
    }
}

/// The timer that another source has for this address and a key, which is not zero.
#[inline(always)]
pub fn timer_at(address: usize, key: usize) -> Option<&'static Timer> {
    find(address, key).map(|site| site.timer)
}

/// It is forgotten when the module is closed, if `file_place` has been asked about that.
pub fn set_timer_at(address: usize, key: usize, timer: &'static Timer) {
    put(Site {
        address,
        function: key,
        timer,
        frame_bytes: 0,
        detail: 0,
    });
}

/// Returns whether the site took a new slot.
fn put_in(slots: &[Slot], site: Site) -> bool {
    place(slots, (site.address, site.function)).is_some_and(|slot| {
        let is_new = slot.key().0 == 0;
        slot.fill(site);
        is_new
    })
}

pub(super) fn put(site: Site) {
    TAKEN.with(|taken| {
        if *taken >= slots().len() / 2 {
            *taken = rebuild();
        }
        *taken += usize::from(put_in(slots(), site));
    });
}

/// Returns how many sites are left.
fn rebuild() -> usize {
    pages::require_room();
    let live = || slots().iter().filter_map(|slot| slot.site(slot.key()));
    let count = live().count();
    let length = ((count * 4).next_power_of_two()).max(FIRST_SLOTS.max(slots().len()));
    // One more stays empty, and stops the hook in assembly, which does not start over at the end.
    let all = Vec::leak((0..=length).map(|_| Slot::empty()).collect());
    let table = &all[..length];
    live().for_each(|site| _ = put_in(table, site));
    SLOTS.store(all.as_mut_ptr(), Release);
    MASK.store(length - 1, Release);
    count
}

/// Forgets the sites of a module, whose addresses may go to another.
pub(super) fn forget(addresses: &Range<usize>) {
    TAKEN.with(|_| {
        (slots()
            .iter()
            .filter(|slot| addresses.contains(&slot.key().0)))
        .for_each(|slot| slot.timer.set(None));
    });
}

/// For the hook in assembly.
#[cfg(target_arch = "x86_64")]
pub mod layout {
    use std::mem::offset_of;

    use super::Slot;
    pub use super::{GOLDEN_RATIO, MASK, SLOTS};

    pub const SHIFT: u32 = size_of::<Slot>().ilog2();
    pub const ADDRESS: usize = offset_of!(Slot, address);
    pub const FUNCTION: usize = offset_of!(Slot, function);
    pub const TIMER: usize = offset_of!(Slot, timer);
    pub const FRAME_BYTES: usize = offset_of!(Slot, frame_bytes);
    const _: () = assert!(size_of::<Slot>().is_power_of_two());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::names::registry;

    #[test]
    fn a_reader_finds_a_site_whole_or_not_at_all_while_the_table_grows() {
        let addresses = 1..FIRST_SLOTS * 2 / 3;
        let site = |address| Site {
            address,
            function: 7,
            timer: registry::root(),
            frame_bytes: 8 * address,
            detail: 1,
        };
        let is_whole = |address| Some(find(address, 7)?.frame_bytes == 8 * address);
        std::thread::scope(|scope| {
            let writer = scope.spawn(|| addresses.clone().map(site).for_each(put));
            for address in addresses.clone().cycle() {
                assert_ne!(is_whole(address), Some(false));
                if writer.is_finished() {
                    break;
                }
            }
        });
        assert!(addresses.map(is_whole).all(|found| found == Some(true)));
        assert!(find(1, 8).is_none());
    }
}
