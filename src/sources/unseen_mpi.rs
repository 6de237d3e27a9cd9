//! Tells of an MPI that was started behind our back, in a program that the wrappers have built.

use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::functions::has_wrapped_module;
use crate::symbols::modules;
use crate::sys::message::{self, Reach};

static IS_ACCOUNTED_FOR: AtomicBool = AtomicBool::new(false);

/// Our wrappers have seen MPI start, or it is the parent process's business.
pub fn dismiss() {
    IS_ACCOUNTED_FOR.store(true, Relaxed);
}

pub fn say_if_started() {
    if IS_ACCOUNTED_FOR.load(Relaxed) || !has_wrapped_module() {
        return;
    }
    let mut function = None;
    modules::search(&mut |module| {
        function = module.export(c"PMPI_Initialized");
        function.is_some()
    });
    let Some(address) = function else {
        return;
    };
    let mut was_started: c_int = 0;
    // SAFETY: every MPI gives it this type, and allows the call before its start and after its end.
    unsafe {
        let ask: unsafe extern "C" fn(*mut c_int) -> c_int = std::mem::transmute(address);
        ask(&raw mut was_started);
    }
    if was_started != 0 {
        message::say_for(
            Reach::Job,
            format_args!(
                "this program started an MPI whose calls were not measured, since its link did not \
                 show one; start it with `tauprof run`, or link it with -tau_makefile=Makefile.tau-mpi"
            ),
        );
    }
}
