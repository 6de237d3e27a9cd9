//! From code addresses to function names, files and lines.
//!
//! It takes two steps. `MemoryMap::locate` says which file an address came from, and must be asked
//! while the module is loaded. `describe` reads the files, at any later time. Neither calls
//! `malloc` or takes a lock of the dynamic loader's. `modules` is the one place that does ask the
//! loader, for what the kernel does not know: a module's extent, its notes and its unloading.

pub mod backtrace;
pub mod callees;
pub mod closings;
pub mod descriptions;
pub mod kept;
mod loader_list;
pub mod loader_lock;
mod location;
mod lookup;
pub mod memory_map;
pub mod modules;
mod references;
pub mod sample_names;
pub mod unwind;
mod vdso;
pub mod walk;

pub use closings::Closings;
pub use location::Location;
pub use lookup::{describe, frames_for_good, path_apart, symbol_at, with_frames};
pub use memory_map::MemoryMap;
pub use modules::Module;
pub use references::Reference;
pub use tau_symbols::{Description, Place};
