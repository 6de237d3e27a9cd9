//! Open MPI's fatal handlers are objects that point to its functions. Ours take their places there,
//! so every handle stays what it was.

use std::ffi::{CStr, c_char, c_int};
use std::mem::transmute;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::guard;

use crate::library::{self, Word, mpi};

const OBJECTS: [&CStr; 2] = [c"ompi_mpi_errors_are_fatal", c"ompi_mpi_errors_abort"];

/// The first of the variable arguments names the function that has failed.
type Handler = unsafe extern "C-unwind" fn(Word, *mut c_int, *const c_char);

const HANDLERS: [(&CStr, Handler); 7] = [
    (c"ompi_mpi_errors_are_fatal_comm_handler", stand_in::<0>),
    (c"ompi_mpi_errors_are_fatal_win_handler", stand_in::<1>),
    (c"ompi_mpi_errors_are_fatal_file_handler", stand_in::<2>),
    (c"ompi_mpi_errors_are_fatal_instance_handler", stand_in::<3>),
    (c"ompi_mpi_errors_abort_comm_handler", stand_in::<4>),
    (c"ompi_mpi_errors_abort_win_handler", stand_in::<5>),
    (c"ompi_mpi_errors_abort_file_handler", stand_in::<6>),
];

static ORIGINALS: [AtomicUsize; HANDLERS.len()] = [const { AtomicUsize::new(0) }; HANDLERS.len()];

pub fn watch() {
    for object in OBJECTS.into_iter().filter_map(library::variable) {
        let count = library::symbol_size(object).unwrap_or(0) / size_of::<usize>();
        // SAFETY: it is a writable structure of this size, with pointers in it.
        let words = unsafe { std::slice::from_raw_parts(object as *const AtomicUsize, count) };
        for ((name, ours), kept) in HANDLERS.into_iter().zip(&ORIGINALS) {
            if let Some(original) = library::definition(name) {
                kept.store(original, Relaxed);
                let places = words.iter().filter(|word| word.load(Relaxed) == original);
                places.for_each(|word| word.store(ours as usize, Relaxed));
            }
        }
    }
}

/// # Safety
/// Open MPI calls it in place of that one of its handlers.
unsafe extern "C-unwind" fn stand_in<const PLACE: usize>(
    object: Word,
    code: *mut c_int,
    function: *const c_char,
) {
    type Original = unsafe extern "C-unwind" fn(Word, *mut c_int, ...);
    // SAFETY: the code may be null, and the original gets what Open MPI would have given it.
    unsafe {
        let text = || Some(mpi::get()?.error_text(*code.as_ref()?));
        guard::call_openly(|| super::profile::write(&text().unwrap_or_default()));
        let original = transmute::<usize, Original>(ORIGINALS[PLACE].load(Relaxed));
        original(object, code, function, ptr::null::<c_char>());
    }
}
