//! The arrays that a wait, a test or a start works in. Each thread keeps its own from call to call,
//! so that only a call with more requests than any before it allocates.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use crate::handles::requests::Claims;
use crate::library::{Handle, StatusRoom};

#[derive(Default)]
pub struct Scratch {
    pub claims: Claims,
    pub copies: Vec<Handle>,
    pub statuses: Vec<StatusRoom>,
}

thread_local! {
    /// With no destructor, so that it still works in the host's.
    static KEPT: ManuallyDrop<Cell<Option<Box<Scratch>>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

impl Scratch {
    /// The thread's, or a new one if a call further out has that.
    #[inline(always)]
    pub fn take() -> Box<Self> {
        KEPT.with(|kept| kept.take()).unwrap_or_default()
    }

    #[inline(always)]
    pub fn keep(mut self: Box<Self>) {
        self.claims.clear();
        self.copies.clear();
        KEPT.with(|kept| kept.set(Some(self)));
    }
}
