//! stdio without formats. Its bytes are counted as the program hands them over: glibc's own calls
//! of `read` and `write` do not come to this library.

use core::ffi::{c_char, c_int, c_long};
use core::mem;
use core::ptr;

use libc::{AT_FDCWD, EOF, strlen};
use tau_preload_table::io::{Function, NO_FILE};

use crate::buffers::{self, Stream, descriptor_of, inline_reads, inline_writes, let_go, on_stream};
use crate::measured::{closing, forget, opening, other};

type Text = *const c_char;

unsafe extern "C" {
    pub static mut stdin: Stream;
    pub static mut stdout: Stream;
}

unsafe fn open_stream(function: &Function, path: Text, real: impl FnOnce() -> Stream) -> Stream {
    // SAFETY: the path is the call's, and the result null or open.
    unsafe {
        let stream = opening(function, (AT_FDCWD, path), real, |new| descriptor_of(new));
        buffers::forget(descriptor_of(stream));
        stream
    }
}

unsafe fn moving_nothing<R: Copy>(
    function: &Function,
    stream: Stream,
    real: impl FnOnce() -> R,
) -> R {
    // SAFETY: the stream is the call's.
    unsafe { on_stream(function, stream, real, |_| -1) }
}

#[inline(always)]
unsafe fn of_items(
    function: &Function,
    stream: Stream,
    size: usize,
    real: impl FnOnce() -> usize,
) -> usize {
    // SAFETY: the stream is the call's.
    unsafe {
        on_stream(function, stream, real, |items| {
            items.wrapping_mul(size) as isize
        })
    }
}

/// For a call that moves so many bytes unless it gives `EOF`.
#[inline(always)]
unsafe fn whole(
    function: &Function,
    stream: Stream,
    bytes: impl FnOnce() -> usize,
    real: impl FnOnce() -> c_int,
) -> c_int {
    let moved = |result| if result == EOF { -1 } else { bytes() as isize };
    // SAFETY: the stream is the call's.
    unsafe { on_stream(function, stream, real, moved) }
}

unsafe fn line(stream: Stream, real: impl FnOnce() -> Text) -> Text {
    // SAFETY: the stream is the call's, and the result null or a string.
    unsafe {
        let length = |line: Text| {
            if line.is_null() {
                -1
            } else {
                strlen(line) as isize
            }
        };
        on_stream(timer!(Read "fgets"), stream, real, length)
    }
}

/// It asks for bytes, as glibc does within, so that those of a last, partial item count too.
#[inline(always)]
unsafe fn read_items(
    stream: Stream,
    size: usize,
    count: usize,
    read: impl Fn(usize, usize) -> usize,
) -> usize {
    let Some(wanted) = size.checked_mul(count).filter(|&bytes| bytes > 0) else {
        return read(size, count);
    };
    // SAFETY: the stream is the call's.
    match unsafe { of_items(timer!(Read "fread"), stream, 1, || read(1, wanted)) } {
        bytes if bytes == wanted => count,
        bytes => bytes / size,
    }
}

