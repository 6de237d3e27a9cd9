//! The arrays that a wait, a test or a start works in. Each thread keeps its own from call to call,
//! so that only a call with more requests than any before it allocates.

use std::cell::Cell;
use std::mem::ManuallyDrop;

use crate::library::{Mpi, StatusRoom, Word};

#[derive(Default)]
pub struct Scratch {
    copies: Vec<u8>,
    /// Zeros between calls, since MPI need not write every field.
    statuses: Vec<StatusRoom>,
}

thread_local! {
    /// With no destructor, so that it still works in the host's.
    static KEPT: ManuallyDrop<Cell<Option<Box<Scratch>>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

impl Scratch {
    /// The thread's, or a new one if a call further out has that. MPI clears the handles that it
    /// frees, so they are copied first.
    ///
    /// # Safety
    /// The array has `count` requests.
    #[inline(always)]
    pub unsafe fn with_copy(mpi: &Mpi, array: Word, count: usize) -> Box<Self> {
        let mut scratch = KEPT.with(|kept| kept.take()).unwrap_or_default();
        // SAFETY: the caller vouches for the array.
        let requests = unsafe {
            std::slice::from_raw_parts(array.0 as *const u8, count * mpi.abi.handle_bytes)
        };
        scratch.copies.clear();
        scratch.copies.extend_from_slice(requests);
        if scratch.statuses.len() < count {
            scratch.statuses.resize(count, StatusRoom::default());
        }
        scratch
    }

    #[inline(always)]
    pub fn copies(&self) -> Word {
        Word(self.copies.as_ptr().expose_provenance())
    }

    /// One for each request.
    #[inline(always)]
    pub fn statuses(&mut self) -> &mut [StatusRoom] {
        &mut self.statuses
    }

    #[inline(always)]
    pub fn keep(mut self: Box<Self>, used_statuses: usize) {
        (self.statuses.iter_mut().take(used_statuses)).for_each(|it| *it = StatusRoom::default());
        KEPT.with(|kept| kept.set(Some(self)));
    }
}
