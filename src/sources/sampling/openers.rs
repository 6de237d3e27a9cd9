//! The stack of a thread that helps with a parallel region goes on in the thread that opened it.

use super::thread::Thread;
use crate::measure::Recorder;
use crate::symbols::walk::{self, Code, DEEPEST, Walked};

/// With `is_own`, the thread is the calling one, so its regions cannot end meanwhile.
pub fn add_to(
    mut walked: Walked,
    thread: &Thread,
    is_own: bool,
    stack: &mut [Code; DEEPEST],
) -> Walked {
    let innermost = thread.recorder.get().and_then(Recorder::works_for);
    for lead in std::iter::successors(innermost, |lead| lead.outer.get()) {
        let caller = lead.caller.each_ref().map(|word| word.get() as usize);
        if !walked.is_complete || caller[0] == 0 {
            break;
        }
        let frames = Thread::kept_in(lead.samples).map(Thread::own_stack);
        let frames = frames.filter(|frames| is_own && frames.contains(&caller[1]));
        let readable = frames.map_or(0..0, |frames| caller[1]..frames.end);
        // SAFETY: the opener's stack is mapped from that call up, and it is in the call.
        let longer = unsafe { walk::continued(caller, readable, walked.depth, stack) };
        if !longer.is_complete {
            break;
        }
        walked = longer;
    }
    walked
}
