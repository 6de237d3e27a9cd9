//! Waits and tests: which transfers each one ends, and with which status.

use std::ffi::c_int;

use rustc_hash::FxHashMap;
use tau::facade::guard;

use super::checked_call::Checked;
use super::kind::Form;
use super::pending::{self, Pending};
use super::transfer::Arrival;
use crate::call::Call;
use crate::library::{Handle, SUCCESS, Statuses, Word};

pub fn complete(checked: &Checked, form: Form) -> c_int {
    let call = checked.call;
    let [first, second] = call.arguments(0);
    // Claimed first: once MPI has freed a handle, it may give it to another thread.
    let (mut room, requests, mut claimed): (_, Vec<Handle>, FxHashMap<Handle, Vec<Pending>>) =
        guard::call(|| {
            let requests = match form {
                Form::GetStatus => vec![call.mpi.handle(first)],
                Form::Wait | Form::Test => checked.handles(1, first),
                _ => checked.handles(first.int(), second),
            };
            let claim = |&request| Some((request, pending::take(request)?));
            let claimed = requests.iter().filter_map(claim).collect();
            (vec![[0; 4]; requests.len()], requests, claimed)
        });
    if claimed.is_empty() {
        return checked.forward(None);
    }
    // Given statuses, Open MPI keeps a persistent request's error to itself.
    if form == Form::WaitAll
        && call.last_argument().0 == call.mpi.abi.status_ignore
        && call.mpi.is_open_mpi
        && guard::call(|| {
            requests
                .iter()
                .any(|&request| pending::plan(request).is_some())
        })
    {
        let code = checked.forward(None);
        let end = |transfer: Pending| match code {
            SUCCESS => transfer.complete(checked.origin, || Arrival::All),
            _ => transfer.abandon(),
        };
        guard::call(|| claimed.into_values().flatten().for_each(end));
        return code;
    }
    let statuses = Statuses::new(call.mpi, call.last_argument(), || &mut room);
    let code = checked.forward(Some(statuses.address));
    guard::call(|| {
        if code != SUCCESS {
            return claimed.into_values().flatten().for_each(Pending::abandon);
        }
        // SAFETY: the call succeeded, and the form was found by the name of its function.
        let completed = unsafe { completed(call, form, requests.len()) };
        for (position, index) in completed.into_iter().enumerate() {
            for transfer in claimed.remove(&requests[index]).into_iter().flatten() {
                // SAFETY: MPI has filled in a status for each completed request, in this order.
                let arrival = || Arrival::of(unsafe { statuses.get(position) });
                transfer.complete(checked.origin, arrival);
            }
        }
        claimed
            .into_iter()
            .for_each(|(request, transfers)| pending::put(request, transfers));
    });
    code
}

/// The indices of the requests that the call completed, out of `count`.
///
/// # Safety
/// The call has this form, and succeeded.
unsafe fn completed(call: &Call, form: Form, count: usize) -> Vec<usize> {
    // SAFETY: the caller vouches that MPI has stored its results. `MPI_UNDEFINED` is negative.
    let int = |result: Word, index| usize::try_from(unsafe { result.read::<c_int>(index) }).ok();
    let all_if = |flag| (0..if int(flag, 0) == Some(0) { 0 } else { count }).collect();
    let [second, third, fourth] = call.arguments(1);
    match form {
        Form::Wait | Form::WaitAll => (0..count).collect(),
        Form::Test | Form::GetStatus => all_if(second),
        Form::TestAll => all_if(third),
        Form::Any => int(third, 0).into_iter().collect(),
        Form::Some => (0..int(third, 0).unwrap_or(0))
            .filter_map(|index| int(fourth, index))
            .collect(),
    }
}
