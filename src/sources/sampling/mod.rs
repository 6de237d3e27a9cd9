//! Samples of every thread's stack: while it runs, and while it is blocked.
//!
//! A timer on each `thread`'s CPU clock sends it a signal, whose `handler` adds its stack to a
//! `tree`. A sleeping thread gets none: the `watcher` reads its stack from outside (`blocked`), and
//! looks for threads that are not on the `roster` (`discovery`). `hiding` keeps the signal from the
//! program, `control` starts and stops it all, and `reading` hands the samples to a profile.
//! `untimed` gives throttled calls their time, and `latest` tells where each thread is now.

mod blocked;
mod control;
mod cores;
mod discovery;
mod giving_way;
mod handler;
pub mod hiding;
pub mod latest;
mod obstacles;
mod openers;
pub mod reading;
mod roster;
mod state;
mod thread;
mod tree;
pub mod untimed;
mod untimed_notes;
pub mod watcher;

pub use control::*;
pub use giving_way::*;
