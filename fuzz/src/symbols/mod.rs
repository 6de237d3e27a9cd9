//! The runtime's unwinder.

#![allow(dead_code)]

#[path = "../../../src/symbols/loader_list.rs"]
mod loader_list;
#[path = "../../../src/symbols/modules.rs"]
mod modules;

/// Nothing forks here.
mod loader_lock {
    pub fn with_lock(work: impl FnOnce()) -> bool {
        work();
        true
    }

    pub fn is_stuck() -> bool {
        false
    }
}

#[path = "../../../src/symbols/walk"]
pub mod walk {
    pub mod arch;
    mod cache;
    mod calls;
    pub mod frame;
    mod image;
    mod loaded;
    pub mod memory;
    pub mod records;
    pub mod rule;
    pub mod tables;
    pub mod walker;
}
