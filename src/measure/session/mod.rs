//! The general path: everything that can be done to a recorder, by the thread that holds it.

mod call_sites;
mod counting;
mod entry_exit_memory;
mod finished_calls;
mod interruption;
mod naming;
mod owner;
mod parameters;
mod purging;
mod replaying;
mod running;
mod setting_aside;
#[cfg(test)]
mod tests;
mod timing;
mod tracing;

pub use finished_calls::{Part, bits_of};
pub use naming::numbered;
pub use owner::{Owner, Session};
pub use setting_aside::{Counted, SetAside};
pub use timing::any_phase_started;
