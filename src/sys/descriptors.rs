//! The one owner of our file descriptors, which keeps them out of the host's sight and reach.
//!
//! A program may close descriptors that it did not open, print to a closed standard output, or have
//! none to spare. So a file is open only during an errand, and unless the caller is the process's
//! only thread, the errand is run by a deputy: a thread with a descriptor table of its own.
//!
//! The deputy is made by `clone`, since `pthread_create` is no use in a signal handler and
//! containers forbid `unshare`. libc does not know of it, so errands make system calls only.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32};

use rustix::fs::{Mode, OFlags, RawDir};
use rustix::io::{self, Errno};
use rustix::thread::futex;

use super::{host, inside, masks, panics, process};

unsafe extern "C" {
    /// Sanitizers take `clone` for a fork.
    fn __clone(
        run: extern "C" fn(*mut c_void) -> c_int,
        stack: *mut c_void,
        flags: c_int,
        with: *mut c_void,
        ...
    ) -> c_int;
}

const STACK_BYTES: usize = 64 << 10;
const IDLE: u32 = 0;
const POSTED: u32 = 1;
const DISMISSED: u32 = 2;

type Errand<'a> = &'a mut dyn FnMut();

static DEPUTIES: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static KEEPS_DEPUTY: Cell<bool> = const { Cell::new(false) };
    /// With no destructor, since registering one would call `malloc`.
    static KEPT: Cell<Option<ManuallyDrop<Deputy>>> = const { Cell::new(None) };
}

/// Runs an errand, which closes what it opens. If it fails for lack of a descriptor, it is run again.
pub(super) fn run<R>(mut errand: impl FnMut() -> io::Result<R>) -> io::Result<R> {
    let _inside = inside::enter();
    let kept = take_kept();
    if kept.is_none() && process::thread_count() == Some(1) {
        match errand() {
            Err(Errno::MFILE) => {}
            result => return result,
        }
    }
    let Some(deputy) = kept.or_else(Deputy::start) else {
        return errand();
    };
    let mut result = Err(Errno::CANCELED);
    deputy.run(&mut || result = errand());
    if KEEPS_DEPUTY.get() {
        KEPT.set(Some(ManuallyDrop::new(deputy)));
    }
    result
}

/// Has one deputy run all the errands of `work`. Starting one takes time, and makes network file
/// systems flush the files that the host has open.
pub fn together<R: Default>(work: impl FnOnce() -> R) -> R {
    let was_kept = KEEPS_DEPUTY.replace(true);
    let result = panics::catch(work);
    KEEPS_DEPUTY.set(was_kept);
    if !was_kept {
        drop(KEPT.take().map(ManuallyDrop::into_inner));
    }
    result
}

/// After a `setuid`, an old deputy would still have the old rights.
fn take_kept() -> Option<Deputy> {
    (KEPT.take().map(ManuallyDrop::into_inner)).filter(|deputy| deputy.rights == rights())
}

/// For a thread that keeps its deputy for long.
pub fn check_rights() {
    KEPT.set(take_kept().map(ManuallyDrop::new));
}

/// The threads of the process that are not deputies.
pub fn other_threads() -> Option<u32> {
    process::thread_count()?.checked_sub(DEPUTIES.load(Relaxed))
}

pub fn restart_in_child() {
    DEPUTIES.store(0, Relaxed);
}

fn rights() -> (u32, u32) {
    // SAFETY: they have no preconditions.
    unsafe { (libc::geteuid(), libc::getegid()) }
}

/// What a deputy shares with the thread that it works for.
#[derive(Default)]
struct Desk {
    state: AtomicU32,
    errand: AtomicPtr<c_void>,
    /// The deputy's number, which the kernel clears when the deputy ends.
    thread: AtomicU32,
    shares_table: AtomicBool,
}

impl Desk {
    fn set(&self, state: u32) {
        self.state.store(state, Release);
        _ = futex::wake(&self.state, futex::Flags::PRIVATE, 1);
    }

    fn wait_while(&self, state: u32) -> u32 {
        loop {
            match self.state.load(Acquire) {
                now if now != state => return now,
                _ => _ = futex::wait(&self.state, futex::Flags::PRIVATE, state, None),
            }
        }
    }
}

struct Deputy {
    desk: Arc<Desk>,
    _stack: Box<[MaybeUninit<u128>]>,
    rights: (u32, u32),
}

