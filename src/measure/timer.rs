//! Timers, and the registry that gives each name exactly one.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::hash::BuildHasher;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::sync::{Arc, OnceLock};

use bumpalo::Bump;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use tau_format::names;

use super::{exclusion, groups, table};
use crate::sys::cell::Link;
use crate::sys::heap;
use crate::sys::lock::Shared;

/// What a timer's handle points to. Its first byte tells it from an event's.
#[repr(C)]
pub struct Timer {
    kind: u8,
    flags: AtomicU8,
    pub(super) hash: u32,
    mask: AtomicU64,
    first_label: Label,
    later_label: Link<Label>,
}

/// What a timer is called.
pub struct Label {
    /// The name, then a blank and the type if there is one, then NUL.
    text: &'static str,
    name_length: u32,
    groups: &'static Arc<str>,
}

/// What it takes to make a timer. The texts are as the user gave them.
#[derive(Clone, Copy)]
pub struct Description<'a> {
    pub name: &'a [u8],
    pub type_name: &'a [u8],
    pub mask: u64,
    pub groups: &'a [u8],
}

impl<'a> Description<'a> {
    /// A timer known by name alone.
    pub fn named(name: &'a [u8]) -> Self {
        Self {
            name,
            type_name: b"",
            mask: groups::USER,
            groups: b"TAU_USER",
        }
    }

    /// The name and the type, as a row shows them.
    pub(super) fn spelling(&self) -> smallvec::SmallVec<[u8; 256]> {
        let mut text = smallvec::SmallVec::from_slice(self.name);
        if !self.type_name.is_empty() {
            text.push(b' ');
            text.extend_from_slice(self.type_name);
        }
        text
    }
}

impl Label {
    /// The name and the type.
    pub fn text(&self) -> &'static str {
        &self.text[..self.text.len() - 1]
    }

    /// The name without the type.
    pub fn name(&self) -> &'static str {
        &self.text[..self.name_length as usize]
    }

    pub fn type_name(&self) -> &'static str {
        (self.text().get(self.name_length as usize + 1..)).unwrap_or_default()
    }

    pub fn groups(&self) -> &'static Arc<str> {
        self.groups
    }
}

impl Timer {
    pub const KIND: u8 = b'T';
    /// It has been started as a phase.
    pub const PHASE: u8 = 1;
    /// A compiler inserted it, so it is throttled by default.
    pub const INSERTED: u8 = 2;
    pub const NEVER_THROTTLED: u8 = 4;
    /// As `PHASE`, but also where call paths make it a plain timer.
    pub const BEGUN_AS_PHASE: u8 = 128;

    /// A timer that no name finds and no list shows.
    pub(super) fn unlisted() -> &'static Self {
        Box::leak(Box::new(Self {
            kind: Self::KIND,
            flags: AtomicU8::new(0),
            hash: 0,
            mask: AtomicU64::new(groups::ALL),
            first_label: Label {
                ..root().first_label
            },
            later_label: Link::none(),
        }))
    }

    pub fn label(&self) -> &Label {
        self.later_label.get().unwrap_or(&self.first_label)
    }

    /// Changes what rows call it. Its first name still finds it.
    pub fn relabel(&self, description: &Description) {
        let label = REGISTRY.with(|registry| {
            let registry = registry.get_or_insert_with(Registry::new);
            let label = registry.label(&names::timer(&description.spelling()), description);
            &*Box::leak(Box::new(label))
        });
        self.later_label.set(Some(label));
    }

    /// The text that it was registered under.
    #[inline(always)]
    pub(super) fn first_text(&self) -> &'static CStr {
        // SAFETY: `Registry::label` ends the text with its only NUL.
        unsafe { CStr::from_bytes_with_nul_unchecked(self.first_label.text.as_bytes()) }
    }

    #[inline(always)]
    pub fn mask(&self) -> u64 {
        self.mask.load(Relaxed)
    }

    pub fn set_mask(&self, mask: u64) {
        self.mask.store(groups::widen(mask), Relaxed);
    }

    pub fn has_flag(&self, flag: u8) -> bool {
        self.flags.load(Relaxed) & flag != 0
    }

    pub fn set_flag(&self, flag: u8) {
        if !self.has_flag(flag) {
            self.flags.fetch_or(flag, Relaxed);
        }
    }

    #[inline(always)]
    pub(super) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl std::fmt::Display for Timer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.has_flag(Self::INSERTED) {
            crate::guard::call(crate::hooks::name_pending_functions);
        }
        write!(f, "\"{}\"", self.label().text())
    }
}

struct Registry {
    by_identity: HashTable<&'static Timer>,
    /// Each spelling of a set of groups, and what rows show for it.
    groups: BTreeMap<Box<[u8]>, &'static Arc<str>>,
    arena: super::Arena,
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
        exclusion::apply_to_new(timer);
        timer
    }
}

/// The timer of this name and type, made if it is new. Its first description counts.
pub fn register(description: &Description) -> &'static Timer {
    let spelling = description.spelling();
    let text = names::timer(&spelling);
    let key = names::identity(&text);
    if text != names::ROOT {
        crate::launch::note_timer();
    }
    let mut description = *description;
    if !crate::hooks::select::admits(&text) {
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
    crate::hooks::name_pending_functions();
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
