//! Stacks of our own: for signal handlers, and for work too deep for the stack it was asked on.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};

use super::jump::Exit;
use super::{host, masks};

/// The host's own `SA_ONSTACK` handlers will run on it too, so it is generous.
const SIGNAL_STACK_BYTES: usize = 256 << 10;
/// No less than a page on any system.
const SIGNAL_GUARD_BYTES: usize = 64 << 10;
const WORK_STACK_BYTES: usize = 1 << 20;
/// Valgrind takes a move of the stack pointer by less than this for a large frame.
const WORK_GUARD_BYTES: usize = 2 << 20;

const NO_SIGNAL_STACK: libc::stack_t = libc::stack_t {
    ss_sp: ptr::null_mut(),
    ss_flags: libc::SS_DISABLE,
    ss_size: 0,
};

thread_local! {
    /// With no destructor, since registering one would call `malloc`.
    static SIGNAL_STACK: Cell<Option<ManuallyDrop<Stack>>> = const { Cell::new(None) };
}

/// Address space between two guards. It takes memory only as far as it is used.
pub struct Stack {
    bottom: *mut u8,
    bytes: usize,
    guard_bytes: usize,
}

// SAFETY: it owns its mapping.
unsafe impl Send for Stack {}

impl Stack {
    /// Enough to write a profile, or to read debug information.
    pub fn for_work() -> Option<Self> {
        Self::map(WORK_STACK_BYTES, WORK_GUARD_BYTES)
    }

    /// Lends one for work, with no lock and usually no system call.
    pub fn with_spare<R>(work: impl FnOnce(&mut Self) -> R) -> Option<R> {
        static SPARE: [AtomicPtr<u8>; 64] = [const { AtomicPtr::new(ptr::null_mut()) }; 64];
        let mut taken = SPARE.iter().map(|it| it.swap(ptr::null_mut(), Acquire));
        let spare = taken.find(|bottom| !bottom.is_null()).map(|bottom| Self {
            bottom,
            bytes: WORK_STACK_BYTES,
            guard_bytes: WORK_GUARD_BYTES,
        });
        let mut stack = spare.or_else(Self::for_work)?;
        let result = work(&mut stack);
        let keep = |place: &AtomicPtr<u8>| {
            (place.compare_exchange(ptr::null_mut(), stack.bottom, Release, Relaxed)).is_ok()
        };
        if SPARE.iter().any(keep) {
            std::mem::forget(stack);
        }
        Some(result)
    }

    fn map(bytes: usize, guard_bytes: usize) -> Option<Self> {
        let flags = MapFlags::PRIVATE | MapFlags::STACK | MapFlags::NORESERVE;
        let whole = bytes + 2 * guard_bytes;
        // SAFETY: the mapping is new, and the part that is opened lies within it. MPI libraries
        // put hooks that take locks into libc's functions, so a handler cannot use those.
        unsafe {
            let start = mm::mmap_anonymous(ptr::null_mut(), whole, ProtFlags::empty(), flags);
            let stack = Self {
                bottom: start.ok()?.cast::<u8>().add(guard_bytes),
                bytes,
                guard_bytes,
            };
            let access = MprotectFlags::READ | MprotectFlags::WRITE;
            mm::mprotect(stack.bottom.cast(), bytes, access).ok()?;
            Some(stack)
        }
    }

    /// For a thread of ours. It stays mapped.
    pub fn into_top(self) -> usize {
        let stack = ManuallyDrop::new(self);
        stack.bottom.wrapping_add(stack.bytes).expose_provenance()
    }

    /// Runs `work` on this stack, with all signals blocked. `None` if it panicked.
    pub fn run<R>(&mut self, work: impl FnOnce() -> R) -> Option<R> {
        // The kernel takes the signal stack to be free once we leave it, though a handler may be
        // on it. So this one stands in for it.
        let (stand_in, top) = (self.for_signals(), self.bottom.wrapping_add(self.bytes));
        let mut set_aside = NO_SIGNAL_STACK;
        masks::blocking_all(|| {
            let work = || {
                set_aside = replace_signal_stack(Some(&stand_in));
                work()
            };
            // SAFETY: the stack is borrowed exclusively, and its end is that of a page.
            let result = unsafe { Exit::closed().call(top, work) };
            set_aside.ss_flags &= !libc::SS_ONSTACK;
            replace_signal_stack(Some(&set_aside));
            result
        })
    }

    /// As `run`, with no system call, for a thread that is `inside` and so takes no signal.
    pub fn run_inside<R>(&mut self, work: impl FnOnce() -> R) -> Option<R> {
        // SAFETY: the stack is borrowed exclusively, and its end is that of a page.
        unsafe { Exit::closed().call(self.bottom.wrapping_add(self.bytes), work) }
    }

