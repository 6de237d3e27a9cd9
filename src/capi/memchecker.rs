//! Asking and telling the memory checker that the program runs under.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::slice;

use crate::memchecker::{self, Component, Error, Outcome, Region, State};
use crate::sys::guard;

/// Open MPI's codes. `None` is a call that was given up.
fn code(outcome: Option<Outcome>) -> c_int {
    match outcome {
        Some(Ok(())) => 0,
        Some(Err(Error::BadByte(_) | Error::Failed)) | None => -1,
        Some(Err(Error::BadParameter)) => -5,
        Some(Err(Error::NotSupported)) => -8,
        Some(Err(Error::NotFound)) => -13,
    }
}

#[inline]
fn selected() -> Option<&'static dyn Component> {
    guard::probe(|| memchecker::select().ok())
}

#[inline]
fn operate(work: impl FnOnce(&dyn Component) -> Outcome) -> c_int {
    selected().map_or(0, |component| {
        code(guard::call_openly(|| Some(work(component))))
    })
}

#[inline]
fn on_region(
    start: *const c_void,
    length: usize,
    work: impl FnOnce(&dyn Component, Region) -> Outcome,
) -> c_int {
    operate(|component| match start.addr().checked_add(length) {
        _ if length == 0 => Ok(()),
        Some(end) if length <= isize::MAX as usize => work(component, start.addr()..end),
        _ => Err(Error::BadParameter),
    })
}

fn require(pointers: &[*const c_void]) -> Outcome {
    match pointers.iter().any(|pointer| pointer.is_null()) {
        true => Err(Error::BadParameter),
        false => Ok(()),
    }
}

#[inline]
fn mark(start: *const c_void, length: usize, state: State) -> c_int {
    on_region(start, length, |component, region| {
        require(&[start])?;
        component.mark(region, state)
    })
}

/// Chooses the memory checker: Valgrind's Memcheck, else AddressSanitizer. Gives 0, or -13 if the
/// program runs under neither; the other Tau_memchecker functions then do nothing and give 0.
/// Otherwise they give 0 for success, -1 for a failed check, -5 for a bad argument and -8 for what
/// the checker cannot do. Any of them makes the choice, if it has not been made.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memchecker_select() -> c_int {
    code(guard::probe(|| Some(memchecker::select().map(drop))))
}

/// Gives 1 if a memory checker is selected, else 0.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memchecker_runindebugger() -> c_int {
    selected().is_some().into()
}

/// Checks that every byte may be accessed.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memchecker_isaddressable(start: *const c_void, length: usize) -> c_int {
    on_region(start, length, |component, region| {
        component.check_addressable(region)
    })
}

/// Checks that every byte may be accessed and has been given a value.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memchecker_isdefined(start: *const c_void, length: usize) -> c_int {
    on_region(start, length, |component, region| {
        component.check_defined(region)
    })
}

/// Makes any access to the bytes an error.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memchecker_mem_noaccess(start: *const c_void, length: usize) -> c_int {
    mark(start, length, State::NoAccess)
}

/// Declares the bytes addressable, and without a value.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memchecker_mem_undefined(start: *const c_void, length: usize) -> c_int {
    mark(start, length, State::Undefined)
}

/// Declares the bytes addressable, and to have a value.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memchecker_mem_defined(start: *const c_void, length: usize) -> c_int {
    mark(start, length, State::Defined)
}

/// Declares that those of the bytes that are addressable have a value.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memchecker_mem_defined_if_addressable(
    start: *const c_void,
    length: usize,
) -> c_int {
    mark(start, length, State::DefinedIfAddressable)
}

/// Gives the bytes a name for the checker's reports.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_memchecker_create_block(
    start: *const c_void,
    length: usize,
    description: *const c_char,
) -> c_int {
    on_region(start, length, |component, region| {
        require(&[start, description.cast()])?;
        // SAFETY: it is not null, so by the contract it is a string.
        component.create_block(region, unsafe { CStr::from_ptr(description) })
    })
}

/// Takes back the latest name given to bytes that begin at `start`. Gives -13 if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memchecker_discard_block(start: *const c_void) -> c_int {
    operate(|component| component.discard_block(start.addr()))
}

/// Has the checker report leaked memory now. Gives -1 if there is any.
#[unsafe(no_mangle)]
pub extern "C" fn Tau_memchecker_leakcheck() -> c_int {
    operate(|component| component.check_leaks())
}

/// Copies the bytes' validity to `vbits`, which is as long: a set bit stands for an undefined one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_memchecker_get_vbits(
    start: *const c_void,
    vbits: *mut c_char,
    length: usize,
) -> c_int {
    on_region(start, length, |component, region| {
        require(&[start, vbits.cast()])?;
        // SAFETY: it is not null, so by the contract it has room for `length` bytes.
        let bits = unsafe { slice::from_raw_parts_mut(vbits.cast(), length) };
        component.get_vbits(region.start, bits)
    })
}

/// Sets the bytes' validity from `vbits`, as Tau_memchecker_get_vbits gives it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_memchecker_set_vbits(
    start: *const c_void,
    vbits: *const c_char,
    length: usize,
) -> c_int {
    on_region(start, length, |component, region| {
        require(&[start, vbits.cast()])?;
        // SAFETY: it is not null, so by the contract it has `length` bytes.
        let bits = unsafe { slice::from_raw_parts(vbits.cast(), length) };
        component.set_vbits(region.start, bits)
    })
}
