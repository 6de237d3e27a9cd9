//! The program's input and output, as `libtau_io.so` reports it.

mod calls;
mod descriptors;
mod files;

pub use calls::{restart_in_child, table};
