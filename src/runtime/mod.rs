//! What ties the layers together: start, fork and exit, our own thread, and the table of features.

mod background;
mod checkpoints;
mod exit;
mod features;
mod forced_unwinding;
mod fork;
mod lifecycle;
mod on_request;
mod openmp;
mod preload;
mod sanitizer;

pub use fork::restart_in_child;
