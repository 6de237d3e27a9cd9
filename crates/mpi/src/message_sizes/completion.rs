//! The eight forms of wait and test: which requests each one finished, and with which status.

use std::ffi::c_int;
use std::mem::transmute;

use tau::facade::guard;
use tau_format::trace::Stage;

use super::requests::finished;
use super::scratch::Scratch;
use super::tracing;
use crate::call::Call;
use crate::handles::requests::{self, Moment, Transfer};
use crate::library::{Handle, SUCCESS, Status, Statuses, Symbol, Word};

/// How a call says which requests it finished. The words point to its results.
#[derive(Clone, Copy)]
enum Form {
    /// All of them, unless the flag is there and false.
    All {
        flag: Option<Word>,
    },
    WaitAll,
    Any {
        index: Word,
    },
    Some {
        count: Word,
        indices: Word,
    },
}

pub fn wait(call: &mut Call) -> c_int {
    complete(call, |[request]| (1, request, Form::All { flag: None }))
}

pub fn test(call: &mut Call) -> c_int {
    complete(call, |[request, flag]| {
        (1, request, Form::All { flag: Some(flag) })
    })
}

pub fn wait_all(call: &mut Call) -> c_int {
    complete(call, |[count, array]| (count.int(), array, Form::WaitAll))
}

pub fn test_all(call: &mut Call) -> c_int {
    complete(call, |[count, array, flag]| {
        (count.int(), array, Form::All { flag: Some(flag) })
    })
}

/// A test that finishes nothing gives `MPI_UNDEFINED` as the index.
pub fn any(call: &mut Call) -> c_int {
    complete(call, |[count, array, index]| {
        (count.int(), array, Form::Any { index })
    })
}

pub fn some(call: &mut Call) -> c_int {
    complete(call, |[given, array, count, indices]| {
        (given.int(), array, Form::Some { count, indices })
    })
}

/// How many requests there are, their array, and the form.
type Shape = (c_int, Word, Form);

#[inline(always)]
fn complete<const N: usize>(call: &mut Call, shape: impl Fn([Word; N]) -> Shape) -> c_int {
    match requests::any() || guard::probe(|| tracing::is_on(call)) {
        true => complete_tracked(call, shape),
        false => call.forward(),
    }
}

/// The requests of a call, as they are now and as they were before it.
struct Requests {
    count: usize,
    array: Word,
    copies: Word,
    copied: Moment,
}

#[inline(never)]
fn complete_tracked<const N: usize>(call: &mut Call, shape: impl Fn([Word; N]) -> Shape) -> c_int {
    let (mpi, (count, array, form)) = (call.mpi, shape(call.arguments(0)));
    if count <= 0 || array.is_null() {
        return call.forward();
    }
    let count = count as usize;
    // SAFETY: the array has `count` requests.
    let Some(mut scratch) = guard::probe(|| Some(unsafe { Scratch::with_copy(mpi, array, count) }))
    else {
        return call.forward();
    };
    let requests = Requests {
        count,
        array,
        copies: scratch.copies(),
        copied: requests::now(),
    };
    let is_ignored = call.last_argument().0 == mpi.abi.status_ignore;
    let statuses = Statuses::new(mpi, call.last_argument(), || scratch.statuses());
    // Given statuses, Open MPI keeps a persistent request's error to itself.
    let looks_first = matches!(form, Form::WaitAll)
        && is_ignored
        && mpi.is_open_mpi
        && guard::probe(|| {
            requests::any_persistent((0..count).map(|index| requests.old(call, index)))
        });
    let (code, has_statuses) = match looks_first {
        true => {
            let are_good = requests.await_statuses(call, &statuses);
            let code = call.forward();
            (code, are_good && code == SUCCESS)
        }
        false => (call.forward_with_last(statuses.address), true),
    };
    // SAFETY: the form is that of the call, which has returned this code.
    let used = guard::probe(|| unsafe {
        requests.settle(call, form, code, has_statuses.then_some(&statuses))
    });
    guard::probe(|| scratch.keep(if is_ignored { used } else { 0 }));
    code
}

impl Requests {
    #[inline(always)]
    fn old(&self, call: &Call, index: usize) -> Handle {
        assert!(index < self.count);
        // SAFETY: the copy has so many.
        unsafe { call.mpi.handle_at(self.copies, index) }
    }

