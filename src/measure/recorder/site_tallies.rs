//! What a call site's row keeps besides its totals: its calls' bytes, and their times by size.

use crate::measure::arena::Arena;
use crate::measure::values::{Durations, Moments};
use crate::measure::{CallSite, MomentsSummary, Spread};
use crate::sys::cell::Link;

/// One for each length of a size in bits, from none on, and one for calls that have no size.
const CLASSES: usize = u64::BITS as usize + 2;
const UNSIZED: usize = CLASSES - 1;

pub struct SiteTally {
    pub site: &'static CallSite,
    pub durations: Durations,
    bytes: Moments,
    ticks_by_size: [Link<Moments>; CLASSES],
}

/// A copy of one.
#[derive(Clone)]
pub struct SiteReading {
    pub site: &'static CallSite,
    pub durations: Spread,
    pub bytes: MomentsSummary,
    /// By the least size of each class.
    pub ticks_by_size: Vec<(Option<u64>, MomentsSummary)>,
}

impl SiteTally {
    pub fn new(site: &'static CallSite) -> Self {
        Self {
            site,
            durations: Durations::new(),
            bytes: Moments::default(),
            ticks_by_size: [const { Link::none() }; CLASSES],
        }
    }

    #[inline(always)]
    fn place(&self, bytes: Option<u64>) -> &Link<Moments> {
        let bits = |bytes: u64| (u64::BITS - bytes.leading_zeros()) as usize;
        &self.ticks_by_size[bytes.map_or(UNSIZED, bits)]
    }

    /// The times of the calls of about this size, if there has been one.
    #[inline(always)]
    pub fn class(&self, bytes: Option<u64>) -> Option<&'static Moments> {
        self.place(bytes).get()
    }

    /// Call it from `inside`.
    pub fn add_class(&self, arena: Arena, bytes: Option<u64>) -> &'static Moments {
        let class = arena.put(Moments::default());
        self.place(bytes).set(Some(class));
        class
    }

    #[inline(always)]
    pub fn record(&self, class: &Moments, ticks: u64, bytes: Option<u64>) {
        class.record(ticks);
        if let Some(bytes) = bytes {
            self.bytes.record(bytes);
        }
    }

    pub fn forget(&self) {
        self.durations.forget();
        self.bytes.forget();
        (self.ticks_by_size.iter().filter_map(Link::get)).for_each(Moments::forget);
    }

    pub fn read(&self) -> SiteReading {
        let class = |(bits, ticks): (usize, &Link<Moments>)| {
            let least = (bits != UNSIZED).then(|| (1u128 << bits >> 1) as u64);
            Some((least, ticks.get()?.summary()))
        };
        SiteReading {
            site: self.site,
            durations: self.durations.spread(),
            bytes: self.bytes.summary(),
            ticks_by_size: Vec::from_iter(self.ticks_by_size.iter().enumerate().filter_map(class)),
        }
    }
}
