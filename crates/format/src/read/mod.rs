//! Finding a run's files and reading them; and what the readers of the formats share.

mod digits;
mod discover;
mod error;
pub(crate) mod fields;
pub(crate) mod file;
pub(crate) mod in_order;
mod interned;
pub mod limits;
mod lost_metrics;
pub(crate) mod metadata;
mod metrics;
mod one_run;
mod run;
mod series;
pub(crate) mod tree;

pub use discover::thread_of;
pub use error::ReadError;
pub(crate) use error::{Fault, quoted};
pub use file::first_line;
pub(crate) use interned::interned;
pub use one_run::span_of;
pub use run::{Kind, Outcome, Run, Visit};

/// What a reader may leave out or leave alone.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub skip_distributions: bool,
    /// Leaves the groups of a text profile as the file spells them.
    pub verbatim_groups: bool,
}

impl Options {
    pub const WITHOUT_DISTRIBUTIONS: Self = Self {
        skip_distributions: true,
        verbatim_groups: false,
    };
}
