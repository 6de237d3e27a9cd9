//! A stream's buffer. The inline forms of `getc_unlocked` and `putc_unlocked` use it without a
//! call, so their bytes are told by how far its pointers have moved since the last call.

use core::ffi::c_int;
use core::ptr;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicUsize};

use tau_preload_table::io::Function;

use crate::measured::{counted, transfer};

/// The start of glibc's `FILE`, which those inline forms make part of its interface.
#[repr(C)]
pub struct Buffer {
    flags: c_int,
    pub read_at: usize,
    pub read_end: usize,
    pub read_base: usize,
    write_base: usize,
    write_at: usize,
    others: [usize; 8],
    descriptor: c_int,
}

pub type Stream = *mut Buffer;

/// Where the last call left a stream.
struct Marks {
    stream: AtomicPtr<Buffer>,
    /// The one thread that has used it, or `SHARED`: another's call could pass for inline bytes.
    thread: AtomicUsize,
    read_at: AtomicUsize,
    write_at: AtomicUsize,
}

const SHARED: usize = 1;

/// By descriptor.
static MARKS: [Marks; 1024] = [const {
    Marks {
        stream: AtomicPtr::new(ptr::null_mut()),
        thread: AtomicUsize::new(0),
        read_at: AtomicUsize::new(0),
        write_at: AtomicUsize::new(0),
    }
}; 1024];

pub fn inline_reads() -> &'static Function {
    timer!(Read "getc_unlocked")
}

pub fn inline_writes() -> &'static Function {
    timer!(Write "putc_unlocked")
}

fn this_thread() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// As `fileno`, which would set `errno` for a stream into memory.
///
/// # Safety
/// The stream is null or open.
#[inline(always)]
pub unsafe fn descriptor_of(stream: Stream) -> c_int {
    const IS_FILE: c_int = 0x2000;
    // SAFETY: the caller vouches for it.
    unsafe {
        match stream.is_null() || (*stream).flags & IS_FILE == 0 {
            true => -1,
            false => (*stream).descriptor,
        }
    }
}

/// A call on a stream. `bytes` tells from the result how many were moved, or gives -1.
///
/// # Safety
/// The stream is null or open, and stays so.
#[inline(always)]
pub unsafe fn on_stream<R: Copy>(
    function: &Function,
    stream: Stream,
    real: impl FnOnce() -> R,
    bytes: impl FnOnce(R) -> isize,
) -> R {
    // SAFETY: the caller vouches for it.
    unsafe {
        let descriptor = descriptor_of(stream);
        let marks = settle(stream, descriptor);
        let result = counted(function, descriptor, real, bytes);
        marks.inspect(|marks| marks.set(stream));
        result
    }
}

/// Before the stream is closed. Returns its descriptor.
///
/// # Safety
/// The stream is null or open.
pub unsafe fn let_go(stream: Stream) -> c_int {
    // SAFETY: the caller vouches for it.
    let descriptor = unsafe { descriptor_of(stream) };
    // SAFETY: as above.
    unsafe { settle(stream, descriptor) };
    forget(descriptor);
    descriptor
}

/// For a descriptor whose stream is gone, or new.
pub fn forget(descriptor: c_int) {
    if let Some(marks) = MARKS.get(descriptor as usize) {
        marks.stream.store(ptr::null_mut(), Relaxed);
        marks.thread.store(0, Relaxed);
    }
}

/// For the streams that are still open at the end, or are all flushed at once. Only the standard
/// ones are sure to be there: libc may have freed another.
pub extern "C" fn settle_all() {
    // SAFETY: they are null or valid, even when closed.
    unsafe {
        for stream in [crate::streams::stdin, crate::streams::stdout] {
            let descriptor = descriptor_of(stream);
            settle(stream, descriptor).inspect(|marks| marks.set(stream));
        }
    }
}

/// Reports the inline bytes since the last call. Returns the marks, unless the stream is shared.
#[inline(always)]
unsafe fn settle(stream: Stream, descriptor: c_int) -> Option<&'static Marks> {
    let marks = MARKS.get(descriptor as usize)?;
    // SAFETY: the caller gives an open stream. Its pointers are read before `thread`, which another
    // thread changes before it moves them.
    let (read_at, write_at) = unsafe {
        let read = |place: *mut usize| AtomicUsize::from_ptr(place).load(SeqCst);
        (
            read(&raw mut (*stream).read_at),
            read(&raw mut (*stream).write_at),
        )
    };
    if marks.thread.load(SeqCst) != this_thread() {
        return marks.claim().then_some(marks);
    }
    if (marks.read_at.load(Relaxed), marks.write_at.load(Relaxed)) != (read_at, write_at)
        && marks.stream.load(Relaxed) == stream
    {
        // SAFETY: as above.
        unsafe { marks.report(stream, descriptor) };
    }
    Some(marks)
}

impl Marks {
    /// Whether this thread is the first.
    fn claim(&self) -> bool {
        if self.thread.load(Relaxed) == SHARED {
            return false;
        }
        let is_first = (self
            .thread
            .compare_exchange(0, this_thread(), SeqCst, SeqCst))
        .is_ok();
        if !is_first {
            self.thread.store(SHARED, SeqCst);
        }
        is_first
    }

    #[inline(always)]
    unsafe fn set(&self, stream: Stream) {
        self.stream.store(stream, Relaxed);
        // SAFETY: the caller gives an open stream.
        unsafe {
            self.read_at.store((*stream).read_at, Relaxed);
            self.write_at.store((*stream).write_at, Relaxed);
        }
    }

    #[cold]
    unsafe fn report(&self, stream: Stream, descriptor: c_int) {
        // SAFETY: the caller gives an open stream.
        let now = unsafe { stream.read() };
        for (function, mark, base, at) in [
            (inline_reads(), &self.read_at, now.read_base, now.read_at),
            (
                inline_writes(),
                &self.write_at,
                now.write_base,
                now.write_at,
            ),
        ] {
            let before = mark.swap(at, Relaxed);
            if (base..at).contains(&before) && self.thread.load(SeqCst) != SHARED {
                transfer(function, descriptor, || (at - before) as isize);
            }
        }
    }
}
