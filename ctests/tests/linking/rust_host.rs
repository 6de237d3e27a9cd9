//! A host with its own copy of Rust's standard library, panic machinery included.

use std::ffi::c_char;
use std::panic;

unsafe extern "C" {
    fn Tau_start(name: *const c_char);
    fn Tau_stop(name: *const c_char);
}

fn main() {
    // SAFETY: the name is a C string.
    unsafe { Tau_start(c"scope".as_ptr()) };
    assert!(panic::catch_unwind(|| panic::resume_unwind(Box::new(()))).is_err());
    // SAFETY: the name is a C string.
    unsafe { Tau_stop(c"scope".as_ptr()) };
}
