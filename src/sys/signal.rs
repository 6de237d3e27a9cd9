//! Signal dispositions, timers and contexts. All of it may be used in a handler.

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::time::Duration;

use super::{host, masks};

unsafe extern "C" {
    /// glibc's own `sigaction`. UCX exports one that pretends to succeed, and changes nothing.
    fn __sigaction(signal: c_int, new: *const Action, old: *mut Action) -> c_int;
}

// This file has no import of `signal` or `sigaction`, which would be taken for the program's own.
// In libc the function below is the first under another name.
crate::weak! {
    fn ssignal(c_int, Option<extern "C" fn(c_int)>) -> usize;
}

type Ask = unsafe extern "C" fn(c_int, *const Action, *mut Action) -> c_int;

/// Whichever library's `sigaction` the program reaches, or null.
static PROGRAMS_SIGACTION: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

/// Called at load time, since it takes the loader's lock.
pub fn prepare() {
    if host::has_loader() {
        // SAFETY: the name is a string.
        let found = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"sigaction".as_ptr()) };
        PROGRAMS_SIGACTION.store(found, Relaxed);
    }
}

/// The names of libc's functions that set an action, and their addresses in a static program.
pub fn setters() -> [(&'static str, usize); 2] {
    [
        ("signal", ssignal.map_or(0, |found| found as usize)),
        ("sigaction", __sigaction as *const () as usize),
    ]
}

pub type Handler = unsafe extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// What happens when a signal arrives.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Action(pub libc::sigaction);

impl Action {
    // SAFETY: all zeros is `SIG_DFL`, with no flags and an empty mask.
    pub const DEFAULT: Self = unsafe { std::mem::zeroed() };

    /// The handler runs on the signal stack if there is one, and with every signal blocked. That takes
    /// in the two of glibc's own: they would cancel the thread in our code, or be delivered on top
    /// of a handler that has moved to another stack.
    pub fn calling(handler: Handler) -> Self {
        let mut action = Self::DEFAULT.0;
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        *masks::word_of(&mut action.sa_mask) = u64::MAX;
        Self(action)
    }

    pub fn of(signal: c_int) -> Self {
        let mut action = Self::DEFAULT;
        // SAFETY: the pointer is to a local.
        unsafe { __sigaction(signal, ptr::null(), &mut action) };
        action
    }

    /// What the program is told when it asks, by whichever library answers for `sigaction`.
    pub fn as_told(signal: c_int) -> Self {
        let mut action = Self::DEFAULT;
        // SAFETY: the address is null or that function's, and the pointer is to a local.
        unsafe {
            let ask: Option<Ask> = std::mem::transmute(PROGRAMS_SIGACTION.load(Relaxed));
            ask.unwrap_or(__sigaction)(signal, ptr::null(), &mut action);
        }
        action
    }

    pub fn install(&self, signal: c_int) {
        // SAFETY: the action is the default, has a `Handler`, or came from the kernel.
        unsafe { __sigaction(signal, self, ptr::null_mut()) };
    }

    /// The handler's address, `SIG_DFL` or `SIG_IGN`.
    pub fn handler(&self) -> usize {
        self.0.sa_sigaction
    }

    pub fn with_handler(mut self, handler: usize) -> Self {
        self.0.sa_sigaction = handler;
        self
    }

    pub fn runs_once(&self) -> bool {
        self.0.sa_flags & libc::SA_RESETHAND != 0 && self.handler() > libc::SIG_IGN
    }

    pub fn gives_details(&self) -> bool {
        self.0.sa_flags & libc::SA_SIGINFO != 0
    }
}

/// Sends the calling thread a signal. With `details` it looks like the one that they came with.
pub fn send_to_self(signal: c_int, details: Option<&libc::siginfo_t>) {
    let (process, thread) = (std::process::id(), host::thread_id());
    // SAFETY: the kernel only reads the details.
    unsafe {
        let queue = |details: &libc::siginfo_t| {
            libc::syscall(
                libc::SYS_rt_tgsigqueueinfo,
                process,
                thread,
                signal,
                details,
            ) == 0
        };
        if !details.is_some_and(queue) {
            libc::syscall(libc::SYS_tgkill, process, thread, signal);
        }
    }
}

/// Sends a signal again, to whichever thread takes it unless it was for the calling one.
pub fn send_again(details: &libc::siginfo_t) {
    let (process, signal) = (std::process::id(), details.si_signo);
    // SAFETY: the kernel only reads the details. It takes those of a `kill` from no other thread
    // than the first.
    unsafe {
        if details.si_code == libc::SI_TKILL {
            send_to_self(signal, Some(details));
        } else if libc::syscall(libc::SYS_rt_sigqueueinfo, process, signal, details) != 0 {
            libc::syscall(libc::SYS_kill, process, signal);
        }
    }
}

/// Who gets an alarm's signal.
#[derive(Clone, Copy)]
pub enum Recipient {
    AnyThread,
    ThisThread,
}

/// A signal to be sent later. It holds the kernel's timer with the process that made it, since a
/// child inherits the number but not the timer.
pub struct Alarm(AtomicU64);

impl Alarm {
    pub const fn off() -> Self {
        Self(AtomicU64::new(0))
    }

    /// Replaces any earlier setting, to the second. `false` if the kernel has no timer to give.
    pub fn set(&self, signal: c_int, recipient: Recipient, delay: Duration) -> bool {
        let mut timer: c_int = 0;
        let [it_interval, mut it_value] = [libc::timespec::default(); 2];
        it_value.tv_sec = delay.as_secs() as libc::time_t;
        let once = libc::itimerspec {
            it_interval,
            it_value,
        };
        // SAFETY: all zeros is a valid event, and the pointers are to locals. libc's wrappers are
        // avoided because older ones allocate, and live in a library of their own.
        unsafe {
            let mut event: libc::sigevent = std::mem::zeroed();
            event.sigev_signo = signal;
            event.sigev_notify_thread_id = host::thread_id() as c_int;
            event.sigev_notify = match recipient {
                Recipient::AnyThread => libc::SIGEV_SIGNAL,
                Recipient::ThisThread => libc::SIGEV_THREAD_ID,
            };
            if libc::syscall(
                libc::SYS_timer_create,
                libc::CLOCK_MONOTONIC,
                &event,
                &mut timer,
            ) != 0
            {
                return false;
            }
            self.replace(u64::from(std::process::id()) << 32 | timer as u64);
            libc::syscall(
                libc::SYS_timer_settime,
                timer,
                0,
                &once,
                ptr::null_mut::<()>(),
            );
        }
        true
    }

    pub fn cancel(&self) {
        self.replace(0);
    }

    fn replace(&self, new: u64) {
        let old = self.0.swap(new, Relaxed);
        if (old >> 32) as u32 == std::process::id() {
            // SAFETY: the timer is ours, and the swap gave it to this thread alone.
            unsafe { libc::syscall(libc::SYS_timer_delete, old as c_int) };
        }
    }
}

/// What the kernel tells a handler.
pub struct Details<'a> {
    pub info: &'a libc::siginfo_t,
    /// Only its start is there: libc's type is larger than the kernel's.
    context: *mut libc::ucontext_t,
}

