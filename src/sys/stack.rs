//! Stacks of our own: for signal handlers, and for work too deep for the stack it was asked on.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr;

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

    fn map(bytes: usize, guard_bytes: usize) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_STACK | libc::MAP_NORESERVE;
        let whole = bytes + 2 * guard_bytes;
        // SAFETY: the mapping is new, and the part that is opened lies within it.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), whole, libc::PROT_NONE, flags, -1, 0);
            let stack = (start != libc::MAP_FAILED).then(|| Self {
                bottom: start.cast::<u8>().add(guard_bytes),
                bytes,
                guard_bytes,
            })?;
            let access = libc::PROT_READ | libc::PROT_WRITE;
            (libc::mprotect(stack.bottom.cast(), bytes, access) == 0).then_some(stack)
        }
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
        unsafe { libc::munmap(start.cast(), self.bytes + 2 * self.guard_bytes) };
    }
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
    let Some(stack) = SIGNAL_STACK.take() else {
        return;
    };
    host::keeping_errno(|| {
        let current = replace_signal_stack(None);
        if current.ss_sp == stack.bottom.cast() {
            if current.ss_flags & libc::SS_ONSTACK != 0 {
                return;
            }
            replace_signal_stack(Some(&NO_SIGNAL_STACK));
        }
        drop(ManuallyDrop::into_inner(stack));
    });
}
