//! A probe that finds its recorder busy: has it interrupted another, or was that one left for good
//! by a signal handler's `siglongjmp`? Only the machine's stack can tell, so the unwinder is asked.

use std::ops::ControlFlow::{Break, Continue};

use crate::measure::Recorder;
use crate::symbols::unwind;
use crate::sys::inside;

/// A handler may make millions of probes. After this many in a row, one in `ASK_EVERY` asks again.
const LONG_STREAK: u64 = 1024;
const ASK_EVERY: u64 = 64;

/// `session_code` is the function that every session runs below. The quick path calls nothing, so
/// only a signal can interrupt it. Without unwind tables up to the thread's start, the answer is no.
#[cold]
pub fn probe_was_left(recorder: &Recorder, session_code: usize) -> bool {
    // The next probe that gets in ends the streak, as it opens the path again.
    recorder.stack.close_quick_path();
    recorder.interruptions.add(1);
    let (streak, here) = (recorder.interruptions.get(), 0u8);
    let is_in_known_handler = ((&raw const here).addr() as u64) < recorder.interrupted_at.get()
        && streak > LONG_STREAK
        && !streak.is_multiple_of(ASK_EVERY);
    if is_in_known_handler {
        return false;
    }
    let (_inside, mut has_reached_start) = (inside::enter(), false);
    recorder.interrupted_at.set(0);
    unwind::walk(|frame| {
        has_reached_start = frame.address == 0;
        if frame.was_interrupted || frame.code == session_code {
            recorder.interrupted_at.set(frame.stack as u64);
            return Break(());
        }
        Continue(())
    });
    has_reached_start
}
