//! The trace: when each thing happened.
//!
//! The `writer`, a job of the background thread, turns the raw entries of `measure::trace_buffer`
//! into TAU's records (`track`, `catalog`, `timeline`) and adds them to the files (`archive`,
//! `disk`, `place`, `reserve`).

mod archive;
mod catalog;
mod disk;
mod place;
mod reserve;
mod timeline;
mod totals;
mod track;
mod writer;

pub use archive::has_given_way;
pub use timeline::{Correction, local_nanos};
pub use writer::{
    complete, correct_clock, interval, lend_a_hand, let_pause_lapse, note_exit, pause,
    restart_in_child, write_waiting,
};