stand_ins! {
    fopen: (path: Text, mode: Text) -> Stream = |real| open_stream(timer!(Other "fopen"), path, real);
    fopen64: (path: Text, mode: Text) -> Stream
        = |real| open_stream(timer!(Other "fopen64"), path, real);
    tmpfile | tmpfile64: () -> Stream
        = |real| open_stream(timer!(Other "tmpfile"), ptr::null(), real);
    freopen | freopen64: (path: Text, mode: Text, stream: Stream) -> Stream = |real| {
        if path.is_null() {
            return other(timer!(Other "freopen"), let_go(stream), real);
        }
        forget(let_go(stream));
        open_stream(timer!(Other "freopen"), path, real)
    };
    fdopen: (file: c_int, mode: Text) -> Stream = |real| other(timer!(Other "fdopen"), file, real);
    fclose: (stream: Stream) -> c_int
        = |real| closing(timer!(Other "fclose"), let_go(stream), real);
    pclose: (stream: Stream) -> c_int
        = |real| closing(timer!(Other "pclose"), let_go(stream), real);
    fflush | fflush_unlocked: (stream: Stream) -> c_int = |real| {
        if !stream.is_null() {
            return moving_nothing(timer!(Other "fflush"), stream, real);
        }
        buffers::settle_all();
        other(timer!(Other "fflush"), NO_FILE, real)
    };
    fseek | fseeko | fseeko64: (stream: Stream, offset: c_long, whence: c_int) -> c_int
        = |real| moving_nothing(timer!(Other "fseek"), stream, real);
    fsetpos | fsetpos64: (stream: Stream, position: *const u8) -> c_int
        = |real| moving_nothing(timer!(Other "fseek"), stream, real);
    rewind: (stream: Stream) -> () = |real| moving_nothing(timer!(Other "rewind"), stream, real);

    fread | fread_unlocked: (to: *mut u8, size: usize, count: usize, stream: Stream) -> usize
        = |_real| read_items(stream, size, count, |size, count| {
            mem::transmute::<usize, Real>(NEXT.get())(to, size, count, stream)
        });
    __fread_chk | __fread_unlocked_chk: (
        to: *mut u8, room: usize, size: usize, count: usize, stream: Stream
    ) -> usize = |_real| read_items(stream, size, count, |size, count| {
        mem::transmute::<usize, Real>(NEXT.get())(to, room, size, count, stream)
    });
    fgets | fgets_unlocked: (to: *mut u8, most: c_int, stream: Stream) -> Text
        = |real| line(stream, real);
    __fgets_chk | __fgets_unlocked_chk: (to: *mut u8, room: usize, most: c_int, stream: Stream) -> Text
        = |real| line(stream, real);
    tau_getline: (line: *mut Text, room: *mut usize, stream: Stream) -> isize
        = |real| on_stream(timer!(Read "getline"), stream, real, |bytes| bytes);
    tau_getdelim | __getdelim: (line: *mut Text, room: *mut usize, end: c_int, stream: Stream) -> isize
        = |real| on_stream(timer!(Read "getline"), stream, real, |bytes| bytes);
    fgetc | getc | _IO_getc | fgetc_unlocked | getc_unlocked: (stream: Stream) -> c_int
        = |real| whole(timer!(Read "fgetc"), stream, || 1, real);
    getchar | getchar_unlocked: () -> c_int = |real| whole(timer!(Read "fgetc"), stdin, || 1, real);
    ungetc: (byte: c_int, stream: Stream) -> c_int
        = |real| whole(timer!(Unread "ungetc"), stream, || 1, real);

    fwrite | fwrite_unlocked: (from: *const u8, size: usize, count: usize, stream: Stream) -> usize
        = |real| of_items(timer!(Write "fwrite"), stream, size, real);
    fputs | fputs_unlocked: (text: Text, stream: Stream) -> c_int
        = |real| whole(timer!(Write "fputs"), stream, || strlen(text), real);
    puts: (text: Text) -> c_int = |real| whole(timer!(Write "puts"), stdout, || strlen(text) + 1, real);
    fputc | putc | _IO_putc | fputc_unlocked | putc_unlocked: (byte: c_int, stream: Stream) -> c_int
        = |real| whole(timer!(Write "fputc"), stream, || 1, real);
    putchar | putchar_unlocked: (byte: c_int) -> c_int
        = |real| whole(timer!(Write "fputc"), stdout, || 1, real);

    __uflow: (stream: Stream) -> c_int = |real| whole(inline_reads(), stream, || 1, real);
    __overflow: (stream: Stream, byte: c_int) -> c_int
        = |real| whole(inline_writes(), stream, || (byte != EOF).into(), real);
}

tau_preload_common::only_as_glibcs!("getline, getdelim");
