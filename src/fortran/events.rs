//! Events, message sizes and memory.

use std::ffi::{c_int, c_void};

use super::arguments::{Handle, Length, as_c_string, text};
use super::subroutines;
use crate::capi::{absent, allocations, events, memory, messages};
use crate::measure::names::event;

subroutines! {
    tau_register_event TAU_REGISTER_EVENT | tau_register_context_event TAU_REGISTER_CONTEXT_EVENT:
    (handle: &Handle, name: *const u8, length: Length) {
        if handle.is_empty() {
            // SAFETY: the interface's contract.
            handle.fill(|| Some(event::register(&unsafe { text(name, length) }?)));
        }
    }

    tau_event TAU_EVENT: (handle: &Handle, value: *const f64) {
        // SAFETY: the interface's contract. A value in a common block may be misaligned.
        unsafe { events::Tau_userevent(handle.get(), value.read_unaligned()) }
    }

    tau_context_event TAU_CONTEXT_EVENT: (handle: &Handle, value: *const f64) {
        // SAFETY: as above.
        unsafe { events::Tau_context_userevent(handle.get(), value.read_unaligned()) }
    }

    tau_trace_sendmsg TAU_TRACE_SENDMSG | tau_trace_sendmessage TAU_TRACE_SENDMESSAGE:
    (tag: &c_int, destination: &c_int, bytes: &c_int) {
        messages::Tau_trace_sendmsg(*tag, *destination, *bytes)
    }

    tau_trace_recvmsg TAU_TRACE_RECVMSG | tau_trace_recvmessage TAU_TRACE_RECVMESSAGE:
    (tag: &c_int, source: &c_int, bytes: &c_int) {
        messages::Tau_trace_recvmsg(*tag, *source, *bytes)
    }

    tau_alloc TAU_ALLOC:
    (block: *const c_void, line: &c_int, bytes: &u32, name: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe {
            as_c_string(name, length, |name| {
                allocations::Tau_track_memory_allocation(block, *bytes as usize, name, *line)
            })
        }
    }

    tau_dealloc TAU_DEALLOC: (block: *const c_void, line: &c_int, name: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe {
            as_c_string(name, length, |name| {
                allocations::Tau_track_memory_deallocation(block, name, *line)
            })
        }
    }

    tau_set_interrupt_interval TAU_SET_INTERRUPT_INTERVAL: (seconds: &c_int) {
        memory::Tau_set_interrupt_interval(*seconds)
    }

    tau_memdbg_protect_above TAU_MEMDBG_PROTECT_ABOVE
    | tau_memdbg_protect_below TAU_MEMDBG_PROTECT_BELOW
    | tau_memdbg_protect_free TAU_MEMDBG_PROTECT_FREE:
    (on: &c_int) {
        absent::Tau_memdbg_protect(*on)
    }

    tau_track_memory TAU_TRACK_MEMORY: () { memory::Tau_track_memory() }
    tau_track_memory_here TAU_TRACK_MEMORY_HERE: () { memory::Tau_track_memory_here() }
    tau_enable_tracking_memory TAU_ENABLE_TRACKING_MEMORY: () {
        memory::Tau_enable_tracking_memory()
    }
    tau_disable_tracking_memory TAU_DISABLE_TRACKING_MEMORY: () {
        memory::Tau_disable_tracking_memory()
    }
    tau_track_memory_headroom TAU_TRACK_MEMORY_HEADROOM: () { memory::Tau_track_memory_headroom() }
    tau_track_memory_headroom_here TAU_TRACK_MEMORY_HEADROOM_HERE: () {
        memory::Tau_track_memory_headroom_here()
    }
    tau_enable_tracking_memory_headroom TAU_ENABLE_TRACKING_MEMORY_HEADROOM: () {
        memory::Tau_enable_tracking_memory_headroom()
    }
    tau_disable_tracking_memory_headroom TAU_DISABLE_TRACKING_MEMORY_HEADROOM: () {
        memory::Tau_disable_tracking_memory_headroom()
    }
    tau_track_load TAU_TRACK_LOAD: () { memory::Tau_track_load() }
    tau_track_load_here TAU_TRACK_LOAD_HERE: () { memory::Tau_track_load_here() }
    tau_enable_tracking_load TAU_ENABLE_TRACKING_LOAD: () { memory::Tau_enable_tracking_load() }
    tau_disable_tracking_load TAU_DISABLE_TRACKING_LOAD: () { memory::Tau_disable_tracking_load() }
    tau_track_muse_events TAU_TRACK_MUSE_EVENTS: () { memory::Tau_track_muse_events() }
    tau_enable_tracking_muse_events TAU_ENABLE_TRACKING_MUSE_EVENTS: () {
        memory::Tau_enable_tracking_muse_events()
    }
    tau_disable_tracking_muse_events TAU_DISABLE_TRACKING_MUSE_EVENTS: () {
        memory::Tau_disable_tracking_muse_events()
    }
    tau_track_power TAU_TRACK_POWER: () { absent::Tau_track_power() }
    tau_track_power_here TAU_TRACK_POWER_HERE: () { absent::Tau_track_power_here() }
    tau_enable_tracking_power TAU_ENABLE_TRACKING_POWER: () { absent::Tau_enable_tracking_power() }
    tau_disable_tracking_power TAU_DISABLE_TRACKING_POWER: () {
        absent::Tau_disable_tracking_power()
    }
    tau_track_mpi_t TAU_TRACK_MPI_T: () { absent::Tau_track_mpi_t() }
    tau_track_mpi_t_here TAU_TRACK_MPI_T_HERE: () { absent::Tau_track_mpi_t_here() }
    tau_enable_tracking_mpi_t TAU_ENABLE_TRACKING_MPI_T: () { absent::Tau_enable_tracking_mpi_t() }
    tau_disable_tracking_mpi_t TAU_DISABLE_TRACKING_MPI_T: () {
        absent::Tau_disable_tracking_mpi_t()
    }
    tau_track_memory_footprint TAU_TRACK_MEMORY_FOOTPRINT: () {
        memory::Tau_track_memory_rss_and_hwm()
    }
    tau_track_memory_footprint_here TAU_TRACK_MEMORY_FOOTPRINT_HERE: () {
        memory::Tau_track_memory_rss_and_hwm_here()
    }
}
