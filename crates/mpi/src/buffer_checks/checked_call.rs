//! One call under a checker, and its way on to MPI.

use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::guard;

use super::checker::{Checker, IS_CONCURRENT};
use super::fence;
use super::report::Origin;
use crate::call::Call;
use crate::library::{Handle, SUCCESS, Word};

pub struct Checked<'a> {
    pub call: &'a Call,
    pub origin: Origin,
    pub checker: Checker,
    pub onward: &'a dyn Fn(Option<Word>) -> c_int,
}

/// Keeps the checker quiet on this thread until it is dropped, by an exception too.
struct Muted(Checker);

impl Drop for Muted {
    fn drop(&mut self) {
        let _ = self.0.set_muted(false);
    }
}

impl Checked<'_> {
    /// Any call may deliver a message into a fenced buffer, which another thread may fence while
    /// the call lasts. If neither can happen, the checker is left to watch MPI too.
    pub fn forward(&self, statuses: Option<Word>) -> c_int {
        let may_deliver = fence::any() || IS_CONCURRENT.load(Relaxed);
        let _muted =
            (may_deliver && self.checker.set_muted(true).is_ok()).then(|| Muted(self.checker));
        (self.onward)(statuses)
    }

    pub fn forward_then(&self, after: impl FnOnce()) -> c_int {
        let code = self.forward(None);
        if code == SUCCESS {
            guard::call(after);
        }
        code
    }

    /// The handles in an array that the call was given.
    pub fn handles(&self, count: c_int, array: Word) -> Vec<Handle> {
        let count = if array.is_null() {
            0
        } else {
            count.max(0) as usize
        };
        // SAFETY: every caller names an argument that is an array of so many handles.
        (0..count)
            .map(|index| unsafe { self.call.mpi.handle_at(array, index) })
            .collect()
    }

    pub fn new_request(&self) -> Handle {
        self.handles(1, self.call.last_argument())[0]
    }
}