    #[inline(always)]
    fn is_freed(&self, call: &Call, index: usize) -> bool {
        // SAFETY: the array has so many.
        index < self.count
            && unsafe { call.mpi.handle_at(self.array, index) } == call.mpi.request_null
    }

    /// It has no status if it failed.
    #[inline(always)]
    fn finish(&self, call: &Call, index: usize, status: impl FnOnce() -> Option<Status>) {
        let request = self.old(call, index);
        if request == call.mpi.request_null {
            return;
        }
        tracing::request(call, Stage::Finished, request);
        if let Some(mut pending) = requests::take(request, self.copied) {
            finished(call, &mut pending, status());
            if !self.is_freed(call, index) {
                pending.put(request);
            }
        }
    }

    /// Records what the call has finished. Returns how many statuses MPI may have written.
    ///
    /// # Safety
    /// The call has this form, and has returned this code.
    #[inline(always)]
    unsafe fn settle(
        &self,
        call: &Call,
        form: Form,
        code: c_int,
        statuses: Option<&Statuses>,
    ) -> usize {
        let abi = call.mpi.abi;
        let has_errors = code == abi.err_in_status && !matches!(form, Form::Any { .. });
        let statuses = statuses.filter(|_| code == SUCCESS || has_errors);
        // SAFETY: with either code, MPI has stored its results, and a status for each request that
        // they name. `MPI_UNDEFINED` is negative.
        let used = statuses.map(|statuses| unsafe {
            let int = |result: Word, index| usize::try_from(result.read::<c_int>(index)).ok();
            let (named, indices) = match form {
                Form::All { flag: Some(flag) } if !has_errors && int(flag, 0) == Some(0) => {
                    (0, None)
                }
                Form::All { .. } | Form::WaitAll => (self.count, None),
                Form::Any { index } => (1, Some(index)),
                Form::Some { count, indices } => (int(count, 0).unwrap_or(0), Some(indices)),
            };
            for position in 0..named {
                let error = if has_errors {
                    statuses.error(position)
                } else {
                    SUCCESS
                };
                let index = indices.map_or(Some(position), |indices| int(indices, position));
                if let Some(index) = index.filter(|_| error != abi.err_pending) {
                    self.finish(call, index, || {
                        (error == SUCCESS).then(|| statuses.get(position))
                    });
                }
            }
            named
        });
        if code != SUCCESS || used.is_none() {
            let freed = (0..self.count).filter(|&index| self.is_freed(call, index));
            freed.for_each(|index| self.finish(call, index, || None));
            return self.count;
        }
        used.unwrap_or(0)
    }

    /// Waits as `MPI_Waitall` would, but leaves the requests to that. Returns `false` as soon as one
    /// has failed, since the others may then never finish.
    #[cold]
    fn await_statuses(&self, call: &Call, statuses: &Statuses) -> bool {
        type GetStatus = unsafe extern "C-unwind" fn(Handle, *mut c_int, Word) -> c_int;
        static GET_STATUS: Symbol = Symbol::new("PMPI_Request_get_status\0");
        let all = || Vec::from_iter((0..self.count).map(|index| (index, self.old(call, index))));
        let mut left = guard::probe(all);
        let Some(ask) = GET_STATUS.own() else {
            return false;
        };
        let mut are_good = !left.is_empty();
        while are_good && !left.is_empty() {
            left.retain(|&(index, request)| {
                let (status, mut is_complete) = (statuses.address_of(index), 0 as c_int);
                // SAFETY: the request is the program's. The status is ours, and was zeros.
                unsafe {
                    let is_good =
                        || statuses.error(index) == SUCCESS && fits(request, statuses.get(index));
                    are_good = are_good
                        && transmute::<usize, GetStatus>(ask)(
                            request,
                            &raw mut is_complete,
                            status,
                        ) == SUCCESS
                        && (is_complete == 0 || guard::probe(is_good));
                }
                is_complete == 0
            });
        }
        are_good
    }
}

fn fits(request: Handle, status: Status) -> bool {
    match requests::get(request).map(|pending| pending.transfer) {
        Some(Transfer::Receive { most_bytes, .. }) => status.bytes <= most_bytes,
        _ => true,
    }
}
