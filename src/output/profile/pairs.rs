//! The metadata that the program adds: for a thread, or tied to one call of a timer.

use std::collections::BTreeMap;

use tau_format::{Attribute, TimerContext};

use crate::measure::clock::Rate;
use crate::measure::{Detail, Recorder, Timer};
use crate::settings::WALL_CLOCK;
use crate::sys::lock::Shared;
use crate::sys::pages;

/// One running call of a timer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    started: u64,
    timer: &'static str,
    /// How often the thread had started the timer, this time included.
    number: u64,
}

/// A thread, a call of it if any, and a name.
type Key = (u32, Option<Call>, String);

/// Counts the pairs that have been set, so that a series of snapshots can ask for the new ones.
pub type Serial = u64;

struct Pairs {
    /// A value's capacity is that of the longest that it has had, for which room is claimed.
    values: BTreeMap<Key, (Serial, String)>,
    /// By thread, in the order in which they were last set.
    history: BTreeMap<(u32, Serial), Key>,
    next: Serial,
}

static PAIRS: Shared<Pairs> = Shared::new(Pairs {
    values: BTreeMap::new(),
    history: BTreeMap::new(),
    next: 0,
});

impl Call {
    pub fn of(recorder: &Recorder, timer: &'static Timer, started: u64) -> Self {
        let number = recorder
            .read(Detail::Timer(timer))
            .of_timer(timer, WALL_CLOCK)
            .calls;
        Self {
            started,
            timer: timer.label().text(),
            number,
        }
    }
}

/// Adds a pair, or replaces it. As in TAU, thread 0's go into every thread's profile.
pub fn set(thread: u32, name: String, value: String) {
    set_on(thread, None, name, value);
}

pub fn set_on(thread: u32, call: Option<Call>, name: String, value: String) {
    const BYTES_BESIDES: usize = 300;
    PAIRS.with(|pairs| {
        let key = (thread, call, name);
        let known = pairs.values.get(&key).map(|old| old.1.capacity());
        let growth = known.map_or(BYTES_BESIDES + key.2.len() + value.len(), |room| {
            value.len().saturating_sub(room)
        });
        if growth > 0 {
            pages::require_room();
            pages::claim(3 * growth);
        }
        pairs.history.insert((thread, pairs.next), key.clone());
        let (serial, kept) = pairs.values.entry(key).or_default();
        if known.is_some() {
            pairs.history.remove(&(thread, *serial));
        }
        *serial = pairs.next;
        kept.clear();
        kept.reserve_exact(value.len());
        kept.push_str(&value);
        pairs.next += 1;
    });
}

pub(super) fn next_serial() -> Serial {
    PAIRS.try_with(|pairs| pairs.next).unwrap_or(0)
}

/// A thread's pairs that were set from `since` on, in the order of their calls and names. With
/// them come those of thread 0 that it has not replaced.
pub(super) fn of(thread: u32, since: Serial) -> Vec<Attribute> {
    let rate = Rate::measured();
    let list = |pairs: &mut Pairs| {
        let of = |thread| {
            pairs
                .history
                .range((thread, since)..(thread + 1, 0))
                .map(|entry| entry.1)
        };
        let is_inherited = |key: &&Key| {
            key.1.is_none() && !pairs.values.contains_key(&(thread, None, key.2.clone()))
        };
        let mut keys: Vec<&Key> = of(thread).chain(of(0).filter(is_inherited)).collect();
        keys.sort_unstable_by_key(|key| (key.1, &key.2));
        let attribute = |key: &Key| Attribute {
            context: key.1.map(|call| {
                Box::new(TimerContext {
                    timer: call.timer.into(),
                    call_number: call.number,
                    timestamp: rate.timestamp(call.started),
                })
            }),
            ..Attribute::new(&key.2, &pairs.values[key].1)
        };
        keys.into_iter().map(attribute).collect()
    };
    PAIRS.try_with(list).unwrap_or_default()
}

/// Whether the program has set a pair of this name for the thread's profile.
pub(super) fn has(thread: u32, name: &str) -> bool {
    let has = |pairs: &mut Pairs| {
        [0, thread]
            .into_iter()
            .any(|thread| pairs.values.contains_key(&(thread, None, name.into())))
    };
    PAIRS.try_with(has) == Some(true)
}

/// The calls were the parent's, and the other threads' numbers will be given out anew.
pub(super) fn restart_in_child() {
    PAIRS.try_with(|pairs| {
        let stays = |key: &Key| key.0 == 0 && key.1.is_none();
        pairs.values.retain(|key, _| stays(key));
        pairs.history.retain(|_, key| stays(key));
    });
}
