//! The calling thread's stack in words. Each frame reads `[function] [file:line] [module]`.

use std::ffi::{c_char, c_int};
use std::fmt::Write;

use libc::FILE;

use super::convert;
use crate::symbols::backtrace::{Backtrace, Start};
use crate::sys::stack::Stack;
use crate::sys::{guard, host};

const SUCCESS: c_int = 0;
const OUT_OF_RESOURCE: c_int = -2;
const BAD_PARAMETER: c_int = -5;

/// Reading debug information takes more stack than a signal handler is likely to have.
fn lines(backtrace: &Backtrace) -> Vec<String> {
    let described = || Stack::for_work()?.run(|| backtrace.described());
    let frames = described().unwrap_or_else(|| backtrace.located());
    frames.iter().map(ToString::to_string).collect()
}

/// Prints the calling thread's backtrace, innermost call first, one line a frame:
/// `#N [function] [file:line] [module]`. NULL stands for stderr. A signal handler may call it.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn Tau_backtrace_print(file: *mut FILE) {
    let mut backtrace = Backtrace::EMPTY;
    backtrace.walk(Start::Caller);
    guard::call(|| {
        let mut text = String::new();
        for (number, line) in (1..).zip(lines(&backtrace)) {
            _ = writeln!(text, "#{number} {line}");
        }
        // SAFETY: the interface's contract.
        unsafe { host::write_past_stream(file, text.as_bytes()) };
    });
}

/// Gives the same frames as `*count` strings in `*frames`. One `free(*frames)` releases them all.
/// Returns 0, -2 if there is no memory, or -5 for a null pointer. It calls `malloc`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn Tau_backtrace_buffer(
    frames: *mut *mut *mut c_char,
    count: *mut c_int,
) -> c_int {
    if frames.is_null() || count.is_null() {
        convert::report_null("the place for a backtrace");
        return BAD_PARAMETER;
    }
    let mut backtrace = Backtrace::EMPTY;
    backtrace.walk(Start::Caller);
    let made = guard::call(|| {
        let lines = lines(&backtrace);
        Some((in_one_block(&lines)?, lines.len() as c_int))
    });
    let (block, length) = made.unwrap_or((std::ptr::null_mut(), 0));
    // SAFETY: the interface's contract, and neither is null.
    unsafe { (*frames, *count) = (block, length) };
    made.map_or(OUT_OF_RESOURCE, |_| SUCCESS)
}

/// The pointers, a null one, and then the strings that they point to.
fn in_one_block(lines: &[String]) -> Option<*mut *mut c_char> {
    let table_bytes = (lines.len() + 1) * size_of::<*mut c_char>();
    let text_bytes: usize = lines.iter().map(|line| line.len() + 1).sum();
    // SAFETY: the block has room for the table and each line with its NUL, and starts as zeros.
    unsafe {
        let table = std::ptr::NonNull::new(libc::calloc(table_bytes + text_bytes, 1))?.as_ptr();
        let mut text = table.byte_add(table_bytes).cast::<c_char>();
        for (index, line) in lines.iter().enumerate() {
            text.copy_from_nonoverlapping(line.as_ptr().cast(), line.len());
            table.cast::<*mut c_char>().add(index).write(text);
            text = text.add(line.len() + 1);
        }
        Some(table.cast())
    }
}
