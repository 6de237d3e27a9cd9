//! Tells a table of addresses when their module is closed, since they may then go to another.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use libc::{PF_W, PT_GNU_RELRO, PT_LOAD};

use super::{Module, loader_lock};
use crate::sys::guard;
use crate::sys::host::{self, ExitHandler};
use crate::sys::lock::Shared;

/// A handler, a module's first address, and its `__dso_handle`.
type Wish = (ExitHandler, usize, usize);

/// An address in the library that tells of `__cxa_finalize`. Zero while libc can be asked.
static STAND_IN: AtomicUsize = AtomicUsize::new(0);
static KEPT_FROM_LIBC: Shared<Vec<Wish>> = Shared::new(Vec::new());

pub struct Closings {
    handler: ExitHandler,
    watched: Shared<Vec<Range<usize>>>,
}

impl Closings {
    /// The handler passes its first argument to `closed`.
    pub const fn new(handler: ExitHandler) -> Self {
        Self {
            handler,
            watched: Shared::new(Vec::new()),
        }
    }

    pub fn watch(&self, module: &Module) {
        let extent = module.addresses();
        let is_new = self.watched.with(|watched| {
            (!watched.contains(&extent))
                .then(|| watched.push(extent))
                .is_some()
        });
        // libc's lock is taken outside ours, since code that holds it may call us.
        if is_new {
            module.on_unload(self.handler);
        }
    }

    /// The addresses that the module had.
    pub fn closed(&self, start: *mut c_void) -> Range<usize> {
        let is_it = |extent: &mut Range<usize>| extent.start == start.addr();
        (self
            .watched
            .with(|watched| watched.extract_if(.., is_it).last()))
        .unwrap_or_default()
    }
}

impl Module<'_> {
    /// Has `dlclose`, or else `exit`, call `handler` with the module's first address, as it calls
    /// the destructors of C++ objects. This needs no wrapper around `dlclose`, which a library
    /// that was itself loaded late could not impose.
    pub fn on_unload(&self, handler: ExitHandler) {
        if let Some(handle) = (!self.name.is_empty()).then(|| self.dso_handle()).flatten() {
            let wish = (handler, self.addresses().start, handle);
            match self.calls_stand_in() {
                true => KEPT_FROM_LIBC.with(|wishes| wishes.push(wish)),
                false => register(wish),
            }
        }
    }

    /// It does not if libc comes first in its search order.
    fn calls_stand_in(&self) -> bool {
        let address = Some(STAND_IN.load(Relaxed)).filter(|&it| it != 0);
        address.and_then(Module::containing).is_some_and(|library| {
            (self.references())
                .any(|it| it.name == c"__cxa_finalize" && library.holds(it.address()))
        })
    }

    /// The C runtime's start file defines `__dso_handle`, a hidden word that points to itself.
    /// Being linked first, it comes before any other such word in the writable data.
    fn dso_handle(&self) -> Option<usize> {
        const WORD: usize = size_of::<usize>();
        let read_only = (self.segments(PT_GNU_RELRO).next()).map_or(0..0, |segment| segment.0);
        (self.segments(PT_LOAD))
            .filter(|(_, segment)| segment.p_flags & PF_W != 0)
            .map(|(data, it)| data.start.next_multiple_of(WORD)..data.start + it.p_filesz as usize)
            .flat_map(|initialized| initialized.step_by(WORD))
            .filter(|address| !read_only.contains(address))
            // SAFETY: the word is aligned, and in a loaded segment.
            .find(|&at| unsafe { ptr::with_exposed_provenance::<usize>(at).read_volatile() } == at)
    }
}

fn register((handler, start, handle): Wish) {
    let [start, handle] = [start, handle].map(ptr::without_provenance_mut);
    let _user = loader_lock::hold_off_forks();
    // SAFETY: the handler's code is never unloaded, and the handle is only compared.
    unsafe { host::__cxa_atexit(handler, start, handle) };
}

/// For a child in which libc's lock on the handlers may be held for good. The library at that address
/// has a `__cxa_finalize` that leads to `has_finalized`.
pub fn rely_on_library_at(address: usize) {
    STAND_IN.store(address, Relaxed);
}

pub fn has_finalized(handle: usize) {
    if STAND_IN.load(Relaxed) != 0 {
        guard::call(|| {
            let is_due = |wish: &mut Wish| wish.2 == handle;
            let due = KEPT_FROM_LIBC.with(|wishes| Vec::from_iter(wishes.extract_if(.., is_due)));
            for (handler, start, _) in due {
                handler(ptr::without_provenance_mut(start), 0);
            }
        });
    }
}
