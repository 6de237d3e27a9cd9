//! A probe that finds its recorder busy: has it interrupted another, or was that one left for good
//! by a signal handler's `siglongjmp`? The mark says where the other one's frame was.
//!
//! In doubt it is an interruption. A handler may switch to another coroutine, and back much later.

use std::ops::ControlFlow::{Break, Continue};

use crate::measure::Recorder;
use crate::symbols::{memory_map, unwind};
use crate::sys::{guard, inside, stack};

/// A signal's frame takes more than this on any processor.
const SIGNAL_FRAME_BYTES: usize = 1024;
/// Two stacks that are in use are further apart than this.
const SAME_STACK_BYTES: usize = 4096;
/// A handler may make millions of probes. After this many in a row, only one in so many unwinds.
const STREAK: u64 = 32;

/// `session_code` is the function that every session runs below.
#[cold]
pub fn probe_was_left(recorder: &Recorder, session_code: usize) -> bool {
    // The next probe that gets in ends the streak, as it opens the path again.
    recorder.stack.close_quick_path();
    recorder.interruptions.add(1);
    let (mark, streak) = (recorder.stack.marked_at(), recorder.interruptions.get());
    let here = (&raw const mark).addr();
    let is_below_a_signal = here + SIGNAL_FRAME_BYTES < mark;
    if is_below_a_signal && streak > STREAK && !streak.is_multiple_of(STREAK) {
        return false;
    }
    // Cold code may have called a hook of the host's.
    let is_near = !is_below_a_signal && !inside::is_inside();
    let signal_stack = stack::signal_stack();
    match (signal_stack.contains(&here), signal_stack.contains(&mark)) {
        (true, false) => false,
        (false, true) => true,
        _ if here < mark => guard::call(|| is_unwound_past(mark, is_near, session_code)),
        _ => here - mark < SAME_STACK_BYTES || guard::call(|| is_own_stack(mark, here)),
    }
}

/// Whether the callers reach up to the mark, with no signal and no session among them. The quick
/// path calls nothing, so only a signal can interrupt it. `is_near` stands where they cannot be told.
fn is_unwound_past(mark: usize, is_near: bool, session_code: usize) -> bool {
    let mut answer = is_near;
    unwind::walk(|frame| {
        answer = match () {
            _ if frame.was_interrupted || frame.code == session_code => false,
            _ if frame.stack > mark => true,
            _ => return Continue(()),
        };
        Break(())
    });
    answer
}

fn is_own_stack(mark: usize, here: usize) -> bool {
    let own = memory_map::own_stack();
    own.contains(&mark) && own.contains(&here)
}
