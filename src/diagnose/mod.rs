//! Finding out what went wrong in the host program.

pub mod memchecker;
pub mod symbols;
