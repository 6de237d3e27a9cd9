//! The places that call the entry hook. Any thread finds one with no lock and no write.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::measure::Timer;
use crate::measure::calls::Call;
use crate::sys::cell::{Link, Tagged};
use crate::sys::heap;
use crate::sys::lock::Shared;

const FIRST_SLOTS: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Site {
    /// Where the hook returns to. An optimiser may let several functions share one.
    pub address: usize,
    pub function: usize,
    pub timer: &'static Timer,
    pub frame_bytes: usize,
    /// The function was not inlined into another one here.
    pub is_outermost: bool,
}

impl Site {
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
struct Slot {
    address: AtomicUsize,
    function: AtomicUsize,
    timer: Tagged<Timer>,
    frame_bytes: AtomicUsize,
}

impl Slot {
    #[inline(always)]
    fn site(&self, address: usize, function: usize) -> Option<Site> {
        let (timer, tags) = self.timer.get();
        Some(Site {
            address,
            function,
            timer: timer?,
            frame_bytes: self.frame_bytes.load(Relaxed),
            is_outermost: tags != 0,
        })
    }

    fn key(&self) -> (usize, usize) {
        (self.address.load(Acquire), self.function.load(Relaxed))
    }

    fn fill(&self, site: Site) {
        self.function.store(site.function, Relaxed);
        self.frame_bytes.store(site.frame_bytes, Relaxed);
        self.timer.set(Some(site.timer), site.is_outermost.into());
        self.address.store(site.address, Release);
    }
}

/// Open addressing, at most half full. An outgrown table stays, for threads that are reading it.
struct Table(Box<[Slot]>);

static TABLE: Link<Table> = Link::none();
/// How many slots are taken. Its lock is the writers'.
static TAKEN: Shared<usize> = Shared::new(0);

impl Table {
    fn with_slots(count: usize) -> &'static Self {
        heap::require_room();
        let empty = |_| Slot {
            address: AtomicUsize::new(0),
            function: AtomicUsize::new(0),
            timer: Tagged::empty(),
            frame_bytes: AtomicUsize::new(0),
        };
        Box::leak(Box::new(Self((0..count).map(empty).collect())))
    }

    /// The site's slot, or as the error the empty one where it belongs.
    #[inline(always)]
    fn slot(&self, address: usize, function: usize) -> Result<&Slot, &Slot> {
        const GOLDEN_RATIO: usize = 0x9e37_79b9_7f4a_7c15;
        let mut index = address.wrapping_mul(GOLDEN_RATIO) >> 32;
        loop {
            // SAFETY: the length is a power of two.
            let slot = unsafe { self.0.get_unchecked(index & (self.0.len() - 1)) };
            match slot.key() {
                key if key == (address, function) => return Ok(slot),
                (0, _) => return Err(slot),
                _ => index += 1,
            }
        }
    }

    /// Returns whether the site took a new slot.
    fn put(&self, site: Site) -> bool {
        let found = self.slot(site.address, site.function);
        found.unwrap_or_else(|empty| empty).fill(site);
        found.is_err()
    }
}

#[inline(always)]
pub(super) fn find(address: usize, function: usize) -> Option<Site> {
    (TABLE.get()?.slot(address, function).ok()?).site(address, function)
}

pub(super) fn put(site: Site) {
    TAKEN.with(|taken| {
        let table = TABLE.get().filter(|table| *taken < table.0.len() / 2);
        let table = table.unwrap_or_else(|| rebuild(taken));
        *taken += usize::from(table.put(site));
    });
}

fn slots() -> impl Iterator<Item = &'static Slot> {
    TABLE.get().into_iter().flat_map(|table| &table.0)
}

fn rebuild(taken: &mut usize) -> &'static Table {
    let live = || slots().filter_map(|slot| slot.site(slot.key().0, slot.key().1));
    let count = live().count();
    let table = Table::with_slots((count * 4).next_power_of_two().max(FIRST_SLOTS));
    live().for_each(|site| _ = table.put(site));
    TABLE.set(Some(table));
    *taken = count;
    table
}

/// Forgets the sites of a module, whose addresses may go to another.
pub(super) fn forget(addresses: &Range<usize>) {
    TAKEN.with(|_| {
        (slots().filter(|slot| addresses.contains(&slot.key().0)))
            .for_each(|slot| slot.timer.set(None, 0));
    });
}
