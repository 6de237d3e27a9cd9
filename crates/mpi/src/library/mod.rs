//! The MPI library of this process: its functions, its binary interface, and questions to it.

pub mod abi;
mod binding;
mod envelope;
mod fortran;
mod functions;
mod group;
pub mod instances;
mod loader;
pub mod mpi;
mod predefined_sizes;
mod status;
pub mod tools;
mod word;

pub use abi::SUCCESS;
pub use binding::{Loaded, Target};
pub use envelope::Envelope;
pub use fortran::is_fortran_binding;
pub(crate) use functions::pmpi;
pub use functions::{Symbol, definition, library, variable};
pub use group::Group;
pub use loader::{definition_in, first_definition, symbol_size};
pub use mpi::Mpi;
pub use status::{Status, StatusRoom, Statuses};
pub use word::{Handle, Word};