impl Details<'_> {
    /// # Safety
    /// The pointers are those that the kernel gave to a handler which is still running.
    pub unsafe fn new(info: *mut libc::siginfo_t, context: *mut c_void) -> Option<Self> {
        Some(Self {
            // SAFETY: the caller vouches for it.
            info: unsafe { info.as_ref() }?,
            context: ptr::NonNull::new(context)?.as_ptr().cast(),
        })
    }

    /// The address that an instruction faulted on, if the signal came of that.
    pub fn fault_address(&self) -> Option<usize> {
        let is_memory_fault = [libc::SIGSEGV, libc::SIGBUS].contains(&self.info.si_signo)
            && (1..libc::SI_KERNEL).contains(&self.info.si_code);
        // SAFETY: these signals have the field.
        is_memory_fault.then(|| unsafe { self.info.si_addr() }.addr())
    }

    /// The first 64 signals of the mask that the handler's return puts back.
    fn mask(&self) -> *mut u64 {
        // SAFETY: the field is within the kernel's context.
        unsafe { &raw mut (*self.context).uc_sigmask }.cast()
    }

    /// Lets the signal through once the handler has returned.
    pub fn allow_on_return(&self, signal: c_int) {
        // SAFETY: the word is the kernel's mask.
        unsafe { *self.mask() &= !(1 << (signal - 1)) };
    }

    /// Keeps it blocked instead.
    pub fn block_on_return(&self, signal: c_int) {
        // SAFETY: the word is the kernel's mask.
        unsafe { *self.mask() |= 1 << (signal - 1) };
    }

    /// What the timer that sent the signal was given for it.
    pub fn timers_value(&self) -> Option<*mut c_void> {
        // SAFETY: a timer's signal has the field.
        (self.info.si_code == libc::SI_TIMER).then(|| unsafe { self.info.si_value() }.sival_ptr)
    }

    /// The interrupted thread's program counter and stack pointer.
    fn registers(&self) -> [*mut usize; 2] {
        // SAFETY: the fields are within the kernel's context.
        unsafe {
            let saved = &raw mut (*self.context).uc_mcontext;
            #[cfg(target_arch = "x86_64")]
            return [libc::REG_RIP, libc::REG_RSP]
                .map(|n| (&raw mut (*saved).gregs[n as usize]).cast());
            #[cfg(target_arch = "aarch64")]
            return [(&raw mut (*saved).pc).cast(), (&raw mut (*saved).sp).cast()];
        }
    }

    pub fn position(&self) -> [usize; 2] {
        // SAFETY: both are words of the context.
        self.registers().map(|register| unsafe { *register })
    }

    /// # Safety
    /// The true position is put back before the handler returns.
    pub unsafe fn set_position(&self, position: [usize; 2]) {
        for (register, value) in self.registers().into_iter().zip(position) {
            // SAFETY: it is a word of the context.
            unsafe { register.write_volatile(value) };
        }
    }

    /// The position of the call that has just been made.
    ///
    /// # Safety
    /// The stack pointer is valid, or a fault is provided for.
    pub unsafe fn position_of_caller(&self) -> [usize; 2] {
        let [_, stack] = self.position();
        // SAFETY: the caller vouches for the stack, and the link register is in the context.
        let (return_address, stack) = unsafe {
            #[cfg(target_arch = "x86_64")]
            let found = (
                (stack as *const usize).read_volatile(),
                stack + size_of::<usize>(),
            );
            #[cfg(target_arch = "aarch64")]
            let found = ((*self.context).uc_mcontext.regs[30] as usize, stack);
            found
        };
        [return_address.wrapping_sub(1), stack]
    }
}
