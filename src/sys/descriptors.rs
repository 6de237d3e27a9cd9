//! Opening files in a process that has no descriptor to spare, or only one that it would mistake
//! for its standard output.

use std::ffi::{c_int, c_void};
use std::{io, ptr};

use super::{guard, host};

/// Runs `work`, which may hold one file open and must undo what it did if it fails.
pub fn with_room(mut work: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    // A file of ours under one of these numbers would get what other threads print.
    if !(is_open(libc::STDOUT_FILENO) && is_open(libc::STDERR_FILENO)) {
        return with_own_table(&mut work).unwrap_or_else(work);
    }
    work().or_else(|error| match error.raw_os_error() {
        Some(libc::EMFILE) => with_own_table(&mut work).unwrap_or(Err(error)),
        _ => Err(error),
    })
}

fn is_open(descriptor: c_int) -> bool {
    // SAFETY: the request changes nothing.
    unsafe { libc::fcntl(descriptor, libc::F_GETFD) >= 0 }
}

struct Errand<'a> {
    work: &'a mut dyn FnMut() -> io::Result<()>,
    result: Option<io::Result<()>>,
}

/// Runs `work` as `posix_spawn` runs its preparations: in a child that shares our memory but not
/// our descriptors, while this thread stands still. The child sends no `SIGCHLD`, and the host's
/// `wait` does not see it. `None` if it did not run to its end.
#[cold]
fn with_own_table(work: &mut dyn FnMut() -> io::Result<()>) -> Option<io::Result<()>> {
    const STACK_BYTES: usize = 128 << 10;

    extern "C" fn run(errand: *mut c_void) -> c_int {
        // SAFETY: the errand's thread is suspended, and the descriptors are the child's copies.
        let errand = unsafe {
            libc::close(libc::STDIN_FILENO);
            &mut *errand.cast::<Errand>()
        };
        errand.result = guard::probe(|| Some((errand.work)()));
        0
    }

    let mut stack: Vec<u128> = Vec::with_capacity(STACK_BYTES / size_of::<u128>());
    let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
    let mut errand = Errand { work, result: None };
    // SAFETY: the stack and the errand outlive the child, which takes this thread's place until it
    // ends. With signals blocked, it runs none of the host's handlers.
    host::blocking_all_signals(|| unsafe {
        let flags = libc::CLONE_VM | libc::CLONE_VFORK;
        let child = libc::clone(run, top.cast(), flags, (&raw mut errand).cast());
        if child > 0 {
            libc::waitpid(child, ptr::null_mut(), libc::__WCLONE);
        }
    });
    errand.result
}
