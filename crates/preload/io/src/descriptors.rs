//! The POSIX calls that open, copy, position and close descriptors.
//!
//! The optional argument of a variadic one comes in a register, as any other does, and is always
//! passed on.

use core::ffi::{c_char, c_int, c_uint};
use core::ptr;

use libc::{AT_FDCWD, DIR, mode_t, off_t};
use tau_preload_table::io::Function;

use crate::measured::{closing, duplicated, forget, forget_all, opening, other};

type Path = *const c_char;

unsafe fn open_at(
    function: &Function,
    (folder, path): (c_int, Path),
    flags: c_int,
    real: impl FnOnce() -> c_int,
) -> c_int {
    // The path of a file without a name is its folder's.
    let is_named = flags & libc::O_TMPFILE != libc::O_TMPFILE;
    let path = if is_named { path } else { ptr::null() };
    // SAFETY: the path is the call's.
    unsafe { opening(function, (folder, path), real, |descriptor| descriptor) }
}

stand_ins! {
    open: (path: Path, flags: c_int, mode: mode_t) -> c_int
        = |real| open_at(timer!(Other "open"), (AT_FDCWD, path), flags, real);
    open64: (path: Path, flags: c_int, mode: mode_t) -> c_int
        = |real| open_at(timer!(Other "open64"), (AT_FDCWD, path), flags, real);
    __open_2: (path: Path, flags: c_int) -> c_int
        = |real| open_at(timer!(Other "open"), (AT_FDCWD, path), flags, real);
    __open64_2: (path: Path, flags: c_int) -> c_int
        = |real| open_at(timer!(Other "open64"), (AT_FDCWD, path), flags, real);
    openat | openat64: (folder: c_int, path: Path, flags: c_int, mode: mode_t) -> c_int
        = |real| open_at(timer!(Other "openat"), (folder, path), flags, real);
    __openat_2 | __openat64_2: (folder: c_int, path: Path, flags: c_int) -> c_int
        = |real| open_at(timer!(Other "openat"), (folder, path), flags, real);
    tau_creat: (path: Path, mode: mode_t) -> c_int
        = |real| open_at(timer!(Other "creat"), (AT_FDCWD, path), 0, real);
    creat64: (path: Path, mode: mode_t) -> c_int
        = |real| open_at(timer!(Other "creat64"), (AT_FDCWD, path), 0, real);
    mkstemp | mkstemp64: (path: *mut c_char) -> c_int
        = |real| open_at(timer!(Other "mkstemp"), (AT_FDCWD, path), 0, real);
    mkostemp | mkostemp64 | mkstemps | mkstemps64: (path: *mut c_char, a: c_int) -> c_int
        = |real| open_at(timer!(Other "mkstemp"), (AT_FDCWD, path), 0, real);
    mkostemps | mkostemps64: (path: *mut c_char, a: c_int, b: c_int) -> c_int
        = |real| open_at(timer!(Other "mkstemp"), (AT_FDCWD, path), 0, real);

    close: (file: c_int) -> c_int = |real| closing(timer!(Other "close"), file, real);
    tau_close_range: (first: c_uint, last: c_uint, flags: c_uint) -> c_int = |real| {
        if flags & libc::CLOSE_RANGE_CLOEXEC == 0 {
            forget_all(first, last);
        }
        real()
    };
    tau_closefrom: (first: c_int) -> () = |real| {
        forget_all(first.max(0) as c_uint, c_uint::MAX);
        real()
    };
    closedir: (folder: *mut DIR) -> c_int = |real| {
        if !folder.is_null() {
            forget(libc::dirfd(folder));
        }
        real()
    };

    tau_dup: (old: c_int) -> c_int = |real| duplicated(old, real());
    dup2: (old: c_int, new: c_int) -> c_int = |real| duplicated(old, real());
    dup3: (old: c_int, new: c_int, flags: c_int) -> c_int = |real| duplicated(old, real());
    fcntl | fcntl64: (file: c_int, command: c_int, argument: usize) -> c_int = |real| match command {
        libc::F_DUPFD | libc::F_DUPFD_CLOEXEC => duplicated(file, real()),
        libc::F_SETLKW | libc::F_OFD_SETLKW => other(timer!(Other "fcntl"), file, real),
        _ => real(),
    };

    lseek: (file: c_int, offset: off_t, whence: c_int) -> off_t
        = |real| other(timer!(Other "lseek"), file, real);
    lseek64: (file: c_int, offset: off_t, whence: c_int) -> off_t
        = |real| other(timer!(Other "lseek64"), file, real);
    fsync: (file: c_int) -> c_int = |real| other(timer!(Other "fsync"), file, real);
    fdatasync: (file: c_int) -> c_int = |real| other(timer!(Other "fdatasync"), file, real);
    ftruncate | ftruncate64: (file: c_int, length: off_t) -> c_int
        = |real| other(timer!(Other "ftruncate"), file, real);
    posix_fallocate | posix_fallocate64: (file: c_int, offset: off_t, length: off_t) -> c_int
        = |real| other(timer!(Other "posix_fallocate"), file, real);
}

tau_preload_common::only_as_glibcs!("creat, dup");
// A program may ask whether its glibc has these, and must not find ours in their place.
tau_preload_common::only_as_glibcs!("close_range, closefrom", "GLIBC_2.34");
