//! A call, with what the runtime hears before and after it.

use core::ffi::{c_char, c_int, c_uint};

use tau_preload_table::io::{Call, Function, NO_FILE, Table};

use crate::RUNTIME;

#[inline(always)]
fn begin(function: &Function, descriptor: c_int) -> Option<(&'static Table, Call)> {
    let runtime = RUNTIME.get()?;
    Some((runtime, (runtime.begin)(function, descriptor))).filter(|begun| begun.1.file != 0)
}

/// `bytes` tells from the result how many were moved, or gives -1.
#[inline(always)]
pub fn counted<R: Copy>(
    function: &Function,
    descriptor: c_int,
    real: impl FnOnce() -> R,
    bytes: impl FnOnce(R) -> isize,
) -> R {
    let Some((runtime, call)) = begin(function, descriptor) else {
        return real();
    };
    let result = real();
    // SAFETY: the call comes from `begin`.
    unsafe { (runtime.end)(function, call, bytes(result)) };
    result
}

#[inline(always)]
pub fn transfer(function: &Function, descriptor: c_int, real: impl FnOnce() -> isize) -> isize {
    counted(function, descriptor, real, |bytes| bytes)
}

#[inline(always)]
pub fn other<R: Copy>(function: &Function, descriptor: c_int, real: impl FnOnce() -> R) -> R {
    counted(function, descriptor, real, |_| -1)
}

pub fn copy(function: &Function, from: c_int, to: c_int, real: impl FnOnce() -> isize) -> isize {
    let begun = begin(function, to);
    let bytes = real();
    // SAFETY: the call comes from `begin`.
    begun.inspect(|&(runtime, call)| unsafe { (runtime.end_copy)(function, call, from, bytes) });
    bytes
}

/// # Safety
/// The path is null, or a string if the call succeeds.
#[inline(always)]
pub unsafe fn opening<R: Copy>(
    function: &Function,
    (folder, path): (c_int, *const c_char),
    real: impl FnOnce() -> R,
    descriptor_of: impl FnOnce(R) -> c_int,
) -> R {
    let Some(runtime) = RUNTIME.get() else {
        return real();
    };
    let call = (runtime.begin)(function, NO_FILE);
    let result = real();
    // SAFETY: the caller vouches for the path. Even a call that is not measured names its file.
    unsafe { (runtime.end_open)(function, call, folder, path, descriptor_of(result)) };
    result
}

pub fn closing<R: Copy>(function: &Function, descriptor: c_int, real: impl FnOnce() -> R) -> R {
    other(function, descriptor, || {
        forget(descriptor);
        real()
    })
}

pub fn forget(descriptor: c_int) {
    if let Ok(number) = descriptor.try_into() {
        forget_all(number, number);
    }
}

pub fn forget_all(first: c_uint, last: c_uint) {
    RUNTIME
        .get()
        .inspect(|runtime| (runtime.closing)(first, last));
}

/// Returns the new descriptor, or the failure.
pub fn duplicated(old: c_int, new: c_int) -> c_int {
    (RUNTIME.get().filter(|_| new >= 0)).inspect(|runtime| (runtime.duplicated)(old, new));
    new
}
