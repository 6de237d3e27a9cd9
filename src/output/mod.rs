//! From readings to files.

pub mod crash;
pub mod ending;
pub mod mpi_error;
pub mod profile;
pub mod saved_file;
pub mod saving;
pub mod trace;
