//! The one owner of our file descriptors, which keeps them out of the host's sight and reach.
//!
//! A program may close descriptors that it did not open, print to a closed standard output, or have
//! none to spare. So a file is open only during an errand, and unless the caller is the process's
//! only thread, the errand is run by a deputy: a `BareThread`. So errands make system calls only.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};

use rustix::io::{self, Errno};
use rustix::thread::futex;

use super::bare_thread::{BareThread, OwnFiles};
use super::{inside, masks, panics, process};

const STACK_BYTES: usize = 64 << 10;
const IDLE: u32 = 0;
const POSTED: u32 = 1;
const DISMISSED: u32 = 2;

type Errand<'a> = &'a mut dyn FnMut();

static DEPUTIES: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static HAS_OWN_TABLE: Cell<bool> = const { Cell::new(false) };
    static KEEPS_DEPUTY: Cell<bool> = const { Cell::new(false) };
    /// With no destructor, since registering one would call `malloc`.
    static KEPT: Cell<Option<ManuallyDrop<Deputy>>> = const { Cell::new(None) };
}

/// Runs an errand, which closes what it opens. If it fails for lack of a descriptor, it is run again.
pub(super) fn run<R>(mut errand: impl FnMut() -> io::Result<R>) -> io::Result<R> {
    if HAS_OWN_TABLE.get() {
        return errand();
    }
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

/// The calling thread needs no deputy.
pub(super) fn note_own_table(_: OwnFiles) {
    HAS_OWN_TABLE.set(true);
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
    thread: BareThread,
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
    fn start() -> Option<Self> {
        let mut stack = Box::new_uninit_slice(STACK_BYTES / size_of::<u128>());
        let (top, desk) = (stack.as_mut_ptr_range().end.cast(), Arc::<Desk>::default());
        let with = ptr::from_ref(&*desk).cast_mut().cast();
        // SAFETY: `drop` keeps the stack and the desk until the deputy has ended.
        unsafe { desk.thread.start(serve, with, top) }.then_some(())?;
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
        self.desk.set(DISMISSED);
        self.desk.thread.join();
        DEPUTIES.fetch_sub(1, Relaxed);
    }
}

extern "C" fn serve(desk: *mut c_void) -> c_int {
    // SAFETY: the desk outlives this thread, which is the desk's.
    let (desk, files) = unsafe {
        let desk = &*desk.cast::<Desk>();
        (desk, panics::catch(|| desk.thread.settle_in()))
    };
    while desk.wait_while(IDLE) == POSTED {
        if files.is_some() {
            // SAFETY: the errand's thread waits until the state changes, so its `errno` is free too.
            panics::catch(|| unsafe { (*desk.errand.load(Relaxed).cast::<Errand>())() });
        }
        desk.set(IDLE);
    }
    0
}
