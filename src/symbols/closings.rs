//! Tells a table of addresses when their module is closed, since they may then go to another.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use libc::{PF_W, PT_GNU_RELRO, PT_LOAD};

use super::{Module, loader_lock};
use crate::sys::guard;
use crate::sys::host::{self, ExitHandler};
use crate::sys::lock::Shared;

/// A handler, a module's first address, and its `__dso_handle`.
type Wish = (ExitHandler, usize, usize);

type Finalize = unsafe extern "C-unwind" fn(*mut c_void);

static IS_KEEPING: AtomicBool = AtomicBool::new(false);
/// What the modules that now call `finalize` had for `__cxa_finalize`.
static FORMER_FINALIZE: AtomicUsize = AtomicUsize::new(0);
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
            match IS_KEEPING.load(SeqCst) && self.lead_to_own_finalize() {
                true => KEPT_FROM_LIBC.with(|wishes| wishes.push(wish)),
                false => register(wish),
            }
        }
    }

    /// A module calls `__cxa_finalize` as it is closed. Tells whether that now leads to `finalize`.
    fn lead_to_own_finalize(&self) -> bool {
        let own = finalize as Finalize as usize;
        let words = || (self.references()).filter(|it| it.name == c"__cxa_finalize");
        let present = words().find(|it| !it.is_call).map(|it| it.address());
        let Some(present) = present.filter(|&it| it != 0) else {
            return false;
        };
        if present != own {
            let former = FORMER_FINALIZE.compare_exchange(0, present, SeqCst, SeqCst);
            if former.is_err_and(|former| former != present) {
                return false;
            }
        }
        // SAFETY: the module is in use, and `finalize` passes the call on to where it went.
        words().for_each(|it| unsafe { it.lead_to(own) });
        words().all(|it| it.address() == own)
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
    for handler in [handler, trust_libc] {
        // SAFETY: the handler's code is never unloaded, and the handle is only compared.
        unsafe { host::__cxa_atexit(handler, start, handle) };
    }
}

/// For when libc has taken its lock. It must have the wishes of a closing module's last destructors,
/// since they hold for that module's next opening too.
extern "C" fn trust_libc(_: *mut c_void, _status: c_int) {
    IS_KEEPING.store(false, SeqCst);
}

/// For a child that has lost threads. One may have had libc's lock on the handlers, and nothing tells.
pub fn keep_from_libc() {
    IS_KEEPING.store(true, SeqCst);
}

/// A destructor may end its thread, which unwinds.
unsafe extern "C-unwind" fn finalize(handle: *mut c_void) {
    // SAFETY: it is set before any module is led here, and the call is the module's own.
    unsafe { std::mem::transmute::<usize, Finalize>(FORMER_FINALIZE.load(SeqCst))(handle) };
    trust_libc(handle, 0);
    guard::call(|| {
        let is_due = |wish: &mut Wish| wish.2 == handle.addr();
        let due = KEPT_FROM_LIBC.with(|wishes| Vec::from_iter(wishes.extract_if(.., is_due)));
        for (handler, start, _) in due {
            handler(ptr::without_provenance_mut(start), 0);
        }
    });
}
