//! Tells apart several copies of the runtime in one process, as when a program holds `libtau.a`
//! and `libtau_mpi.so` is preloaded. They would write files of the same names.
//!
//! They may share no symbol, so each has an ELF note that points to a counter. All use the counter
//! of the first copy that was loaded. A copy whose functions are all hidden by another's is never
//! called, and takes no number.

use std::arch::global_asm;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tau_format::runs::layout;

use crate::symbols::{Module, modules};
use crate::sys::cell::Link;
use crate::sys::message;

static OWN_COUNTER: AtomicU32 = AtomicU32::new(0);

static FOLDER: Link<String> = Link::none();

const NOTE_TYPE: u32 = 1;

// The note holds one word: the distance from itself to the counter.
global_asm!(
    ".pushsection .note.tau,\"aR\",%note",
    ".balign 4",
    ".long 4, 4, {kind}",
    ".asciz \"TAU\"",
    ".long {counter} - .",
    ".popsection",
    kind = const NOTE_TYPE,
    counter = sym OWN_COUNTER,
);

/// The first copy to be called writes in the folders themselves, and any other below them.
pub fn take_number() {
    let number = shared_counter().fetch_add(1, Relaxed) + 1;
    if number > 1 {
        let folder = &*Box::leak(Box::new(format!("{}{number}", layout::COPY_FOLDER)));
        FOLDER.set(Some(folder));
        message::say(format_args!(
            "this process uses more than one copy of the profiling library, so part of its profile \
             goes to the folder {folder}, beside the rest; for one profile, link only libtau.so, or \
             libtau_mpi in place of libtau"
        ));
    }
}

/// What this copy adds to the folders that were asked for.
pub(super) fn folder() -> Option<&'static str> {
    FOLDER.get().map(String::as_str)
}

/// Whether this is the first copy that was called.
pub fn is_main() -> bool {
    folder().is_none()
}

/// Whether this is the copy that the loader lists first, and so the one whose functions are found.
pub fn is_first() -> bool {
    std::ptr::eq(shared_counter(), &OWN_COUNTER)
}

/// First called at load time, since the search takes a lock that a fork can leave held.
pub fn shared_counter() -> &'static AtomicU32 {
    static FOUND: Link<AtomicU32> = Link::none();

    if FOUND.get().is_none() {
        modules::search(&mut |module| {
            counter_in(&module)
                .inspect(|it| FOUND.set(Some(it)))
                .is_some()
        });
    }
    FOUND.get().unwrap_or(&OWN_COUNTER)
}

pub fn is_in(module: &Module) -> bool {
    counter_in(module).is_some()
}

fn counter_in(module: &Module) -> Option<&'static AtomicU32> {
    let note = module.note("TAU", NOTE_TYPE)?;
    let distance = i32::from_ne_bytes(*note.first_chunk()?);
    let address = note.as_ptr().addr().wrapping_add_signed(distance as isize);
    // SAFETY: our note points to a counter, and a module that has one is never unloaded.
    Some(unsafe { &*std::ptr::with_exposed_provenance(address) })
}
