//! The MPI library of this process: its functions, its binary interface, and questions to it.

pub mod abi;
mod envelope;
mod fortran;
mod functions;
mod loader;
pub mod mpi;
mod predefined_sizes;
mod status;
mod word;

pub use abi::SUCCESS;
pub use envelope::Envelope;
pub use fortran::fortran_binding_at;
pub(crate) use functions::pmpi;
pub use functions::{Symbol, variable};
pub use mpi::{Group, Mpi};
pub use status::{Status, StatusRoom, Statuses};
pub use word::{Handle, Word};
