//! Finding out what went wrong in the host program.

pub mod backtrace;
pub mod checkpoint;
pub mod crash_settings;
pub mod memchecker;
pub mod signals;
pub mod symbols;
