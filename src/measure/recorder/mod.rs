//! What is kept for each thread. Only `session` and `probe` change it.

pub mod accounts;
pub mod builder;
pub mod frame;
pub mod graph;
pub mod interrupting;
pub mod known_names;
mod last_wait;
pub mod metric_totals;
pub mod parameter_rows;
pub mod paths;
pub mod recent_calls;
pub mod site_tallies;
pub mod slot;
pub mod stack;
mod state;
pub mod team;
pub mod throttle;

pub use state::{Private, Recorder, Row};
