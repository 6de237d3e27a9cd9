//! When the size of the host's heap may be asked for.

use crate::symbols::unwind;
use crate::sys::memory;

/// Not of glibc in a signal handler. That may have interrupted `malloc` or `fork`, and the answer
/// takes their locks and follows their lists.
pub fn can_be_read() -> bool {
    memory::HEAP_COUNTER.get().is_some() || !unwind::is_in_handler()
}
