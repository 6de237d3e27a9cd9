//! Events, and the registry that gives each name exactly one.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use tau_format::names;

use crate::measure::table;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::cell::{Link, Ref};
use crate::sys::guard;
use crate::sys::lock::Shared;
use crate::sys::{inside, pages};
use std::sync::atomic::AtomicBool;

/// What an event's handle points to. Its first byte tells it from a timer's.
#[repr(C)]
pub struct Event {
    kind: u8,
    flags: AtomicU8,
    pub hash: u32,
    name: Ref<String>,
}

impl Event {
    pub const KIND: u8 = b'E';
    pub const NO_MIN: u8 = 1;
    pub const NO_MAX: u8 = 2;
    pub const NO_MEAN: u8 = 4;
    pub const NO_DEVIATION: u8 = 8;
    /// It has no row for a stack of one timer. ParaProf would add such a row to the communication
    /// matrix a second time.
    pub const ONLY_DEEP_CONTEXTS: u8 = 16;
    /// For now, its values are recorded without their stack.
    pub const NO_CONTEXT: u8 = 32;

    pub fn name(&self) -> &'static str {
        self.name.get()
    }

    pub fn has_flag(&self, flag: u8) -> bool {
        self.flags.load(Relaxed) & flag != 0
    }

    pub fn set_flag(&self, flag: u8) {
        self.flags.fetch_or(flag, Relaxed);
    }

    pub fn clear_flag(&self, flag: u8) {
        self.flags.fetch_and(!flag, Relaxed);
    }

    /// Renames it, with the values it has. The old name is then free for a new event.
    pub fn rename(&'static self, name: &[u8]) {
        let name = names::event(name);
        REGISTRY.with(|registry| {
            if self.name() == name {
                return;
            }
            registry.has_renamed = true;
            let old = names::identity(self.name());
            if (registry.by_identity.get(&*old)).is_some_and(|event| std::ptr::eq(*event, self)) {
                registry.by_identity.remove(&*old);
            }
            let key = names::identity(&name).into();
            registry.by_identity.entry(key).or_insert(self);
            self.name.set(Box::leak(Box::new(name.into_owned())));
        });
    }
}

/// What an event's row takes on its way to a file, besides its name and its values.
const ROW_BYTES: usize = 512;

struct Registry {
    by_identity: BTreeMap<Box<str>, &'static Event>,
    in_order: Vec<&'static Event>,
    has_renamed: bool,
}

static REGISTRY: Shared<Registry> = Shared::new(Registry {
    by_identity: BTreeMap::new(),
    in_order: Vec::new(),
    has_renamed: false,
});

/// The event of this name, made if it is new.
#[inline(never)]
pub fn register(name: &[u8]) -> &'static Event {
    static HAS_EVENTS: AtomicBool = AtomicBool::new(false);
    if !HAS_EVENTS.load(Relaxed) && !HAS_EVENTS.swap(true, Relaxed) {
        guard::call(CALLBACKS.first_event);
    }
    register_quietly(name)
}

/// For an event that any process has, so that it is no sign of one that measures.
pub fn register_quietly(name: &[u8]) -> &'static Event {
    let _inside = inside::enter();
    let name = names::event(name);
    let key = names::identity(&name);
    REGISTRY.with(|registry| {
        if let Some(event) = registry.by_identity.get(&*key) {
            return *event;
        }
        pages::require_room();
        pages::claim(ROW_BYTES + 4 * name.len());
        let event = &*Box::leak(Box::new(Event {
            kind: Event::KIND,
            flags: AtomicU8::new(0),
            hash: table::hash_of_serial(registry.in_order.len()),
            name: Ref::new(Box::leak(Box::new(name.to_string()))),
        }));
        registry.by_identity.insert((*key).into(), event);
        registry.in_order.push(event);
        event
    })
}

/// The one event with this identity. `None` also after any renaming, which can make two alike.
pub fn only_one(key: &str) -> Option<&'static Event> {
    REGISTRY.with(|registry| {
        registry
            .by_identity
            .get(key)
            .copied()
            .filter(|_| !registry.has_renamed)
    })
}

/// Every event, in order of creation.
pub fn all() -> Vec<&'static Event> {
    REGISTRY.with(|registry| registry.in_order.clone())
}

/// An event of the library's own, registered at its first use.
pub struct BuiltIn {
    name: &'static str,
    event: Link<Event>,
    is_quiet: bool,
}

impl BuiltIn {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            event: Link::none(),
            is_quiet: false,
        }
    }

    /// For one that only comes with a timer, which says for itself whether the process measures.
    pub const fn quiet(name: &'static str) -> Self {
        Self {
            is_quiet: true,
            ..Self::new(name)
        }
    }

    #[inline]
    pub fn get(&self) -> &'static Event {
        self.event.get().unwrap_or_else(|| self.register())
    }

    #[cold]
    fn register(&self) -> &'static Event {
        let event = match self.is_quiet {
            true => register_quietly(self.name.as_bytes()),
            false => register(self.name.as_bytes()),
        };
        self.event.set(Some(event));
        event
    }
}
