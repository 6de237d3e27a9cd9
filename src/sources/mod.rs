//! What is measured without the program's own timers: one folder for each source.

pub mod call_sites;
pub mod functions;
pub mod gauges;
pub mod heap;
pub mod io;
pub mod message_sizes;
pub mod openmp;
pub mod sampling;
pub mod unseen_mpi;
