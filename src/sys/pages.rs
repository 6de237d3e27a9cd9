//! Memory from the system, and the one answer to its having no more.
//!
//! Whatever is measured `claim`s the room that it will take on its way to a file. That much address
//! space is kept in reserve, untouched, so it adds nothing to the resident size. When the reserve
//! cannot grow, nothing new is measured (`has_room`). When the system refuses pages, they come from
//! the reserve (`take`). If that is used up too, the heap gives up the call, and not the program.

use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use rustix::mm::{self, Advice, MapFlags, MremapFlags, ProtFlags};

use super::lock::{HEAP, OUTPUT};
use super::panics;
use super::rescue::{self, Role};

/// For a small profile, its metadata and its buffers.
const LEAST_RESERVE: usize = 8 << 20;
const GROWTH: usize = 2 << 20;
/// A multiple of the page size on any system.
const GRAIN: usize = 64 << 10;

/// One mapping, changed under `HEAP`.
static START: AtomicPtr<u8> = AtomicPtr::new(ptr::null_mut());
static LENGTH: AtomicUsize = AtomicUsize::new(0);
static CLAIMED: AtomicUsize = AtomicUsize::new(LEAST_RESERVE);

/// Zeroed pages, from the system only. Here and below these are bare system calls, since MPI
/// libraries put hooks that take locks into libc's functions.
pub fn map(bytes: usize) -> Option<NonNull<u8>> {
    let access = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: a new anonymous mapping touches no memory that is in use.
    let start = unsafe { mm::mmap_anonymous(ptr::null_mut(), bytes, access, MapFlags::PRIVATE) };
    NonNull::new(start.ok()?.cast())
}

/// Zeroed pages, from the system or else from the reserve.
pub fn take(bytes: usize) -> Option<NonNull<u8>> {
    map(bytes).or_else(|| {
        let _held = HEAP.hold();
        let wanted = bytes.checked_next_multiple_of(GRAIN)?;
        let left = LENGTH.fetch_update(Relaxed, Relaxed, |length| length.checked_sub(wanted));
        NonNull::new(START.load(Relaxed).wrapping_add(left.ok()? - wanted))
    })
}

/// # Safety
/// The pages came from this module, and are not used at their old place again if this succeeds.
pub unsafe fn resize(start: *mut u8, bytes: usize, new_bytes: usize) -> Option<NonNull<u8>> {
    // SAFETY: the caller vouches for the pages.
    let moved = unsafe { mm::mremap(start.cast(), bytes, new_bytes, MremapFlags::MAYMOVE) };
    NonNull::new(moved.ok()?.cast())
}

/// # Safety
/// The pages are mapped by us, and no longer in use.
pub unsafe fn give_back(start: *mut u8, bytes: usize) -> bool {
    // SAFETY: the caller vouches for the pages.
    unsafe { mm::munmap(start.cast(), bytes) }.is_ok()
}

/// Adds to what the reserve must hold before anything more is measured.
#[inline]
pub fn claim(bytes: usize) {
    CLAIMED.fetch_add(bytes, Relaxed);
}

/// A measure of how much there is to write.
pub fn claimed() -> usize {
    CLAIMED.load(Relaxed)
}

/// Whether something that lasts may be made.
#[inline]
pub fn has_room() -> bool {
    CLAIMED.load(Relaxed) <= LENGTH.load(Relaxed) || grow_reserve()
}

/// Gives up the call unless `has_room`.
pub fn require_room() {
    if !has_room() {
        panics::refuse("the process is out of memory");
    }
}

#[cold]
fn grow_reserve() -> bool {
    // The reserve is there to be spent by whoever writes.
    if OUTPUT.is_mine() || rescue::role() == Some(Role::Rescuer) {
        return true;
    }
    let _held = HEAP.hold();
    let wanted = CLAIMED.load(Relaxed).next_multiple_of(GROWTH);
    let grown = match LENGTH.load(Relaxed) {
        0 => map(wanted),
        length if length >= wanted => return true,
        // SAFETY: nothing uses the reserve, and the lock keeps others from taking of it.
        length => unsafe { resize(START.load(Relaxed), length, wanted) },
    };
    grown
        .inspect(|start| {
            START.store(start.as_ptr(), Relaxed);
            LENGTH.store(wanted, Relaxed);
        })
        .is_some()
}

/// A table that lasts, and takes memory only as far as it is used.
///
/// # Safety
/// All zeros is a valid `T`.
pub unsafe fn zeroed_table<T>(length: usize) -> Option<&'static [T]> {
    let (bytes, access) = (length * size_of::<T>(), ProtFlags::READ | ProtFlags::WRITE);
    let mut kind = MapFlags::PRIVATE;
    kind.set(MapFlags::NORESERVE, !cfg!(miri));
    // SAFETY: the mapping is new, aligned and never unmapped; the caller vouches for its contents.
    unsafe {
        let start = mm::mmap_anonymous(ptr::null_mut(), bytes, access, kind).ok()?;
        if !cfg!(miri) {
            _ = mm::madvise(start, bytes, Advice::LinuxNoHugepage);
        }
        Some(std::slice::from_raw_parts(start.cast(), length))
    }
}
