//! Checks the buffers of MPI calls with the memory checker. `docs/memory-checking.md` is the manual.
//!
//! The checks go around the wrappers, and share no state with them. `kind` says what a function
//! does with memory, `transfer` checks that, and `flights` watches it until its request completes.

mod buffer;
mod collective;
mod completion;
mod fence;
mod flights;
mod kind;
mod report;
mod snapshot;
mod transfer;

use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::memchecker::{self, Component, MpiCheck};
use tau::facade::{guard, settings};

use self::kind::{Kind, Mode, Shape};
use self::report::Origin;
use self::transfer::{Arrival, Transfer};
use crate::abi::SUCCESS;
use crate::call::{Call, Word};
use crate::mpi::Handle;
use crate::status::Statuses;

/// Cleared by the first call, if there is nothing to do.
static MAY_BE_ON: AtomicBool = AtomicBool::new(true);
/// Whether MPI was started with `MPI_THREAD_MULTIPLE`.
static IS_CONCURRENT: AtomicBool = AtomicBool::new(false);

type Checker = &'static dyn Component;

/// All that the checks cost a program that runs under no checker.
#[inline(always)]
pub fn may_be_on() -> bool {
    MAY_BE_ON.load(Relaxed)
}

pub fn turn_off() {
    MAY_BE_ON.store(false, Relaxed);
}

fn checker() -> Option<Checker> {
    let is_wanted = settings::get().memchecker.mpi_check != MpiCheck::Off;
    let checker = is_wanted.then(|| memchecker::select().ok()).flatten();
    if checker.is_none() {
        turn_off();
    }
    checker
}

/// Makes the call, and checks its buffers. `onward` makes it, with another last argument if given
/// one. A nested call is MPI's own or a callback's: it is followed only if it may end a request.
pub fn around(
    call: &Call,
    return_address: usize,
    is_nested: bool,
    onward: &dyn Fn(Option<Word>) -> c_int,
) -> c_int {
    let Some(checker) = guard::probe(checker) else {
        return onward(None);
    };
    let name = call
        .function
        .symbol
        .public_name()
        .to_str()
        .unwrap_or_default();
    let checked = Checked {
        call,
        origin: Origin {
            function: name,
            return_address,
        },
        checker,
        onward,
    };
    let code = match Kind::of(name) {
        Kind::Complete(form) => completion::complete(&checked, form),
        Kind::FreeRequest => checked.free_request(),
        _ if is_nested => return onward(None),
        Kind::Transfer(shape, mode) => checked.transfer(shape, mode),
        Kind::Start => checked.start(1, call.arguments::<1>(0)[0]),
        Kind::StartAll => {
            let [count, requests] = call.arguments(0);
            checked.start(count.int(), requests)
        }
        Kind::Init => checked.forward_then(|| {
            IS_CONCURRENT.store(call.mpi.allows_concurrent_calls(), Relaxed);
        }),
        Kind::Finalize => checked.forward_then(flights::abandon_all),
        Kind::Other => checked.forward(None),
    };
    guard::probe(flights::mend_fences);
    code
}

/// One call, under a checker.
struct Checked<'a> {
    call: &'a Call,
    origin: Origin,
    checker: Checker,
    onward: &'a dyn Fn(Option<Word>) -> c_int,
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
    fn forward(&self, statuses: Option<Word>) -> c_int {
        let may_deliver = fence::any() || IS_CONCURRENT.load(Relaxed);
        let _muted =
            (may_deliver && self.checker.set_muted(true).is_ok()).then(|| Muted(self.checker));
        (self.onward)(statuses)
    }

    fn forward_then(&self, after: impl FnOnce()) -> c_int {
        let code = self.forward(None);
        if code == SUCCESS {
            guard::call(after);
        }
        code
    }

    /// The handles in an array that the call was given.
    fn handles(&self, count: c_int, array: Word) -> Vec<Handle> {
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

    fn new_request(&self) -> Handle {
        self.handles(1, self.call.last_argument())[0]
    }

    fn transfer(&self, shape: Shape, mode: Mode) -> c_int {
        let Some(transfer) = guard::call(|| Transfer::of(self, shape)) else {
            return self.forward(None);
        };
        if mode == Mode::Persistent {
            return self.forward_then(|| flights::keep_plan(self.new_request(), transfer));
        }
        let verdict = guard::call(|| transfer.check(self.origin));
        if mode == Mode::Nonblocking {
            return self.forward_then(|| {
                flights::launch(self.new_request(), self.origin, transfer.into(), verdict)
            });
        }
        if !transfer.is_sized_by_status() {
            return self.forward_then(|| transfer.define(Arrival::All));
        }
        let mut status = Statuses::new(self.call.mpi, self.call.last_argument(), 1);
        let code = self.forward(Some(status.address()));
        if code == SUCCESS {
            // SAFETY: MPI has filled in the status.
            guard::call(|| transfer.define(Arrival::of(unsafe { status.get(0) })));
        }
        code
    }

    fn start(&self, count: c_int, requests: Word) -> c_int {
        let started: Vec<_> = guard::call(|| {
            let check = |request| {
                let plan = flights::plan(request)?;
                Some((request, plan.check(self.origin), plan))
            };
            self.handles(count, requests)
                .into_iter()
                .filter_map(check)
                .collect()
        });
        self.forward_then(|| {
            for (request, verdict, plan) in started {
                flights::launch(request, self.origin, plan, verdict);
            }
        })
    }

    fn free_request(&self) -> c_int {
        let request = self.call.last_argument();
        guard::call(|| {
            self.handles(1, request)
                .into_iter()
                .for_each(flights::abandon)
        });
        self.forward(None)
    }
}