    fn for_signals(&self) -> libc::stack_t {
        libc::stack_t {
            ss_sp: self.bottom.cast(),
            ss_flags: 0,
            ss_size: self.bytes,
        }
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        let start = self.bottom.wrapping_sub(self.guard_bytes);
        // SAFETY: this is the whole mapping, which is no longer in use.
        _ = unsafe { mm::munmap(start.cast(), self.bytes + 2 * self.guard_bytes) };
    }
}

/// For a handler that runs often: room for its work, and above that a signal stack for a thread
/// that has none. It is mapped at its first use, and serves one thread at a time.
#[derive(Default)]
pub struct HandlerStack(AtomicPtr<u8>);

impl HandlerStack {
    const WORK_BYTES: usize = 128 << 10;
    const BYTES: usize = Self::WORK_BYTES + SIGNAL_STACK_BYTES;

    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// The top of the room for work, and the bottom of the signal stack.
    pub fn middle(&self) -> Option<*mut u8> {
        if self.0.load(Relaxed).is_null() {
            let stack = ManuallyDrop::new(Stack::map(Self::BYTES, SIGNAL_GUARD_BYTES)?);
            self.0.store(stack.bottom, Relaxed);
        }
        Some(self.0.load(Relaxed).wrapping_add(Self::WORK_BYTES))
    }

    /// # Safety
    /// The context is that of the calling handler, which has every signal blocked. No other thread
    /// uses this stack until the calling one has ended or called `leave`.
    pub unsafe fn run(&self, context: *mut libc::ucontext_t, work: impl FnOnce()) {
        let Some(middle) = self.middle() else {
            return;
        };
        // SAFETY: the caller vouches for both. The kernel takes `uc_stack` as the handler returns.
        unsafe {
            let signal_stack = &mut (*context).uc_stack;
            if signal_stack.ss_size == 0 {
                (signal_stack.ss_sp, signal_stack.ss_flags) = (middle.cast(), 0);
                signal_stack.ss_size = SIGNAL_STACK_BYTES;
            }
            Exit::closed().call(middle, work);
        }
    }

    /// Makes it the calling thread's signal stack, unless that has one. Otherwise the thread's own
    /// stack has to hold the frame of the first signal.
    pub fn offer(&self) {
        if replace_signal_stack(None).ss_flags & libc::SS_DISABLE != 0
            && let Some(middle) = self.middle()
        {
            replace_signal_stack(Some(&libc::stack_t {
                ss_sp: middle.cast(),
                ss_flags: 0,
                ss_size: SIGNAL_STACK_BYTES,
            }));
        }
    }

    /// For its thread, which is ending. If that is still on it, the stack is given up for lost.
    pub fn leave(&self) {
        let bottom = self.0.load(Relaxed);
        if !bottom.is_null() && !stop_using(bottom.wrapping_add(Self::WORK_BYTES)) {
            self.0.store(ptr::null_mut(), Relaxed);
        }
    }

    /// # Safety
    /// No thread uses it.
    pub unsafe fn unmap(&self) {
        let bottom = self.0.swap(ptr::null_mut(), Relaxed);
        drop((!bottom.is_null()).then(|| Stack {
            bottom,
            bytes: Self::BYTES,
            guard_bytes: SIGNAL_GUARD_BYTES,
        }));
    }
}

/// Whether the signal stack that begins there is now out of the calling thread's use.
fn stop_using(bottom: *mut u8) -> bool {
    host::keeping_errno(|| {
        let current = replace_signal_stack(None);
        let (is_it, is_on_it) = (
            current.ss_sp == bottom.cast(),
            current.ss_flags & libc::SS_ONSTACK != 0,
        );
        if is_it && !is_on_it {
            replace_signal_stack(Some(&NO_SIGNAL_STACK));
        }
        !(is_it && is_on_it)
    })
}

/// Returns the one that was in force.
fn replace_signal_stack(new: Option<&libc::stack_t>) -> libc::stack_t {
    let mut old = NO_SIGNAL_STACK;
    // SAFETY: a new stack is one that stays mapped while it is in force.
    unsafe { libc::sigaltstack(new.map_or(ptr::null(), ptr::from_ref), &mut old) };
    old
}

/// The addresses of the calling thread's signal stack, if it has one.
pub fn signal_stack() -> Range<usize> {
    let current = replace_signal_stack(None);
    current.ss_sp.addr()..current.ss_sp.addr() + current.ss_size
}

/// Lets the calling thread handle the overflow of its stack, unless the host has seen to that.
pub fn provide_signal_stack() {
    if replace_signal_stack(None).ss_flags & libc::SS_DISABLE != 0
        && let Some(stack) = Stack::map(SIGNAL_STACK_BYTES, SIGNAL_GUARD_BYTES)
    {
        replace_signal_stack(Some(&stack.for_signals()));
        SIGNAL_STACK.set(Some(ManuallyDrop::new(stack)));
    }
}

/// For a thread that is ending.
pub fn release_signal_stack() {
    if let Some(stack) = SIGNAL_STACK.take().filter(|stack| stop_using(stack.bottom)) {
        drop(ManuallyDrop::into_inner(stack));
    }
}
