//! The eight forms of wait and test: which requests each one finished, and with which status.

use std::ffi::c_int;
use std::sync::OnceLock;

use tau::facade::guard;

use super::requests::finished;
use super::scratch::Scratch;
use crate::call::Call;
use crate::handles::requests::{self, Claims, Pending, claim_all};
use crate::library::{Handle, Mpi, SUCCESS, Statuses, Word};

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
    complete(call, |[request]| (1, request, Form::All { flag: None }))
}

pub fn test(call: &mut Call) -> c_int {
    complete(call, |[request, flag]| {
        (1, request, Form::All { flag: Some(flag) })
    })
}

pub fn wait_all(call: &mut Call) -> c_int {
    complete(call, |[count, array]| {
        (count.int(), array, Form::All { flag: None })
    })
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
    match requests::any() {
        true => complete_tracked(call, shape),
        false => call.forward(),
    }
}

#[inline(never)]
fn complete_tracked<const N: usize>(call: &mut Call, shape: impl Fn([Word; N]) -> Shape) -> c_int {
    let (count, array, form) = shape(call.arguments(0));
    if count <= 0 || array.is_null() {
        return call.forward();
    }
    let count = count as usize;
    let mpi = call.mpi;
    // SAFETY: the array has `count` requests.
    let handle = move |index| unsafe { mpi.handle_at(array, index) };
    let Some((mut scratch, claims_first)) = guard::probe(|| {
        let mut scratch = Scratch::take();
        // The call clears the handles that it frees, so they are claimed or copied first. A claim
        // costs more, but once a handle is free another thread may be given it.
        let claims_first = matches!(form, Form::All { flag: None }) || allows_concurrent_calls(mpi);
        if claims_first {
            claim_all(&mut scratch.claims, (0..count).map(handle));
        } else {
            scratch.copies.extend((0..count).map(handle));
        }
        if scratch.statuses.len() < count {
            scratch.statuses.resize(count, [0; 3]);
        }
        Some((scratch, claims_first))
    }) else {
        return call.forward();
    };
    let Scratch {
        claims,
        copies,
        statuses: room,
    } = &mut *scratch;
    let statuses = Statuses::new(mpi, call.last_argument(), || {
        // MPI need not write every field of a status.
        let count = if matches!(form, Form::Any { .. }) {
            1
        } else {
            count
        };
        room.iter_mut()
            .take(count)
            .for_each(|status| *status = [0; 3]);
        room
    });
    let code = call.forward_with_last(statuses.address);

    guard::probe(|| {
        let has_errors = code == mpi.abi.err_in_status && !matches!(form, Form::Any { .. });
        // SAFETY: with either code, MPI has stored its results, and a status for each request that
        // they name. `MPI_UNDEFINED` is negative.
        unsafe {
            let int = |result: Word, index| usize::try_from(result.read::<c_int>(index)).ok();
            let finish = |pending: &mut Pending, position| match if has_errors {
                statuses.error(position)
            } else {
                SUCCESS
            } {
                SUCCESS => finished(call, pending, Some(statuses.get(position))),
                error if error == mpi.abi.err_pending => {}
                _ => finished(call, pending, None),
            };
            let (named, indices) = match form {
                _ if code != SUCCESS && !has_errors => (0, Word(0)),
                Form::All { flag } => {
                    if has_errors || flag.is_none_or(|flag| int(flag, 0) != Some(0)) {
                        if !claims_first {
                            claim_all(claims, copies.drain(..));
                        }
                        (claims.iter_mut()).for_each(|(index, pending)| finish(pending, *index));
                    }
                    (0, Word(0))
                }
                Form::Any { index } => (1, index),
                Form::Some { count, indices } => (int(count, 0).unwrap_or(0), indices),
            };
            for position in 0..named {
                let claim = int(indices, position).and_then(|index| claim(claims, copies, index));
                if let Some(pending) = claim {
                    finish(pending, position);
                }
            }
        }
        if code != SUCCESS {
            for index in (0..count).filter(|&index| handle(index) == mpi.request_null) {
                claim(claims, copies, index);
            }
        }
        while let Some((index, pending)) = claims.pop() {
            if handle(index) != mpi.request_null {
                requests::put(handle(index), pending);
            }
        }
    });
    guard::probe(|| scratch.keep());
    code
}

/// The request at `index`, if it is one of ours. With no copies, all were claimed, in order.
fn claim<'a>(claims: &'a mut Claims, copies: &[Handle], index: usize) -> Option<&'a mut Pending> {
    let place = match copies.get(index) {
        None => claims.binary_search_by_key(&index, |claim| claim.0).ok()?,
        Some(&request) => {
            claims.push((index, requests::take(request)?));
            claims.len() - 1
        }
    };
    Some(&mut claims[place].1)
}

fn allows_concurrent_calls(mpi: &Mpi) -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    *ANSWER.get_or_init(|| mpi.allows_concurrent_calls())
}
