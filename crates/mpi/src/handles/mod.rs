//! What we remember about the program's communicators, requests and datatypes.

pub mod communicators;
pub mod datatypes;
pub mod requests;
mod shared_map;

pub use shared_map::SharedMap;
