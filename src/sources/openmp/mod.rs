//! Timers for OpenMP's regions, tasks and waits.
//!
//! libgomp's calls come through the preload library, and the other runtimes' through `hooks/ompt`.
//! Both lead to `teams` for regions, and to `constructs` for the rest. `naming` gives the timers.

pub mod constructs;
mod level;
mod member;
mod naming;
pub mod teams;

pub use level::Level;
pub use member::{Member, Open, thread_number};
pub use naming::{Code, IsCallee, name_pending};
