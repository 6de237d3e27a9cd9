//! Tells a table of addresses when their module is closed, since they may then go to another.

use std::ffi::c_void;
use std::ops::Range;

use super::Module;
use crate::sys::host::ExitHandler;
use crate::sys::lock::Shared;

pub struct Closings {
    handler: ExitHandler,
    watched: Shared<Vec<Range<usize>>>,
}

impl Closings {
    /// The handler passes its first argument to `closed`.
    pub const fn new(handler: ExitHandler) -> Self {
        Self {
            handler,
            watched: Shared::new(Vec::new()),
        }
    }

    pub fn watch(&self, module: &Module) {
        let extent = module.addresses();
        let is_new = self.watched.with(|watched| {
            (!watched.contains(&extent))
                .then(|| watched.push(extent))
                .is_some()
        });
        // libc's lock is taken outside ours, since code that holds it may call us.
        if is_new {
            module.on_unload(self.handler);
        }
    }

    /// The addresses that the module had.
    pub fn closed(&self, start: *mut c_void) -> Range<usize> {
        let is_it = |extent: &mut Range<usize>| extent.start == start.addr();
        (self
            .watched
            .with(|watched| watched.extract_if(.., is_it).last()))
        .unwrap_or_default()
    }
}
