//! What the code that finds a thread's word goes by.

use std::sync::atomic::AtomicBool;

/// What a thread's word points to until it is set. A probe that looks at the first word there needs
/// no test for null.
pub static UNSET: usize = 1;

/// Set by our first constructor.
pub static IS_CONSTRUCTED: AtomicBool = AtomicBool::new(false);
