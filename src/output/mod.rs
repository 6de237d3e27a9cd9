//! From readings to files.

pub mod crash;
pub mod ending;
pub mod files;
pub mod profile;
pub mod trace;
