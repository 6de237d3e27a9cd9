//! What we remember about the program's communicators, requests and datatypes.

pub mod communicators;
pub mod datatypes;
pub mod posted;
pub mod requests;
mod spin_lock;

pub use spin_lock::{SharedMap, SpinLock};
