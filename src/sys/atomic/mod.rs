//! The atomics of the protocols between threads. In a test they can be run under `model`.

#[cfg(test)]
pub mod model;
#[cfg(test)]
mod shadowed;

#[cfg(not(test))]
pub use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, fence};

#[cfg(not(test))]
pub use super::arch::store_stack_pointer;
#[cfg(test)]
pub use shadowed::*;
