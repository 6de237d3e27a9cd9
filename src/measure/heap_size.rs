//! When the size of the host's heap may be asked for.

use std::sync::Once;

use crate::symbols::memory_map;
use crate::symbols::walk::{self, Position};
use crate::sys::stack::Stack;
use crate::sys::{inside, memory};

/// Not of glibc in a signal handler. That may have interrupted `malloc` or `fork`, and the answer
/// takes their locks and follows their lists. Call it from `inside`.
pub fn can_be_read() -> bool {
    // A handler has its signal blocked, unless it has asked not to.
    memory::HEAP_COUNTER.get().is_some()
        || !is_in_handler().unwrap_or_else(|| inside::programs_mask() != 0)
}

#[cold]
fn is_in_handler() -> Option<bool> {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(walk::prepare);
    let (position, readable) = (Position::here(), memory_map::own_stack());
    // SAFETY: this function is running, and a thread's stack is mapped from its pointer up.
    let walk = || unsafe { position.is_in_handler(readable) };
    // A handler's stack may have no room for a walk.
    Stack::with_spare(|stack| stack.run_inside(walk))??
}
