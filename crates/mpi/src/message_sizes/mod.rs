//! The handlers that count the bytes of messages, of collective operations and of MPI-IO.

pub mod collective;
pub mod completion;
pub mod file_io;
pub mod one_sided;
pub mod point_to_point;
pub mod requests;
mod scratch;
mod tracing;
