//! Which memory checker the buffers are checked with, if any.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use tau::facade::memchecker::{self, Component, MpiCheck};
use tau::facade::{guard, settings};

/// Whether MPI allows calls from several threads at once.
pub static IS_CONCURRENT: AtomicBool = AtomicBool::new(false);

pub type Checker = &'static dyn Component;

#[inline]
pub fn is_on() -> bool {
    static IS_ON: OnceLock<bool> = OnceLock::new();
    guard::probe(|| *IS_ON.get_or_init(|| guard::probe(select).is_some()))
}

pub fn select() -> Option<Checker> {
    let is_wanted = settings::get().memchecker.mpi_check != MpiCheck::Off;
    is_wanted.then(|| memchecker::select().ok()).flatten()
}
