//! The runtime together with wrappers for MPI, built without MPI. `docs/find-mpi-problems.md` is its manual.
//!
//! A module imports only from the layers below it, and of the runtime only `tau::facade`.
//!
//! ```text
//! 4  exports                               the wrapped functions, and the way of each call
//! 3  message_sizes, buffer_checks, job     what is done besides timing
//! 2  handles                               what we remember of communicators, requests, datatypes
//! 1  call                                  one call's arguments, and what they mean
//! 0  library                               the MPI that this process runs on
//! ```

mod buffer_checks;
mod call;
mod exports;
mod handles;
mod job;
pub mod library;
mod message_sizes;
