//! Checks the buffers of MPI calls with the memory checker. `docs/debug-crashes-and-buffers.md` is the manual.
//!
//! The checks go around the wrappers, and share no state with them. `kind` says what a function
//! does with memory, `transfer` checks that, and `pending` watches it until its request completes.

mod buffer;
mod checked_call;
mod checker;
mod collective;
mod completion;
mod fence;
mod kind;
mod pending;
mod report;
mod snapshot;
mod transfer;

use std::ffi::{CStr, c_int};
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::guard;

use self::checked_call::Checked;
use self::checker::IS_CONCURRENT;
pub use self::checker::is_on;
use self::kind::{Kind, Mode, Shape};
use self::report::Origin;
use self::transfer::{Arrival, Transfer};
use crate::call::Call;
use crate::library::{SUCCESS, Statuses, Word, instances};

/// Makes the call, and checks its buffers. `onward` makes it, with another last argument if given
/// one. A nested call is MPI's own or a callback's: it is followed only if it may end a request.
pub fn around(
    call: &Call,
    function: &'static CStr,
    is_nested: bool,
    onward: &dyn Fn(Option<Word>) -> c_int,
) -> c_int {
    let Some(checker) = guard::probe(checker::select) else {
        return onward(None);
    };
    let name = function.to_str().unwrap_or_default();
    let checked = Checked {
        call,
        origin: Origin {
            function: name,
            return_address: call.arguments.return_address(),
        },
        checker,
        onward,
    };
    let code = match guard::probe(|| Some(Kind::of(name))).unwrap_or(Kind::Other) {
        Kind::Complete(form) => completion::complete(&checked, form),
        Kind::FreeRequest => free_request(&checked),
        _ if is_nested => return onward(None),
        Kind::Transfer(shape, mode) => check_transfer(&checked, shape, mode),
        Kind::Start => start(&checked, 1, call.arguments::<1>(0)[0]),
        Kind::StartAll => {
            let [count, requests] = call.arguments(0);
            start(&checked, count.int(), requests)
        }
        Kind::Init => checked.forward_then(|| {
            IS_CONCURRENT.store(instances::allow_concurrent_calls(call.mpi), Relaxed);
        }),
        Kind::Finalize => checked.forward_then(pending::abandon_all),
        Kind::Other => checked.forward(None),
    };
    guard::probe(pending::mend_fences);
    code
}

fn check_transfer(checked: &Checked, shape: Shape, mode: Mode) -> c_int {
    let Some(mut transfer) = guard::call(|| Transfer::of(checked, shape)) else {
        // Even one that touches no memory may fail.
        return match mode {
            Mode::Persistent => checked.forward_then(|| {
                pending::keep_plan(checked.new_request(), Transfer::empty(checked, shape))
            }),
            _ => checked.forward(None),
        };
    };
    if mode == Mode::Persistent {
        return checked.forward_then(|| pending::keep_plan(checked.new_request(), transfer));
    }
    let verdict = guard::call(|| transfer.check(checked.origin));
    if mode == Mode::Nonblocking {
        // The MPICH family does not fill in the status of `MPI_Isendrecv`.
        let is_exchange = matches!(shape, Shape::SendAndReceive | Shape::SendAndReplace);
        transfer.has_no_status |= is_exchange && !checked.call.mpi.is_open_mpi;
        return checked.forward_then(|| {
            pending::watch(
                checked.new_request(),
                checked.origin,
                transfer.into(),
                verdict,
            )
        });
    }
    if !transfer.is_sized_by_status() {
        return checked.forward_then(|| transfer.define(Arrival::All));
    }
    let room = &mut [[0; 4]];
    let status = Statuses::new(checked.call.mpi, checked.call.last_argument(), || room);
    let code = checked.forward(Some(status.address));
    if code == SUCCESS {
        // SAFETY: MPI has filled in the status.
        guard::call(|| transfer.define(Arrival::of(unsafe { status.get(0) })));
    }
    code
}

fn start(checked: &Checked, count: c_int, requests: Word) -> c_int {
    let started: Vec<_> = guard::call(|| {
        let check = |(index, request)| {
            let plan = pending::plan(request)?;
            Some((index, request, plan.check(checked.origin), plan))
        };
        let handles = checked.handles(count, requests).into_iter();
        handles.enumerate().filter_map(check).collect()
    });
    checked.forward_then(|| {
        // Open MPI may replace a request that it starts.
        let handles = checked.handles(count, requests);
        for (index, old, verdict, plan) in started {
            pending::move_plan(old, handles[index]);
            pending::watch(handles[index], checked.origin, plan, verdict);
        }
    })
}

fn free_request(checked: &Checked) -> c_int {
    let request = checked.call.last_argument();
    guard::call(|| {
        checked
            .handles(1, request)
            .into_iter()
            .for_each(pending::abandon)
    });
    checked.forward(None)
}
