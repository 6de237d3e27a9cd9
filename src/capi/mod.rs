//! The exported functions, one file for each family. They check, convert, and call the core.
//!
//! Their comments become the header's, so they speak to C programmers. One contract holds for all:
//! a pointer is null or valid for what its type says, a string ends in NUL, and a handle came from
//! this library. Null is always reported and ignored. Strings are copied, and handles stay valid
//! for the life of the process.
//!
//! Each runs inside `guard::call` or one of the `probe` functions, so that no panic escapes.

#![allow(non_snake_case, non_camel_case_types, clippy::missing_safety_doc)]

pub(crate) mod absent;
pub(crate) mod allocations;
mod backtrace;
pub(crate) mod control;
pub mod convert;
pub(crate) mod dumps;
pub(crate) mod events;
mod exclusion;
pub(crate) mod groups;
mod labels;
mod memchecker;
pub(crate) mod memory;
pub(crate) mod messages;
mod metadata;
mod phases;
mod queries;
mod running;
mod sampling;
mod setters;
mod sizes;
mod tasks;
pub(crate) mod timers;

/// A set of groups, one bit for each.
pub type TauGroup_t = std::ffi::c_ulong;
