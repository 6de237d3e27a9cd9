//! Fortran's handles and strings.

use std::borrow::Cow;
use std::ffi::{CString, c_char, c_int, c_void};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::{ptr, slice};

use crate::capi::convert::{self, Handled};
use crate::sys::guard;

/// A string's hidden length. Some compilers pass 64 bits, in the same register.
pub type Length = c_int;

/// `integer handle(2)`, which holds a pointer. It is aligned to four bytes only, so the halves are
/// stored apart: the low one last, since it tells racing threads that the handle is filled in.
#[repr(C)]
pub struct Handle {
    low: AtomicU32,
    high: AtomicU32,
}

impl Handle {
    #[inline(always)]
    pub fn get(&self) -> *mut c_void {
        let low = self.low.load(Acquire) as usize;
        ptr::with_exposed_provenance_mut(low | (self.high.load(Relaxed) as usize) << 32)
    }

    pub fn fill<T: Handled>(&self, make: impl FnOnce() -> Option<&'static T>) {
        if let Some(made) = guard::probe(make) {
            let address = made.handle().expose_provenance();
            self.high.store((address >> 32) as u32, Relaxed);
            self.low.store(address as u32, Release);
        }
    }

    /// Threads that race to fill it all store the same pointer.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.low.load(Acquire) == 0
    }
}

/// The bytes as they were passed.
///
/// # Safety
/// The pointer is null, or to `length` bytes that outlive the result.
#[inline(always)]
pub unsafe fn padded<'a>(text: *const u8, length: Length) -> Option<&'a [u8]> {
    if text.is_null() {
        convert::report_null("a name");
        return None;
    }
    // SAFETY: the caller vouches for it.
    Some(unsafe { slice::from_raw_parts(text, length.max(0) as usize) })
}

/// The string, tidied. Nothing past a NUL is read: a C file that lacks its `#include` ends up
/// calling the upper-case names, with no length at all.
///
/// # Safety
/// As for `padded`.
pub unsafe fn text<'a>(text: *const u8, length: Length) -> Option<Cow<'a, [u8]>> {
    // SAFETY: the caller vouches for it, and `strnlen` stops at the length.
    unsafe {
        let end =
            (!text.is_null()).then(|| libc::strnlen(text.cast(), length.cast_unsigned() as usize));
        padded(text, end.unwrap_or(0) as Length).map(tidy)
    }
}

/// Without the blanks around it, or the `&` and indentation that a continued line leaves inside a
/// literal.
fn tidy(padded: &[u8]) -> Cow<'_, [u8]> {
    let mut text = padded;
    while let Some(shorter) = text.strip_suffix(b"        ") {
        text = shorter;
    }
    let text = text.trim_ascii();
    if !text.contains(&b'&') {
        return text.into();
    }
    let lines = text.split(|&byte| byte == b'&');
    let joined: Vec<u8> = lines.flat_map(<[u8]>::trim_ascii_start).copied().collect();
    joined.trim_ascii_end().to_vec().into()
}

/// Calls a function of the C interface with the tidied string.
///
/// # Safety
/// As for `padded`.
pub unsafe fn as_c_string<R>(
    text: *const u8,
    length: Length,
    call: impl FnOnce(*const c_char) -> R,
) {
    guard::probe(|| {
        // SAFETY: the caller vouches for it.
        let text = CString::new(unsafe { self::text(text, length) }?).ok()?;
        Some(call(text.as_ptr()))
    });
}

#[cfg(test)]
mod tests {
    use super::tidy;

    #[test]
    fn a_name_loses_its_padding_and_continuation_marks() {
        let cases = [
            ("  solve x                   ", "solve x"),
            (
                "assemble [{a.f90} &\n     &{3,1}]  ",
                "assemble [{a.f90} {3,1}]",
            ),
            ("größe &  ", "größe"),
            ("                ", ""),
        ];
        for (given, expected) in cases {
            assert_eq!(&*tidy(given.as_bytes()), expected.as_bytes());
        }
    }
}
