//! What TAU does and this library does not. A program that asks for it builds and runs, and is told
//! once.

use std::collections::BTreeSet;
use std::ffi::{c_char, c_int};

use super::convert;
use crate::sys::lock::Shared;
use crate::sys::{guard, message};

pub fn report(feature: &[u8]) {
    static REPORTED: Shared<BTreeSet<Vec<u8>>> = Shared::new(BTreeSet::new());
    guard::call(|| {
        if REPORTED.with(|known| !known.contains(feature) && known.insert(feature.into())) {
            let feature = String::from_utf8_lossy(feature);
            message::say(format_args!(
                "this library does not offer {feature}; going on without it"
            ));
        }
    });
}

/// Says, once for each, that a feature is not offered. Returns 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_not_offered(feature: *const c_char) -> c_int {
    // SAFETY: the interface's contract.
    unsafe { convert::required(feature, "a feature's name") }.inspect(|feature| report(feature));
    0
}

/// Says, once, that power tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_power() {
    report(b"power tracking");
}

/// Says, once, that power tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_power_here() {
    report(b"power tracking");
}

/// Says, once, that power tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_tracking_power() {
    report(b"power tracking");
}

/// Says, once, that power tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_tracking_power() {
    report(b"power tracking");
}

/// Says, once, that MPI_T tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_mpi_t() {
    report(b"MPI_T tracking");
}

/// Says, once, that MPI_T tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_mpi_t_here() {
    report(b"MPI_T tracking");
}

/// Says, once, that MPI_T tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_tracking_mpi_t() {
    report(b"MPI_T tracking");
}

/// Says, once, that MPI_T tracking is not offered.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_tracking_mpi_t() {
    report(b"MPI_T tracking");
}

/// Says, once, that the memory debugger is not offered, unless it is being switched off.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memdbg_protect(on: c_int) {
    if on != 0 {
        report(b"the memory debugger");
    }
}
