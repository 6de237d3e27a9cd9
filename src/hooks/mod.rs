//! The entry points that compilers and libraries call. They are in no header of ours.

#![allow(clippy::missing_safety_doc)]

mod functions;
mod kokkos;
mod loaded;
mod machine;
mod naming;
mod perfstubs;
pub mod select;
mod sites;

pub use naming::name_pending_functions;
