//! One call of an instrumented function.

use crate::measure::Timer;

/// If it was inlined, the frame and the return address are those of the function that it is part of.
#[derive(Clone, Copy)]
// No cache line is shared with another thread's.
#[repr(align(64))]
pub struct Call {
    pub timer: &'static Timer,
    /// The top of its frame: the stack pointer before it was called. It is one more once the
    /// function has passed its frame on by a tail call.
    pub frame: usize,
    /// Where the entry hook returns to: one place for each inlined copy of the function.
    pub site: usize,
    /// Zero for a bare hook, which is not told. `returns_to` then means nothing.
    pub function: usize,
    pub returns_to: usize,
}
