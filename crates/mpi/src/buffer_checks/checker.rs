//! Which memory checker the buffers are checked with, if any.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::memchecker::{self, Component, MpiCheck};
use tau::facade::settings;

/// Cleared by the first call, if there is nothing to do.
static MAY_BE_ON: AtomicBool = AtomicBool::new(true);
/// Whether MPI was started with `MPI_THREAD_MULTIPLE`.
pub static IS_CONCURRENT: AtomicBool = AtomicBool::new(false);

pub type Checker = &'static dyn Component;

/// All that the checks cost a program that runs under no checker.
#[inline(always)]
pub fn may_be_on() -> bool {
    MAY_BE_ON.load(Relaxed)
}

pub fn turn_off() {
    MAY_BE_ON.store(false, Relaxed);
}

pub fn select() -> Option<Checker> {
    let is_wanted = settings::get().memchecker.mpi_check != MpiCheck::Off;
    let checker = is_wanted.then(|| memchecker::select().ok()).flatten();
    if checker.is_none() {
        turn_off();
    }
    checker
}
