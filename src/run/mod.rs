//! Whose files are whose: every choice of a file's name or folder is made here.
//!
//! A process becomes a member of a run (`membership`), whose id comes from its launcher or from
//! itself (`identity`). In each folder that it writes to (`site`), the run takes the top from its
//! `holder` and moves the earlier files aside (`eviction`), or else writes beside them. Within the
//! run, a `seat` gives each process names of its own. `current` is how the runtime asks.

pub mod copies;
mod current;
mod destination;
mod eviction;
pub mod file_names;
mod holder;
mod identity;
pub mod launch;
mod membership;
mod numbered;
mod seat;
mod site;

pub use current::*;
pub use destination::Destination;
pub use eviction::make_way;