impl Deputy {
    /// `None` if the system has no thread to give, or an emulator none of this kind.
    fn start() -> Option<Self> {
        const FLAGS: c_int = libc::CLONE_VM
            | libc::CLONE_FS
            | libc::CLONE_SIGHAND
            | libc::CLONE_THREAD
            | libc::CLONE_SYSVSEM
            | libc::CLONE_PARENT_SETTID
            | libc::CLONE_CHILD_CLEARTID;
        // Valgrind would end the program over these flags.
        (!host::is_under_valgrind()).then_some(())?;
        // Until its copies are closed, the host's files keep their locks and ports. That takes least
        // time if it copies the table itself, which it can since Linux 5.9.
        let flags = FLAGS
            | if close_range(u32::MAX, 0) {
                libc::CLONE_FILES
            } else {
                0
            };
        let mut stack = Box::new_uninit_slice(STACK_BYTES / size_of::<u128>());
        let (top, desk) = (stack.as_mut_ptr_range().end.cast(), Arc::<Desk>::default());
        desk.shares_table.store(flags != FLAGS, Relaxed);
        let (with, thread) = (
            ptr::from_ref(&*desk).cast_mut().cast(),
            desk.thread.as_ptr(),
        );
        // SAFETY: `drop` keeps the stack and the desk until the deputy has ended. It inherits a
        // full mask, and so runs no handler.
        let start =
            || unsafe { __clone(serve, top, flags, with, thread, ptr::null::<()>(), thread) };
        (masks::blocking_all(start) > 0).then_some(())?;
        DEPUTIES.fetch_add(1, Relaxed);
        Some(Self {
            desk,
            _stack: stack,
            rights: rights(),
        })
    }

    /// No signal can take this thread away while the deputy uses its variables.
    fn run(&self, mut errand: Errand) {
        masks::blocking_all(|| {
            self.desk.errand.store((&raw mut errand).cast(), Relaxed);
            self.desk.set(POSTED);
            self.desk.wait_while(POSTED);
        });
    }
}

impl Drop for Deputy {
    fn drop(&mut self) {
        const MOST_YIELDS: usize = 1000;
        let thread = self.desk.thread.load(Relaxed);
        self.desk.set(DISMISSED);
        while self.desk.thread.load(Acquire) != 0 {
            _ = futex::wait(&self.desk.thread, futex::Flags::empty(), thread, None);
        }
        // The kernel counts it a moment longer, and under a debugger until that has noticed.
        // SAFETY: signal 0 is not sent.
        let is_counted = |_: &usize| unsafe { libc::syscall(libc::SYS_tgkill, std::process::id(), thread, 0) } == 0;
        host::keeping_errno(|| {
            (0..MOST_YIELDS)
                .take_while(is_counted)
                .for_each(|_| std::thread::yield_now())
        });
        DEPUTIES.fetch_sub(1, Relaxed);
    }
}

extern "C" fn serve(desk: *mut c_void) -> c_int {
    // SAFETY: the desk outlives this thread.
    let desk = unsafe { &*desk.cast::<Desk>() };
    let mut has_own_table = false;
    while desk.wait_while(IDLE) == POSTED {
        // SAFETY: the errand's thread waits until the state changes, so its `errno` is free too.
        panics::catch(|| unsafe {
            has_own_table = has_own_table
                || match desk.shares_table.load(Relaxed) {
                    true => close_range(0, libc::CLOSE_RANGE_UNSHARE),
                    false => close_copies(),
                };
            if has_own_table {
                (*desk.errand.load(Relaxed).cast::<Errand>())();
            }
        });
        desk.set(IDLE);
    }
    0
}

/// From `first` on. No descriptor has the highest number, and unsharing leaves the host's alone.
fn close_range(first: u32, flags: u32) -> bool {
    // SAFETY: as said, it closes none that anybody owns.
    unsafe { libc::syscall(libc::SYS_close_range, first, u32::MAX, flags) == 0 }
}

/// Copies of the host's descriptors would keep its pipes, sockets and locks from closing.
///
/// # Safety
/// The caller's table is its own.
unsafe fn close_copies() -> bool {
    // SAFETY: the caller vouches for the table. The list gets number 0, and ends with the thread.
    unsafe {
        io::close(0);
        if let Ok(list) =
            rustix::fs::open(c"/proc/thread-self/fd", OFlags::DIRECTORY, Mode::empty())
        {
            let (list, mut buffer) = (ManuallyDrop::new(list), [MaybeUninit::uninit(); 2048]);
            let mut entries = RawDir::new(&*list, &mut buffer);
            while let Some(Ok(entry)) = entries.next() {
                if let Ok(Ok(number @ 1..)) = entry.file_name().to_str().map(str::parse) {
                    io::close(number);
                }
            }
        }
    }
    true
}
