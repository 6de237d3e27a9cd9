//! Tracking memory and load.

use std::ffi::c_int;

use crate::sources::gauges::{self, HEADROOM, HEAP, LOAD, PEAK_RESIDENT, RESIDENT, SCHEDULING};
use crate::sys::{descriptors, guard};
use crate::{warn, warn_once};

/// Records "Heap Memory Used (KB)" periodically, from a thread of the library's, in thread 0's profile.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_memory() {
    guard::call(|| HEAP.record_periodically());
}

/// Records "Heap Memory Used (KB)" now.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_memory_here() {
    guard::call(|| HEAP.record_here());
}

/// Undoes Tau_disable_tracking_memory.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_tracking_memory() {
    guard::probe(|| HEAP.set_enabled(true));
}

/// Stops recording "Heap Memory Used (KB)", periodically and on the spot.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_tracking_memory() {
    guard::probe(|| HEAP.set_enabled(false));
}

/// Records "Memory Headroom Left (MB)" periodically, from a thread of the library's, in thread 0's profile.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_memory_headroom() {
    guard::call(|| HEADROOM.record_periodically());
}

/// Records "Memory Headroom Left (MB)" now.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_memory_headroom_here() {
    guard::call(|| HEADROOM.record_here());
}

/// Undoes Tau_disable_tracking_memory_headroom.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_tracking_memory_headroom() {
    guard::probe(|| HEADROOM.set_enabled(true));
}

/// Stops recording "Memory Headroom Left (MB)", periodically and on the spot.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_tracking_memory_headroom() {
    guard::probe(|| HEADROOM.set_enabled(false));
}

/// Records the resident size and its peak periodically, as Tau_track_memory does the heap.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_memory_rss_and_hwm() {
    guard::call(|| {
        RESIDENT.record_periodically();
        PEAK_RESIDENT.record_periodically();
    });
}

/// Records the resident size, its peak, the number of threads and the caller's context switches now.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_memory_rss_and_hwm_here() {
    let gauges = [&RESIDENT, &PEAK_RESIDENT].into_iter().chain(&SCHEDULING);
    guard::call(|| descriptors::together(|| gauges.for_each(|gauge| gauge.record_here())));
}

/// Records "System load", the average over a minute, periodically, as Tau_track_memory does the heap.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_load() {
    guard::call(|| LOAD.record_periodically());
}

/// Records "System load" now.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_load_here() {
    guard::call(|| LOAD.record_here());
}

/// Undoes Tau_disable_tracking_load.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_tracking_load() {
    guard::probe(|| LOAD.set_enabled(true));
}

/// Stops recording "System load", periodically and on the spot.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_tracking_load() {
    guard::probe(|| LOAD.set_enabled(false));
}

/// Sets the seconds between periodic samples.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_set_interrupt_interval(seconds: c_int) {
    guard::call(|| match seconds {
        1.. => gauges::set_interval(seconds as u64),
        _ => warn!("an interval of {seconds} seconds is ignored: it must be 1 or more"),
    });
}

fn report_no_muse() {
    warn_once!("MUSE events are unavailable: the kernel extension they came from no longer exists");
}

/// Says, once, that MUSE is unavailable.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_track_muse_events() {
    guard::probe(report_no_muse);
}

/// Says, once, that MUSE is unavailable.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_enable_tracking_muse_events() {
    guard::probe(report_no_muse);
}

/// Says, once, that MUSE is unavailable.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_disable_tracking_muse_events() {
    guard::probe(report_no_muse);
}
