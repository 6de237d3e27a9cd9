//! The runtime's reader of `tau.conf`.

#[expect(dead_code)]
#[path = "../../src/settings/file.rs"]
pub mod file;
