//! When the size of the host's heap may be asked for.

use crate::symbols::unwind;
use crate::sys::{inside, memory};

/// Not of glibc in a signal handler. That may have interrupted `malloc` or `fork`, and the answer
/// takes their locks and follows their lists. Call it from `inside`.
pub fn can_be_read() -> bool {
    // A handler has its signal blocked, unless it has asked not to. That spares others the walk.
    memory::HEAP_COUNTER.get().is_some() || inside::programs_mask() == 0 || !unwind::is_in_handler()
}
