//! The probes: a quick path for nearly every call, and the way from there to the general one.

pub mod call_sites;
mod dispatch;
pub mod finished_calls;
#[cfg(target_arch = "x86_64")]
pub mod layout;
pub mod overhead;
mod quick;

pub use dispatch::*;
pub use quick::{Declined, Probe};

pub use super::session::numbered;
