//! Groups of timers, and the switches that turn them on and off.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};

use crossbeam_utils::CachePadded;

use crate::sys::cell::{Link, List, Listed};
use crate::sys::lock::REGISTRY;
use crate::warn;

pub const ALL: u64 = u64::MAX;
pub const DEFAULT: u64 = 0xffff_ffff;
pub const MESSAGE: u64 = 0x1;
pub const IO: u64 = 0x10;
pub const EXCLUDE: u64 = 0x0400_0000;
pub const USER: u64 = 0x8000_0000;

/// Named groups take the bits that the built-in ones leave.
const FIRST_NAMED_BIT: usize = 32;
const MOST_NAMED: usize = 32;

/// What every start reads, alone on its cache line.
pub static EFFECTIVE: CachePadded<AtomicU64> = CachePadded::new(AtomicU64::new(ALL));

// Programs flip these in loops, so they take no lock.
static ENABLED: AtomicU64 = AtomicU64::new(ALL);
/// `ALL` or zero.
static INSTRUMENTED: AtomicU64 = AtomicU64::new(ALL);
static HAS_PROGRAM_SAID: AtomicBool = AtomicBool::new(false);
/// Added to under `REGISTRY`.
static NAMED: List<Named> = List::new();

struct Named {
    name: Box<[u8]>,
    index: usize,
    previous: Link<Self>,
}

impl Listed for Named {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}

#[inline(always)]
pub(super) fn any_enabled_of(mask: u64) -> bool {
    mask & EFFECTIVE.load(Relaxed) != 0
}

/// Whether instrumentation is on, with at least one group.
#[inline]
pub fn any_enabled() -> bool {
    EFFECTIVE.load(Relaxed) != 0
}

/// `TAU_DEFAULT` stands for every group, the named ones too.
pub fn widen(mask: u64) -> u64 {
    if mask & DEFAULT == DEFAULT { ALL } else { mask }
}

/// Changes only these bits, since another thread may be switching others. Returns the groups now
/// enabled.
fn publish(mask: u64) -> u64 {
    let effective = || ENABLED.load(SeqCst) & INSTRUMENTED.load(SeqCst) & mask;
    while EFFECTIVE.load(SeqCst) & mask != effective() {
        _ = EFFECTIVE.fetch_update(SeqCst, SeqCst, |all| Some(all & !mask | effective()));
    }
    ENABLED.load(Relaxed)
}

/// Returns the groups now enabled, as `disable` does.
pub fn enable(mask: u64) -> u64 {
    ENABLED.fetch_or(widen(mask), SeqCst);
    publish(widen(mask))
}

pub fn disable(mask: u64) -> u64 {
    ENABLED.fetch_and(!widen(mask), SeqCst);
    publish(widen(mask))
}

pub fn enable_only(mask: u64) {
    ENABLED.store(widen(mask), SeqCst);
    publish(ALL);
}

pub fn set_instrumented(on: bool) {
    HAS_PROGRAM_SAID.store(true, Relaxed);
    let new = if on { ALL } else { 0 };
    publish(INSTRUMENTED.swap(new, SeqCst) ^ new);
}

/// For a setting, which must not undo what the program has said already.
pub fn start_uninstrumented() {
    if !HAS_PROGRAM_SAID.load(Relaxed) {
        set_instrumented(false);
    }
}

/// The mask of a group that the header defines, such as `TAU_IO`.
pub fn built_in(name: &str) -> Option<u64> {
    let header = include_str!("../../../include/Profile/ProfileGroups.h");
    header.lines().find_map(|line| {
        let mut words = line.strip_prefix("#define ")?.split_whitespace();
        (words.next()? == name).then_some(())?;
        u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok()
    })
}

/// The mask of the group with this name, which is given a bit if it is new.
pub fn named(name: &[u8]) -> u64 {
    let name = name.trim_ascii();
    let text = String::from_utf8_lossy(name);
    if let Some(mask) = text.starts_with("TAU_").then(|| built_in(&text)).flatten() {
        return mask;
    }
    let find = || NAMED.newest_first().find(|known| *known.name == *name);
    let add = || {
        if let Some(last) = NAMED.newest_first().find(|one| one.index == MOST_NAMED - 1) {
            warn!(
                "more than {MOST_NAMED} named groups: \"{text}\" is switched on and off together \
                 with \"{}\"",
                String::from_utf8_lossy(&last.name)
            );
        }
        let (name, index, previous) = (name.into(), NAMED.newest_first().count(), Link::none());
        let new = &*Box::leak(Box::new(Named {
            name,
            index,
            previous,
        }));
        NAMED.push(new);
        new
    };
    let group = find().unwrap_or_else(|| {
        let _held = REGISTRY.hold();
        find().unwrap_or_else(add)
    });
    1 << (FIRST_NAMED_BIT + group.index.min(MOST_NAMED - 1))
}

/// The groups in a list such as `io+solver+3`. A name also means the built-in group of that name,
/// and a number `TAU_GROUP_<number>`.
pub fn listed(list: &[u8]) -> u64 {
    let one = |name: &[u8]| {
        let text = String::from_utf8_lossy(name).to_uppercase();
        built_in(&format!("TAU_GROUP_{text}"))
            .unwrap_or_else(|| named(name) | built_in(&format!("TAU_{text}")).unwrap_or(0))
    };
    let names = list
        .split(|&byte| byte == b'+')
        .filter(|name| !name.is_empty());
    names.map(one).fold(0, |all, mask| all | mask)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_masks_are_the_headers() {
        let found = ["TAU_DEFAULT", "TAU_MESSAGE", "TAU_USER", "TAU_EXCLUDE"].map(built_in);
        assert_eq!(found, [DEFAULT, MESSAGE, USER, EXCLUDE].map(Some));
        assert_eq!(built_in("TAU_NO_SUCH"), None);
    }
}
