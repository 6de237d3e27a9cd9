//! The sampler's unwinder: the stack of a thread that was stopped at any instruction.
//!
//! A walk takes no lock, allocates nothing, leaves `errno` alone, and reads directly only what is
//! known to be mapped. `walker` goes from frame to frame by each one's `rule`, which comes from the
//! `cache` or else from the `tables` of the module that `loaded` finds.

mod arch;
mod cache;
mod call_site;
mod calls;
mod frame;
mod image;
mod loaded;
mod memory;
mod records;
mod rule;
mod step;
mod tables;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;
mod walker;

pub use call_site::{CallSite, call_site};
pub use loaded::refresh;
pub use records::Code;
pub use step::{Step, Waiting};
pub use walker::{DEEPEST, Position, Walked, blocked, continued, interrupted, prepare};
