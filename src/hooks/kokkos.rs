//! The Kokkos Tools interface: kernels become timers and regions become phases, named as in TAU.

use std::cell::RefCell;
use std::ffi::{c_char, c_int, c_void};
use std::io::Write;
use std::mem::ManuallyDrop;
use std::{env, ptr};

use smallvec::SmallVec;

use crate::capi::convert;
use crate::measure::names::Description;
use crate::measure::{Timer, probe};
use crate::sys::guard;
use crate::{settings, warn};

/// In the order of Kokkos's `DeviceType`.
const DEVICE_TYPES: [&str; 9] = [
    "Serial",
    "OpenMP",
    "Cuda",
    "HIP",
    "OpenMPTarget",
    "HPX",
    "Threads",
    "SYCL",
    "OpenACC",
];
/// `TAU_KOKKOS`.
const GROUP: u64 = 0x0008_0000;

thread_local! {
    /// With no destructor: Kokkos may end a region from a later one.
    static REGIONS: RefCell<ManuallyDrop<SmallVec<[Option<&'static Timer>; 4]>>> =
        const { RefCell::new(ManuallyDrop::new(SmallVec::new_const())) };
}

#[unsafe(no_mangle)]
pub extern "C" fn kokkosp_init_library(_order: c_int, _version: u64, _: u32, _: *mut c_void) {
    probe::with_session(|_| ());
}

/// Unless told otherwise, Kokkos waits for every device before and after each kernel, which
/// serialises a program that overlaps them. `fences` is the first field of its `ToolSettings`, and
/// the variable is the one that Kokkos's own tools read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kokkosp_request_tool_settings(_count: u32, fences: *mut bool) {
    let is_asked_for = || settings::boolean(&env::var("KOKKOS_TOOLS_GLOBALFENCES").ok()?);
    // SAFETY: Kokkos passes its settings.
    unsafe { convert::put(fences, || guard::call(is_asked_for).unwrap_or(false)) };
}

/// The profile is written at exit, with whatever follows Kokkos.
#[unsafe(no_mangle)]
pub extern "C" fn kokkosp_finalize_library() {}

/// `device` has the type in its top 8 bits, and the device's number in the next 7. The kernel's
/// id, which Kokkos hands back at its end, is the timer's handle.
unsafe fn begin_kernel(pattern: &str, label: *const c_char, device: u32, id: *mut u64) {
    // SAFETY: Kokkos passes a string.
    let label = unsafe { convert::bytes(label) }.unwrap_or_default();
    let kind = (DEVICE_TYPES.get(device as usize >> 24)).unwrap_or(&"Unknown");
    let timer = probe::with_session(|session| {
        let mut name = SmallVec::<[u8; 256]>::new();
        for part in [b"Kokkos::", pattern.as_bytes(), b" ", label] {
            name.extend_from_slice(part);
        }
        write!(name, " [type = {kind}, device = {}]", device >> 17 & 0x7f).ok()?;
        session.timer(&Description {
            mask: GROUP,
            groups: b"TAU_KOKKOS",
            ..Description::named(&name)
        })
    });
    let handle = timer.map_or(ptr::null(), ptr::from_ref);
    // SAFETY: Kokkos passes a place for the id.
    unsafe { convert::put(id, || handle.expose_provenance() as u64) };
    timer.inspect(|timer| probe::start(timer));
}

unsafe fn end_kernel(id: u64) {
    // SAFETY: the id came from `begin_kernel`.
    if let Some(timer) = unsafe { ptr::with_exposed_provenance::<Timer>(id as usize).as_ref() } {
        probe::stop(timer);
    }
}

macro_rules! kernel_hooks {
    ($($pattern:literal: $begin:ident, $end:ident;)*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $begin(label: *const c_char, device: u32, id: *mut u64) {
            // SAFETY: Kokkos keeps its interface.
            unsafe { begin_kernel($pattern, label, device, id) }
        }

        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $end(id: u64) {
            // SAFETY: Kokkos keeps its interface.
            unsafe { end_kernel(id) }
        }
    )*};
}

kernel_hooks! {
    "parallel_for": kokkosp_begin_parallel_for, kokkosp_end_parallel_for;
    "parallel_reduce": kokkosp_begin_parallel_reduce, kokkosp_end_parallel_reduce;
    "parallel_scan": kokkosp_begin_parallel_scan, kokkosp_end_parallel_scan;
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn kokkosp_push_profile_region(name: *const c_char) {
    // SAFETY: Kokkos passes a string.
    let name = unsafe { convert::bytes(name) }.unwrap_or_default();
    probe::with_session(|session| {
        let timer = session.timer(&Description::named(name));
        REGIONS.with_borrow_mut(|regions| regions.push(timer));
        timer.inspect(|timer| session.start_phase(timer));
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn kokkosp_pop_profile_region() {
    probe::with_session(
        |session| match REGIONS.with_borrow_mut(|regions| regions.pop()) {
            Some(timer) => _ = timer.inspect(|timer| session.stop(timer)),
            None => warn!("a Kokkos region was popped, but this thread has pushed none"),
        },
    );
}
