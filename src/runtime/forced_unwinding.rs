//! What our frames do when a cancellation or a `pthread_exit` unwinds them.
//!
//! Rust would abort. But the thread may be anywhere in a probe: glibc cancels asynchronously while a
//! signal handler has interrupted a blocking call. So a probe is left as by `siglongjmp`, and mended later.

use std::ffi::{c_int, c_void};

use crate::measure::threads;

const SEARCH_PHASE: c_int = 1;
const FORCE_UNWIND: c_int = 8;
const CONTINUE_UNWIND: c_int = 8;

unsafe extern "C" {
    fn rust_eh_personality(
        version: c_int,
        actions: c_int,
        class: u64,
        exception: *mut c_void,
        frame: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIPInfo(frame: *mut c_void, was_interrupted: *mut c_int) -> usize;
}

// The libraries are linked to have this word in place of the one that leads to Rust's personality.
std::arch::global_asm!(
    ".pushsection .data.rel.ro.tau_personality,\"aw\"",
    ".p2align 3",
    ".globl tau_personality",
    ".hidden tau_personality",
    "tau_personality: .8byte {}",
    ".popsection",
    sym personality,
);

unsafe extern "C" fn personality(
    version: c_int,
    actions: c_int,
    class: u64,
    exception: *mut c_void,
    frame: *mut c_void,
) -> c_int {
    // SAFETY: the arguments are the unwinder's, and a search changes nothing.
    let ask_rust =
        |actions| unsafe { rust_eh_personality(version, actions, class, exception, frame) };
    // A wrapper that waits in MPI still stops its timer, and gives back what it holds.
    let has_clean_up_for_its_call = || {
        let mut was_interrupted = 0;
        // SAFETY: the frame is the unwinder's, and the other pointer is to a local.
        unsafe { _Unwind_GetIPInfo(frame, &mut was_interrupted) };
        // A probe's mark has to stay, or nobody would mend the recorder.
        was_interrupted == 0 && !threads::is_probing() && ask_rust(SEARCH_PHASE) == CONTINUE_UNWIND
    };
    match actions & FORCE_UNWIND == 0 || has_clean_up_for_its_call() {
        true => ask_rust(actions),
        false => CONTINUE_UNWIND,
    }
}
