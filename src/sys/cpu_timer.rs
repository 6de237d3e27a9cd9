//! A thread's CPU time, and a signal each time it has used some more.
//!
//! Any thread of the process may do this for any other, in a handler too: it touches neither
//! `errno` nor thread-local storage.

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::arch::system_call;

const NANOS: u64 = 1_000_000_000;

/// The kernel's numbers for a thread's clocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clock {
    /// It moves only at a tick that finds the thread outside the kernel.
    User = 5,
    Whole = 6,
}

impl Clock {
    /// The best one whose signal can cut no system call short. Later kernels raise it on the way
    /// back to the program, and earlier ones at the tick itself.
    pub fn harmless() -> Self {
        if cfg!(miri) {
            return Self::Whole;
        }
        let first = if cfg!(target_arch = "x86_64") {
            [5, 10]
        } else {
            [5, 16]
        };
        let names = rustix::system::uname();
        let release = names.release().to_string_lossy();
        let numbers = release.split(|c: char| !c.is_ascii_digit()).take(2);
        match numbers.map(|text| text.parse().unwrap_or(0u32)).ge(first) {
            true => Self::Whole,
            false => Self::User,
        }
    }

    fn of(self, thread: u32) -> usize {
        (!(thread as c_int) << 3 | self as c_int) as usize
    }

    /// In nanoseconds. `None` once the thread is gone.
    pub fn read(self, thread: u32) -> Option<u64> {
        let mut time = libc::timespec::default();
        let arguments = [
            self.of(thread),
            (&raw mut time).expose_provenance(),
            0,
            0,
            0,
            0,
        ];
        // SAFETY: the pointer is to a local.
        let result = unsafe { system_call(libc::SYS_clock_gettime, arguments) };
        (result == 0).then(|| time.tv_sec as u64 * NANOS + time.tv_nsec as u64)
    }
}

/// How often the calling thread has given up the processor by itself, or has been stopped.
pub fn sleeps_so_far() -> u64 {
    // SAFETY: all zeros is a valid value, and the pointer is to it.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        let place = (&raw mut usage).expose_provenance();
        system_call(
            libc::SYS_getrusage,
            [libc::RUSAGE_THREAD as usize, place, 0, 0, 0, 0],
        );
        usage.ru_nvcsw as u64
    }
}

/// The kernel's number for it plus one, or zero.
#[derive(Default)]
pub struct CpuTimer(AtomicU32);

impl CpuTimer {
    /// Its signal goes to that thread, and carries `value`. `false` if the kernel has none to give.
    pub fn make(&self, clock: Clock, thread: u32, signal: c_int, value: *const c_void) -> bool {
        let mut timer: c_int = 0;
        // SAFETY: all zeros is a valid event, and the pointers are to locals.
        let result = unsafe {
            let mut event: libc::sigevent = std::mem::zeroed();
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, signal);
            event.sigev_notify_thread_id = thread as c_int;
            event.sigev_value.sival_ptr = value.cast_mut();
            let event = (&raw const event).expose_provenance();
            let timer = (&raw mut timer).expose_provenance();
            system_call(
                libc::SYS_timer_create,
                [clock.of(thread), event, timer, 0, 0, 0],
            )
        };
        self.0
            .store(if result == 0 { timer as u32 + 1 } else { 0 }, Relaxed);
        result == 0
    }

    pub fn exists(&self) -> bool {
        self.0.load(Relaxed) != 0
    }

    /// The first signal comes at the next tick, so that a short thread gets one. Zero stops it.
    pub fn repeat_every(&self, nanos: u64) {
        self.set(nanos.min(1), nanos);
    }

    pub fn set(&self, first: u64, nanos: u64) {
        let Some(timer) = self.0.load(Relaxed).checked_sub(1) else {
            return;
        };
        let times = [nanos / NANOS, nanos % NANOS, first / NANOS, first % NANOS];
        let arguments = [
            timer as usize,
            0,
            times.as_ptr().expose_provenance(),
            0,
            0,
            0,
        ];
        // SAFETY: the four words are an `itimerspec`.
        unsafe { system_call(libc::SYS_timer_settime, arguments) };
    }

    pub fn delete(&self) {
        if let Some(timer) = self.0.swap(0, Relaxed).checked_sub(1) {
            // SAFETY: the timer is ours, and the swap gave it to this thread alone.
            unsafe { system_call(libc::SYS_timer_delete, [timer as usize, 0, 0, 0, 0, 0]) };
        }
    }

    /// The child of a fork inherits the number, but not the timer.
    pub fn forget(&self) {
        self.0.store(0, Relaxed);
    }
}
