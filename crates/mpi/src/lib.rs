//! The runtime together with wrappers for MPI, built without MPI. `docs/mpi.md` is its manual.
//!
//! `table` lists the wrapped functions. A call enters through `entry`, is timed by `call`, and goes
//! on to the function that `library` found. A handler from the table may count its data on the way.

pub mod abi;
pub mod buffers;
pub mod call;
mod check;
mod clocks;
mod collective;
mod communicators;
mod completion;
mod datatype;
mod entry;
mod file_io;
mod job;
pub mod library;
mod merge;
mod modules;
pub mod mpi;
pub mod operation;
mod point_to_point;
mod requests;
mod shared_map;
mod sizes;
pub mod status;
mod table;
