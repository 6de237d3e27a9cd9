//! The runtime behind the `Tau_*` C interface. `docs/architecture.md` is the map.
//!
//! The modules are listed from the lowest layer up. Each imports only from those before it, and
//! reaches up only through `sys::callbacks`.

mod sys;

mod memchecker;
mod run;
mod settings;
mod symbols;

mod measure;

mod sources;

mod output;

mod runtime;

mod capi;
pub mod facade;
mod fortran;
mod hooks;
