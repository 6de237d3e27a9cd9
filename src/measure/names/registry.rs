//! The registry that gives each timer's name exactly one timer.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use tau_format::names;

use super::exclusion::Exclusions;
use super::{Description, Label, groups};
use crate::measure::arena::Arena;
use crate::measure::{Timer, table};
use crate::settings;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::cell::Link;
use crate::sys::lock::Shared;
use crate::sys::{guard, heap};

struct Registry {
    by_identity: HashTable<&'static Timer>,
    /// Each spelling of a set of groups, and what rows show for it.
    groups: BTreeMap<Box<[u8]>, &'static Arc<str>>,
    arena: Arena,
    exclusions: Exclusions,
}

// SAFETY: the arena is reachable only through the registry, so one thread uses it at a time.
unsafe impl Send for Registry {}

static REGISTRY: Shared<Option<Registry>> = Shared::new(None);

fn identity(timer: &Timer) -> std::borrow::Cow<'static, str> {
    names::identity(timer.first_label.text())
}

impl Registry {
    fn new() -> Self {
        Self {
            by_identity: HashTable::new(),
            groups: BTreeMap::new(),
            exclusions: Exclusions::default(),
            arena: Box::leak(Box::new(Bump::new())),
        }
    }

    fn find(&self, key: &str) -> Option<&'static Timer> {
        let hash = FxBuildHasher.hash_one(key);
        (self.by_identity.find(hash, |timer| identity(timer) == key)).copied()
    }

    fn label(&mut self, text: &str, description: &Description) -> Label {
        let name = match description.type_name {
            [] => text.len(),
            _ => names::timer(description.name).len(),
        };
        Label {
            text: self.arena.alloc_str(&format!("{text}\0")),
            name_length: if text.is_char_boundary(name) {
                name
            } else {
                text.len()
            } as u32,
            groups: self.groups_spelt(description.groups),
        }
    }

    /// `TAU_PHASE` is left out: a row gets it by being started as a phase.
    fn groups_spelt(&mut self, spelling: &[u8]) -> &'static Arc<str> {
        if let Some(groups) = self.groups.get(spelling) {
            return groups;
        }
        let all = names::groups(spelling);
        let kept: Vec<&str> = all
            .split('|')
            .filter(|group| *group != "TAU_PHASE")
            .collect();
        let groups = &*self.arena.alloc(Arc::from(kept.join("|")));
        self.groups.insert(spelling.into(), groups);
        groups
    }

    fn add(&mut self, text: &str, description: &Description) -> &'static Timer {
        heap::require_room();
        let first_label = self.label(text, description);
        let is_mpi = first_label.groups.split('|').any(|group| group == "MPI");
        let timer = &*self.arena.alloc(Timer {
            kind: Timer::KIND,
            flags: AtomicU8::new(if is_mpi { Timer::NEVER_THROTTLED } else { 0 }),
            hash: table::hash_of_serial(self.by_identity.len()),
            mask: AtomicU64::new(groups::widen(description.mask)),
            first_label,
            later_label: Link::none(),
        });
        let hash = |timer: &&Timer| FxBuildHasher.hash_one(&*identity(timer));
        table::insert_new(&mut self.by_identity, timer, hash);
        self.exclusions.apply_to_new(timer);
        timer
    }
}

/// The timer of this name and type, made if it is new. Its first description counts.
pub fn register(description: &Description) -> &'static Timer {
    let spelling = description.spelling();
    let text = names::timer(&spelling);
    let key = names::identity(&text);
    static HAS_TIMERS: AtomicBool = AtomicBool::new(false);
    let is_root = text == names::ROOT;
    if !is_root && !HAS_TIMERS.load(Relaxed) && !HAS_TIMERS.swap(true, Relaxed) {
        guard::call(CALLBACKS.first_timer);
    }
    let mut description = *description;
    if !is_root && (settings::get().selection.as_ref()).is_some_and(|only| !only.admits(&text)) {
        description.mask = 0;
    }
    REGISTRY.with(|registry| {
        let registry = registry.get_or_insert_with(Registry::new);
        (registry.find(&key)).unwrap_or_else(|| registry.add(&text, &description))
    })
}

pub fn find(spelling: &[u8]) -> Option<&'static Timer> {
    let text = names::timer(spelling);
    REGISTRY.with(|registry| registry.as_ref()?.find(&names::identity(&text)))
}

/// Every timer, in order of creation.
pub fn all() -> Vec<&'static Timer> {
    (CALLBACKS.before_reading)();
    let mut timers: Vec<&Timer> = REGISTRY.with(|registry| {
        (registry
            .iter()
            .flat_map(|all| all.by_identity.iter().copied()))
        .collect()
    });
    timers.sort_unstable_by_key(|timer| timer.hash);
    timers
}

/// The timer that spans each thread's life.
pub fn root() -> &'static Timer {
    static ROOT: OnceLock<&Timer> = OnceLock::new();
    ROOT.get_or_init(|| {
        let root = register(&Description {
            mask: groups::DEFAULT,
            groups: b"TAU_UTILITY",
            ..Description::named(names::ROOT.as_bytes())
        });
        root.set_flag(Timer::NEVER_THROTTLED);
        root
    })
}

/// Changes what rows call it. Its first name still finds it.
pub fn relabel(timer: &Timer, description: &Description) {
    let label = REGISTRY.with(|registry| {
        let registry = registry.get_or_insert_with(Registry::new);
        let label = registry.label(&names::timer(&description.spelling()), description);
        &*Box::leak(Box::new(label))
    });
    timer.later_label.set(Some(label));
}

/// A timer that no name finds and no list shows.
pub fn unlisted() -> &'static Timer {
    Box::leak(Box::new(Timer {
        kind: Timer::KIND,
        flags: AtomicU8::new(0),
        hash: 0,
        mask: AtomicU64::new(groups::ALL),
        first_label: Label {
            ..root().first_label
        },
        later_label: Link::none(),
    }))
}

pub fn with_exclusions<R>(work: impl FnOnce(&mut Exclusions) -> R) -> R {
    REGISTRY.with(|registry| work(&mut registry.get_or_insert_with(Registry::new).exclusions))
}

/// Changes which timers are left out, and applies that to every timer.
pub fn change_exclusions(change: impl FnOnce(&mut Exclusions, Vec<&Timer>)) {
    (CALLBACKS.before_reading)();
    REGISTRY.with(|registry| {
        let registry = registry.get_or_insert_with(Registry::new);
        change(
            &mut registry.exclusions,
            registry.by_identity.iter().copied().collect(),
        );
    });
}
