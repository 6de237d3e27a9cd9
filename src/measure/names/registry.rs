//! The registry that gives each timer's name exactly one timer.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tau_format::names;

use super::exclusion::Exclusions;
use super::{Description, Label, groups};
use crate::measure::arena::Arena;
use crate::measure::{Timer, table};
use crate::settings;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::lock::Shared;
use crate::sys::{guard, inside, pages};

struct Registry {
    by_identity: HashTable<&'static Timer>,
    /// Each spelling of a set of groups, and what rows show for it.
    groups: BTreeMap<Box<[u8]>, &'static Arc<str>>,
    arena: Arena,
    exclusions: Exclusions,
    /// By the keys that they have or have had. The first query by name makes it.
    by_key: Option<FxHashMap<Cow<'static, str>, Vec<&'static Timer>>>,
}

// SAFETY: the arena is reachable only through the registry, so one thread uses it at a time.
unsafe impl Send for Registry {}

static REGISTRY: Shared<Option<Registry>> = Shared::new(None);

fn with<R>(work: impl FnOnce(&mut Registry) -> R) -> R {
    REGISTRY.with(|registry| work(registry.get_or_insert_with(Registry::new)))
}

fn identity(timer: &Timer) -> Cow<'static, str> {
    names::identity(timer.first_label.text())
}

impl Registry {
    fn new() -> Self {
        Self {
            by_identity: HashTable::new(),
            groups: BTreeMap::new(),
            exclusions: Exclusions::default(),
            arena: Arena::new(1024),
            by_key: None,
        }
    }

    fn timers(&self) -> Vec<&'static Timer> {
        self.by_identity.iter().copied().collect()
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
        Label::new(
            self.arena,
            text,
            name,
            self.groups_spelt(description.groups),
        )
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
        let groups = self.arena.put(Arc::from(kept.join("|")));
        self.groups.insert(spelling.into(), groups);
        groups
    }

    fn note_keys(&mut self, timer: &'static Timer) {
        let Some(by_key) = &mut self.by_key else {
            return;
        };
        for key in timer.keys() {
            let timers = by_key.entry(key).or_default();
            if !timers.iter().any(|known| known.is(timer)) {
                timers.push(timer);
            }
        }
    }

    fn add(&mut self, text: &str, description: &Description) -> &'static Timer {
        pages::require_room();
        let first_label = self.label(text, description);
        let hash = table::hash_of_serial(self.by_identity.len());
        let timer = self
            .arena
            .put(Timer::new(hash, description.mask, first_label));
        self.note_keys(timer);
        let hash = |timer: &&Timer| FxBuildHasher.hash_one(&*identity(timer));
        table::insert_new(&mut self.by_identity, timer, hash);
        self.exclusions.apply_to_new(timer);
        timer
    }
}

/// The timer of this name and type, made if it is new. Its first description counts.
pub fn register(description: &Description) -> &'static Timer {
    find_or_add(description).0
}

/// As `register`, and tells whether the timer is new.
pub fn find_or_add(description: &Description) -> (&'static Timer, bool) {
    enter(description, true)
}

/// For a timer that any process has, so that it is no sign of one that measures.
pub fn register_quietly(description: &Description) -> &'static Timer {
    enter(description, false).0
}

/// A timer is about to be made. The first one has files written, so whoever registers under a lock
/// calls this before taking it.
pub fn announce() {
    static HAS_TIMERS: AtomicBool = AtomicBool::new(false);
    if !HAS_TIMERS.load(Relaxed) && !HAS_TIMERS.swap(true, Relaxed) {
        guard::call(CALLBACKS.first_timer);
    }
}

fn enter(description: &Description, announces: bool) -> (&'static Timer, bool) {
    let _inside = inside::enter();
    let spelling = description.spelling();
    let text = names::timer(&spelling);
    let key = names::identity(&text);
    let is_root = text == names::ROOT;
    if announces && !is_root {
        announce();
    }
    let mut description = *description;
    if !is_root && (settings::get().selection.as_ref()).is_some_and(|only| !only.admits(&text)) {
        description.mask = 0;
    }
    with(|registry| match registry.find(&key) {
        Some(known) => (known, false),
        None => (registry.add(&text, &description), true),
    })
}

pub fn find(spelling: &[u8]) -> Option<&'static Timer> {
    let text = names::timer(spelling);
    with(|registry| registry.find(&names::identity(&text)))
}

/// Every timer, in order of creation.
pub fn all() -> Vec<&'static Timer> {
    (CALLBACKS.before_reading)();
    let mut timers = with(|registry| registry.timers());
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
pub fn relabel(timer: &'static Timer, description: &Description) {
    with(|registry| {
        let label = registry.label(&names::timer(&description.spelling()), description);
        timer.later_label.set(Some(registry.arena.put(label)));
        registry.note_keys(timer);
    });
}

/// A timer that no name finds and no list shows. Profiles need one, and must be written even if a
/// crash has left the registry half changed.
pub fn unlisted() -> &'static Timer {
    let arena = Arena::new(0);
    let label = Label::new(arena, "", 0, arena.put(Arc::default()));
    arena.put(Timer::new(0, groups::ALL, label))
}

/// The timers that have this among their `keys`.
pub fn answering_to(key: &str) -> Vec<&'static Timer> {
    (CALLBACKS.before_reading)();
    with(|registry| {
        if registry.by_key.is_none() {
            registry.by_key = Some(FxHashMap::default());
            registry
                .timers()
                .into_iter()
                .for_each(|timer| registry.note_keys(timer));
        }
        let known = registry
            .by_key
            .iter()
            .filter_map(|all| all.get(key))
            .flatten();
        known
            .copied()
            .filter(|timer| timer.keys().contains(&key.into()))
            .collect()
    })
}

pub fn with_exclusions<R>(work: impl FnOnce(&mut Exclusions) -> R) -> R {
    with(|registry| work(&mut registry.exclusions))
}

/// Changes which timers are left out, and applies that to every timer.
pub fn change_exclusions(change: impl FnOnce(&mut Exclusions, Vec<&Timer>)) {
    (CALLBACKS.before_reading)();
    with(|registry| {
        let all = registry.timers();
        change(&mut registry.exclusions, all);
    });
}
