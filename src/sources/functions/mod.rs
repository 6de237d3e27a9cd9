//! Timers for the functions that a compiler has instrumented.

mod calls;
mod entry_exit;
mod machine;
mod naming;
mod sites;

pub use entry_exit::{enter, exit};
pub use naming::name_pending;
