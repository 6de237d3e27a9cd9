//! Reading a recorder from any thread, and working out its rows.

mod columns;
mod copy;
mod index;
mod rows;
mod running;

pub use columns::Totals;
pub use copy::{Detail, Reading};
