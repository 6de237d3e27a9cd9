//! From readings to files.

pub mod crash;
pub mod ending;
pub mod profile;
pub mod saving;
pub mod trace;
