//! From readings to files.

pub mod crash;
pub mod ending;
pub mod mpi_error;
pub mod periodic;
pub mod profile;
pub mod saved_file;
pub mod saving;
mod spool;
pub mod status;
pub mod trace;
