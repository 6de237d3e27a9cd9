//! What the readers of the different formats share.

mod error;
pub(crate) mod fields;
pub(crate) mod metadata;
pub(crate) mod tree;

pub use error::ReadError;
