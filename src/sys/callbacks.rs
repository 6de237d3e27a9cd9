//! The one way up: what lower layers tell the runtime. All of it is cold.
//!
//! `runtime` defines the table. It is static, since probes run before constructors.

pub struct Callbacks {
    /// The first recorder is about to be made.
    pub before_first_thread: fn(),
    /// The calling thread has been given a recorder, with this number.
    pub thread_starts: fn(u32),
    /// A thread that asked for it with `thread_exit::watch` is ending.
    pub thread_ends: fn(),
    /// The process has made a timer, other than the root, for the first time.
    pub first_timer: fn(),
    /// The same for an event.
    pub first_event: fn(),
    /// An instrumented function is being called for the first time.
    pub new_code_seen: fn(),
    /// The calling thread has stopped reading the clock for some timer.
    pub timer_throttled: fn(),
    /// There may be new periodic work, or a new interval.
    pub jobs_changed: fn(),
    /// The time has come that was given to `alarm::set`.
    pub alarm_rings: fn(),
    /// A trace buffer is ready to be written.
    pub trace_buffer_full: fn(),
    /// The calling thread cannot go on until trace buffers have been written.
    pub flush_trace: fn(),
    /// The names of timers are about to be read.
    pub before_reading: fn(),
}

#[cfg(not(miri))]
unsafe extern "Rust" {
    /// A hidden symbol, so that each copy of the runtime in a process has its own.
    #[link_name = "tau_callbacks"]
    pub safe static CALLBACKS: &'static Callbacks;
}

/// Miri runs the data structures without the layers above them.
#[cfg(miri)]
pub static CALLBACKS: &Callbacks = &Callbacks {
    before_first_thread: || (),
    thread_starts: |_| (),
    thread_ends: || (),
    first_timer: || (),
    first_event: || (),
    new_code_seen: || (),
    timer_throttled: || (),
    jobs_changed: || (),
    alarm_rings: || (),
    trace_buffer_full: || (),
    flush_trace: || (),
    before_reading: || (),
};
