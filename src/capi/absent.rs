//! What TAU measures and this library does not. A program that asks for it builds and runs, and is
//! told once.

use std::ffi::c_int;

use crate::{guard, warn_once};

fn power() {
    guard::probe(|| {
        warn_once!("power tracking is not offered by this library; going on without it")
    });
}

fn mpi_t() {
    guard::probe(|| {
        warn_once!("MPI_T tracking is not offered by this library; going on without it")
    });
}

/// Says, once, that power tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_power() {
    power();
}

/// Says, once, that power tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_power_here() {
    power();
}

/// Says, once, that power tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_tracking_power() {
    power();
}

/// Says, once, that power tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_tracking_power() {
    power();
}

/// Says, once, that MPI_T tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_mpi_t() {
    mpi_t();
}

/// Says, once, that MPI_T tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_mpi_t_here() {
    mpi_t();
}

/// Says, once, that MPI_T tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_tracking_mpi_t() {
    mpi_t();
}

/// Says, once, that MPI_T tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_tracking_mpi_t() {
    mpi_t();
}

/// Says, once, that the memory debugger is not offered, unless it is being switched off.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memdbg_protect(on: c_int) {
    if on != 0 {
        guard::probe(|| {
            warn_once!("the memory debugger is not offered by this library; going on without it")
        });
    }
}
