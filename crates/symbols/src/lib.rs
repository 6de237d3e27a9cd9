//! From a module's bytes to function names, files and lines. The caller says how files are mapped.

#![forbid(unsafe_code)]

pub mod branches;
mod debug_info;
mod deferred;
mod demangle;
mod elf;
mod entries;
mod files;
mod frames;
mod functions;
mod lookup;
mod nesting;
pub mod origins;
mod place;
mod source_names;
pub mod spelling;
mod unnamed;

pub use debug_info::{DebugSize, Sections};
pub use deferred::Deferred;
pub use demangle::readable;
pub use elf::{Elf, hex};
pub use files::{Bytes, Files, Map};
pub use frames::{Frames, name_by_address};
pub use lookup::Symbols;
pub use place::{Definition, Description, Frame, Place};
pub use source_names::without_region;
