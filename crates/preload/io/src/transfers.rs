//! The POSIX calls that move bytes. A fortified form has the timer of the plain one.

use core::ffi::{c_int, c_uint, c_void};

use libc::{aiocb, off_t};
use tau_preload_table::io::Function;

use crate::measured::{copy, other, transfer};

/// Anything that is only passed on, and is no wider than a pointer.
type Word = *mut c_void;

stand_ins! {
    read: (file: c_int, a: Word, b: Word) -> isize = |real| transfer(timer!(Read "read"), file, real);
    __read_chk: (file: c_int, a: Word, b: Word, c: Word) -> isize = |real| transfer(timer!(Read "read"), file, real);
    pread | pread64: (file: c_int, a: Word, b: Word, c: Word) -> isize = |real| transfer(timer!(Read "pread"), file, real);
    __pread_chk | __pread64_chk: (file: c_int, a: Word, b: Word, c: Word, d: Word) -> isize = |real| transfer(timer!(Read "pread"), file, real);
    readv: (file: c_int, a: Word, b: Word) -> isize = |real| transfer(timer!(Read "readv"), file, real);
    preadv | preadv64: (file: c_int, a: Word, b: Word, c: Word) -> isize = |real| transfer(timer!(Read "preadv"), file, real);
    tau_preadv2 | tau_preadv64v2: (file: c_int, a: Word, b: Word, c: Word, d: Word) -> isize = |real| transfer(timer!(Read "preadv2"), file, real);
    write: (file: c_int, a: Word, b: Word) -> isize = |real| transfer(timer!(Write "write"), file, real);
    pwrite | pwrite64: (file: c_int, a: Word, b: Word, c: Word) -> isize = |real| transfer(timer!(Write "pwrite"), file, real);
    writev: (file: c_int, a: Word, b: Word) -> isize = |real| transfer(timer!(Write "writev"), file, real);
    pwritev | pwritev64: (file: c_int, a: Word, b: Word, c: Word) -> isize = |real| transfer(timer!(Write "pwritev"), file, real);
    tau_pwritev2 | tau_pwritev64v2: (file: c_int, a: Word, b: Word, c: Word, d: Word) -> isize = |real| transfer(timer!(Write "pwritev2"), file, real);

    tau_send: (file: c_int, a: Word, b: Word, c: Word) -> isize = |real| transfer(timer!(Write "send"), file, real);
    sendto: (file: c_int, a: Word, b: Word, c: Word, d: Word, e: Word) -> isize = |real| transfer(timer!(Write "sendto"), file, real);
    sendmsg: (file: c_int, a: Word, b: Word) -> isize = |real| transfer(timer!(Write "sendmsg"), file, real);
    tau_recv: (file: c_int, a: Word, room: Word, flags: c_int) -> isize
        = |real| receive(timer!(Read "recv"), file, flags, real);
    __recv_chk: (file: c_int, a: Word, room: Word, b: Word, flags: c_int) -> isize
        = |real| receive(timer!(Read "recv"), file, flags, real);
    recvfrom: (file: c_int, a: Word, room: Word, flags: c_int, b: Word, c: Word) -> isize
        = |real| receive(timer!(Read "recvfrom"), file, flags, real);
    __recvfrom_chk: (file: c_int, a: Word, room: Word, b: Word, flags: c_int, c: Word, d: Word) -> isize
        = |real| receive(timer!(Read "recvfrom"), file, flags, real);
    recvmsg: (file: c_int, a: Word, flags: c_int) -> isize
        = |real| receive(timer!(Read "recvmsg"), file, flags, real);

    sendfile | sendfile64: (to: c_int, from: c_int, offset: *mut off_t, count: usize) -> isize
        = |real| copy(timer!(Write "sendfile"), from, to, real);
    tau_copy_file_range: (from: c_int, a: Word, to: c_int, b: Word, count: usize, flags: c_uint) -> isize
        = |real| copy(timer!(Write "copy_file_range"), from, to, real);
    splice: (from: c_int, a: Word, to: c_int, b: Word, count: usize, flags: c_uint) -> isize
        = |real| copy(timer!(Write "splice"), from, to, real);

    aio_read | aio_read64: (request: *mut aiocb) -> c_int
        = |real| other(timer!(Other "aio_read"), (*request).aio_fildes, real);
    aio_write | aio_write64: (request: *mut aiocb) -> c_int
        = |real| other(timer!(Other "aio_write"), (*request).aio_fildes, real);
    // Only its result says how much a request has moved. glibc has noted its direction in it.
    aio_return | aio_return64: (request: *mut aiocb) -> isize = |real| {
        const WITHOUT_64_BIT_MARK: c_int = 127;
        let function = match (*request).aio_lio_opcode & WITHOUT_64_BIT_MARK {
            libc::LIO_READ => timer!(Read "aio_return"),
            libc::LIO_WRITE => timer!(Write "aio_return"),
            _ => timer!(Other "aio_return"),
        };
        transfer(function, (*request).aio_fildes, real)
    };
}

tau_preload_common::only_as_glibcs!("send, recv");
// A program may ask whether its glibc has these, and must not find ours in their place.
tau_preload_common::only_as_glibcs!("preadv2, preadv64v2, pwritev2, pwritev64v2", "GLIBC_2.26");
tau_preload_common::only_as_glibcs!("copy_file_range", "GLIBC_2.27");

/// What is only peeked at will be received again.
fn receive(function: &Function, file: c_int, flags: c_int, real: impl FnOnce() -> isize) -> isize {
    match flags & libc::MSG_PEEK {
        0 => transfer(function, file, real),
        _ => other(function, file, real),
    }
}
