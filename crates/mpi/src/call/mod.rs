//! One call of a wrapped function: its arguments, the memory that they name, and its way on to MPI.

mod arguments;
mod buffers;
pub mod current;
mod operation;
mod partners;
mod timer;

use std::cell::Cell;
use std::ffi::c_int;

pub use arguments::Arguments;
pub use buffers::Data;
pub use operation::Operation;
pub use partners::Partners;
use tau::facade::guard;
pub use timer::{MpiTimer, Running};

use crate::library::{Handle, Mpi, SUCCESS, Status, Statuses, Word};

/// A call on its way to a known MPI. Its arguments are what the standard says they are, unless
/// `forward` returns an error.
pub struct Call {
    pub mpi: &'static Mpi,
    /// False for a call that MPI itself makes, or that the program hides behind a `PMPI_` name.
    pub is_recorded: bool,
    /// The function that the program called.
    pub target: usize,
    pub arguments: Arguments,
    /// Whether it is a `_c` form, whose counts and displacements have 64 bits.
    pub is_large: bool,
    /// What it has moved, for its call site.
    pub bytes: Cell<Option<u64>>,
}

impl Call {
    /// `N` arguments, starting with the one at `first`.
    #[inline(always)]
    pub fn arguments<const N: usize>(&self, first: usize) -> [Word; N] {
        std::array::from_fn(|index| self.arguments.get(first + index))
    }

    #[inline(always)]
    pub fn count(&self, word: Word) -> i64 {
        if self.is_large {
            word.0 as i64
        } else {
            word.int().into()
        }
    }

    #[inline(always)]
    pub fn add_bytes(&self, bytes: u64) {
        self.bytes
            .set(Some(self.bytes.get().unwrap_or(0).saturating_add(bytes)));
    }

    #[inline(always)]
    pub fn last_argument(&self) -> Word {
        self.arguments.last()
    }

    /// The handle that the argument at `index` points to, unless that is null.
    ///
    /// # Safety
    /// The argument is a pointer to a handle other than a file's.
    #[inline(always)]
    pub unsafe fn handle_behind(&self, index: usize) -> Option<Handle> {
        let place = self.arguments.get(index);
        // SAFETY: the caller vouches for the argument.
        (!place.is_null()).then(|| unsafe { self.mpi.handle_at(place, 0) })
    }

    /// Calls MPI.
    #[inline(always)]
    pub fn forward(&mut self) -> c_int {
        // SAFETY: the target is the function that the program called.
        unsafe { self.arguments.pass_to(self.target) }
    }

    /// Calls MPI with another last argument, which is where a status goes.
    #[inline(always)]
    pub fn forward_with_last(&mut self, last: Word) -> c_int {
        self.arguments.set_last(last);
        self.forward()
    }

    /// Calls MPI, and then `record` if the call succeeded. Only then are the arguments known to be
    /// valid: a question of ours about a bad one would raise an error that the program did not.
    #[inline(always)]
    pub fn forward_then(&mut self, record: impl FnOnce(&Self)) -> c_int {
        let code = self.forward();
        if code == SUCCESS {
            guard::probe(|| record(self));
        }
        code
    }

    /// Forwards a call that ends in one status, and has `record` look at that if the call succeeded.
    /// Nothing else tells what has arrived, and such a call's error is never in its status.
    #[inline(always)]
    pub fn forward_for_status(&mut self, record: impl FnOnce(&Self, Status)) -> c_int {
        let room = &mut [[0; 4]];
        let status = Statuses::new(self.mpi, self.last_argument(), || room);
        let code = self.forward_with_last(status.address);
        if code == SUCCESS {
            // SAFETY: MPI has filled in the status.
            guard::probe(|| record(self, unsafe { status.get(0) }));
        }
        code
    }
}
