//! The runtime behind the `Tau_*` C interface. `docs/architecture.md` is the map.
//!
//! A call enters through `capi`, is recorded by `measure`, and leaves as a file through `output`.

pub mod background;
pub mod capi;
pub mod diagnose;
pub mod facade;
mod fortran;
pub mod guard;
pub mod hooks;
mod launch;
mod lifecycle;
pub mod measure;
pub mod message;
pub mod output;
pub mod process;
pub mod settings;
pub mod sys;
pub mod trace;
pub mod tracking;
pub mod traffic;
