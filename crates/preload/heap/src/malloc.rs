//! C's allocation functions, which Fortran's `allocate` uses too.
//!
//! glibc's `reallocarray`, `strdup` and the like call these, and need no stand-ins.

use core::ffi::{c_int, c_void};
use core::ptr;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use tau_preload_common::{Next, functions};
use tau_preload_table::heap::NO_SIZE;

use crate::runtime::{allocated, freeing, handed_on};

type Block = *mut c_void;

functions! {
    MALLOC: unsafe extern "C" fn(usize) -> Block = c"malloc";
    CALLOC: unsafe extern "C" fn(usize, usize) -> Block = c"calloc";
    REALLOC: unsafe extern "C" fn(Block, usize) -> Block = c"realloc";
    FREE: unsafe extern "C" fn(Block) = c"free";
    ALIGNED_ALLOC: unsafe extern "C" fn(usize, usize) -> Block = c"aligned_alloc";
    MEMALIGN: unsafe extern "C" fn(usize, usize) -> Block = c"memalign";
    POSIX_MEMALIGN: unsafe extern "C" fn(*mut Block, usize, usize) -> c_int = c"posix_memalign";
    VALLOC: unsafe extern "C" fn(usize) -> Block = c"valloc";
    PVALLOC: unsafe extern "C" fn(usize) -> Block = c"pvalloc";
}

core::arch::global_asm!(
    ".pushsection .data.rel.ro.tau_leak_checker, \"aw\"",
    ".balign 8; .weak __lsan_do_leak_check; .globl tau_leak_checker; .hidden tau_leak_checker",
    "tau_leak_checker: .8byte __lsan_do_leak_check",
    ".popsection",
);

/// LeakSanitizer forgives the loader's blocks by their caller. So calls go on to it by a jump, and the
/// runtime finds that it is out of reach.
#[inline(always)]
fn has_leak_checker() -> bool {
    // SAFETY: it is the word above.
    unsafe extern "C" {
        safe static tau_leak_checker: usize;
    }
    tau_leak_checker != 0
}

/// Before glibc 2.34 `dlsym` allocates, but does without if it gets nothing. That is while there is
/// one thread, since making a second allocates.
#[inline(always)]
fn unless_looking<F: Copy>(next: &Next<F>) -> Option<F> {
    #[cold]
    fn look<F: Copy>(next: &Next<F>) -> Option<F> {
        static IS_LOOKING: AtomicBool = AtomicBool::new(false);
        (!IS_LOOKING.swap(true, Relaxed)).then(|| {
            find_all();
            IS_LOOKING.store(false, Relaxed);
            next.get()
        })
    }
    next.if_found().or_else(|| look(next))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn malloc(size: usize) -> Block {
    if let Some(next) = MALLOC.if_found().filter(|_| has_leak_checker()) {
        // SAFETY: the call is the program's own.
        return unsafe { next(size) };
    }
    // SAFETY: the call is the program's own.
    let block = unless_looking(&MALLOC).map_or(ptr::null_mut(), |next| unsafe { next(size) });
    allocated(block, size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn calloc(count: usize, size: usize) -> Block {
    if let Some(next) = CALLOC.if_found().filter(|_| has_leak_checker()) {
        // SAFETY: the call is the program's own.
        return unsafe { next(count, size) };
    }
    // SAFETY: the call is the program's own.
    let block =
        unless_looking(&CALLOC).map_or(ptr::null_mut(), |next| unsafe { next(count, size) });
    handed_on(block, count.wrapping_mul(size))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: Block) {
    freeing(block);
    if let Some(next) = unless_looking(&FREE) {
        // SAFETY: the call is the program's own.
        unsafe { next(block) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(old: Block, size: usize) -> Block {
    let old_size = freeing(old);
    // SAFETY: the call is the program's own.
    let new = unless_looking(&REALLOC).map_or(ptr::null_mut(), |next| unsafe { next(old, size) });
    if new.is_null() && size != 0 && old_size != NO_SIZE {
        allocated(old, old_size);
    }
    handed_on(new, size)
}

macro_rules! aligned {
    ($($name:ident($($alignment:ident)?): $next:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($alignment: usize,)? size: usize) -> Block {
            // SAFETY: the call is the program's own.
            handed_on(unsafe { $next.get()($($alignment,)? size) }, size)
        }
    )*};
}

aligned! {
    aligned_alloc(alignment): ALIGNED_ALLOC;
    memalign(alignment): MEMALIGN;
    valloc(): VALLOC;
    pvalloc(): PVALLOC;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn posix_memalign(place: *mut Block, alignment: usize, size: usize) -> c_int {
    // SAFETY: the call is the program's own, and has filled the place if it has succeeded.
    unsafe {
        let error = POSIX_MEMALIGN.get()(place, alignment, size);
        if error == 0 {
            handed_on(*place, size);
        }
        error
    }
}
