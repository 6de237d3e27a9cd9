//! The eight forms of wait and test: which requests each one finished, and with which status.

use std::ffi::c_int;
use std::sync::OnceLock;

use smallvec::SmallVec;
use tau::guard;

use crate::abi::SUCCESS;
use crate::call::{Call, Word};
use crate::mpi::Handle;
use crate::requests::{self, Pending};
use crate::status::{Status, Statuses};

/// How a call says which requests it finished. The words point to its results.
#[derive(Clone, Copy)]
enum Form {
    /// All of them, unless the flag is there and false.
    All {
        flag: Option<Word>,
    },
    Any {
        index: Word,
    },
    Some {
        count: Word,
        indices: Word,
    },
}

pub fn wait(call: &mut Call) -> c_int {
    let [request] = call.arguments(0);
    complete(call, 1, request, Form::All { flag: None })
}

pub fn test(call: &mut Call) -> c_int {
    let [request, flag] = call.arguments(0);
    complete(call, 1, request, Form::All { flag: Some(flag) })
}

pub fn wait_all(call: &mut Call) -> c_int {
    let [count, requests] = call.arguments(0);
    complete(call, count.int(), requests, Form::All { flag: None })
}

pub fn test_all(call: &mut Call) -> c_int {
    let [count, requests, flag] = call.arguments(0);
    complete(call, count.int(), requests, Form::All { flag: Some(flag) })
}

/// A test that finishes nothing gives `MPI_UNDEFINED` as the index.
pub fn any(call: &mut Call) -> c_int {
    let [count, requests, index] = call.arguments(0);
    complete(call, count.int(), requests, Form::Any { index })
}

pub fn some(call: &mut Call) -> c_int {
    let [given, requests, count, indices] = call.arguments(0);
    complete(call, given.int(), requests, Form::Some { count, indices })
}

#[inline(always)]
fn complete(call: &mut Call, count: c_int, requests: Word, form: Form) -> c_int {
    match requests::any() && count > 0 && !requests.is_null() {
        true => complete_tracked(call, count as usize, requests, form),
        false => call.forward(),
    }
}

fn complete_tracked(call: &mut Call, count: usize, array: Word, form: Form) -> c_int {
    let mpi = call.mpi;
    let status_count = if matches!(form, Form::Any { .. }) {
        1
    } else {
        count
    };
    let mut statuses = Statuses::new(mpi, call.last_argument(), status_count);
    // SAFETY: the array has `count` requests.
    let handle_now = |index| unsafe { mpi.handle_at(array, index) };
    let mut watched = Watched {
        handles: (0..count).map(handle_now).collect(),
        claimed: SmallVec::new(),
        has_claimed_all: false,
    };
    // A wait for all will need them all. And once a handle is free, another thread may be given it.
    if matches!(form, Form::All { flag: None }) || allows_concurrent_calls(call) {
        guard::probe(|| watched.claim_all());
    }
    let code = call.forward_with_last(statuses.address());
    guard::probe(|| {
        let has_errors = code == mpi.abi.err_in_status && !matches!(form, Form::Any { .. });
        let mut finish = |index: usize, position: usize| {
            // SAFETY: MPI has filled in this status, with an error code if it said so.
            let status = || unsafe {
                match has_errors.then(|| statuses.error(position)) {
                    None | Some(SUCCESS) => Ending::Done(statuses.get(position)),
                    Some(error) if error == mpi.abi.err_pending => Ending::NotYet,
                    Some(_) => Ending::Failed,
                }
            };
            watched.finish(call, index, status);
        };
        // SAFETY: with either code, MPI has stored its results. `MPI_UNDEFINED` is negative.
        unsafe {
            let int = |result: Word, index| usize::try_from(result.read::<c_int>(index)).ok();
            match form {
                _ if code != SUCCESS && !has_errors => {}
                Form::All { flag: Some(flag) } if !has_errors && int(flag, 0) == Some(0) => {}
                Form::All { .. } => (0..count).for_each(|index| finish(index, index)),
                Form::Any { index } => int(index, 0).into_iter().for_each(|index| finish(index, 0)),
                Form::Some { count, indices } => {
                    (0..int(count, 0).unwrap_or(0)).for_each(|position| {
                        finish(int(indices, position).unwrap_or(usize::MAX), position)
                    })
                }
            }
        }
        if code != SUCCESS {
            for index in (0..count).filter(|&index| handle_now(index) == mpi.request_null) {
                watched.finish(call, index, || Ending::Failed);
            }
        }
        for (index, pending) in watched.claimed.drain(..) {
            if handle_now(index) != mpi.request_null {
                requests::put(watched.handles[index], pending);
            }
        }
    });
    code
}

fn allows_concurrent_calls(call: &Call) -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    guard::probe(|| *ANSWER.get_or_init(|| call.mpi.allows_concurrent_calls()))
}

enum Ending {
    NotYet,
    Done(Status),
    Failed,
}

/// The requests of one call.
struct Watched {
    /// As they were before the call, which clears those that it frees.
    handles: SmallVec<[Handle; 16]>,
    /// Taken out of the shared map, with their indices. In order, if all were claimed at once.
    claimed: SmallVec<[(usize, Pending); 4]>,
    has_claimed_all: bool,
}

impl Watched {
    #[inline]
    fn claim_all(&mut self) {
        let all = self.handles.iter().copied().enumerate();
        requests::take_each(all, |index, pending| self.claimed.push((index, pending)));
        self.has_claimed_all = true;
    }

    /// The ending is asked for only if the request is one of ours.
    #[inline]
    fn finish(&mut self, call: &Call, index: usize, ending: impl FnOnce() -> Ending) {
        let place = if self.has_claimed_all {
            self.claimed.binary_search_by_key(&index, |one| one.0).ok()
        } else {
            let end = self.claimed.len();
            let one = self.handles.get(index).map(|&handle| (index, handle));
            requests::take_each(one.into_iter(), |index, pending| {
                self.claimed.push((index, pending))
            });
            Some(end)
        };
        if let Some((_, pending)) = place.and_then(|place| self.claimed.get_mut(place)) {
            match ending() {
                Ending::NotYet => {}
                Ending::Done(status) => pending.finished(call, Some(status)),
                Ending::Failed => pending.finished(call, None),
            }
        }
    }
}
