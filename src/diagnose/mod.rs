//! Finding out what went wrong in the host program.

pub mod symbols;
