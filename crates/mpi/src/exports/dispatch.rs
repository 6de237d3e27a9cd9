//! Decides whether a call is the program's, times it, and passes it on.

use std::cell::Cell;
use std::ffi::c_int;
use std::ptr;

use tau::facade::measure::Timer;
use tau::facade::{guard, warn};

use super::function::{Function, Handler, Handling, Route};
use crate::buffer_checks;
use crate::call::current::{Called, Slot};
use crate::call::{Arguments, Call, Running};
use crate::handles::requests;
use crate::library::{Mpi, SUCCESS, Word};

/// An error class in every MPI.
const ERR_UNAVAILABLE: c_int = 15;

/// A call, with the way that it takes.
#[derive(Clone, Copy)]
struct Routed {
    function: &'static Function,
    route: &'static Route,
    arguments: Arguments,
}

/// # Safety
/// `entry` is the address of a `Function`, plus one for a call by its `PMPI_` name, and `frame` is
/// that of a call of the function.
pub unsafe extern "C-unwind" fn dispatch(entry: *const Function, frame: *mut Word) -> c_int {
    let by_profiling_name = entry.addr() & 1 != 0;
    // SAFETY: the caller vouches for both.
    let (function, arguments) = unsafe {
        let function = &*entry.map_addr(|address| address & !1);
        (function, Arguments::new(frame, function.arity))
    };
    let slot = Slot::own();
    match function.known_route(by_profiling_name, arguments.return_address()) {
        Some(
            route @ &Route {
                is_plain: true,
                timer: Some(timer),
                ..
            },
        ) if slot.last_entered().is_none() => {
            let routed = Routed {
                function,
                route,
                arguments,
            };
            slot.make_known();
            let _inside = slot.enter(function, arguments);
            routed.timed(
                timer,
                #[inline(always)]
                || routed.handled(route.handlers[0], true),
            )
        }
        route => dispatch_in_full(function, by_profiling_name, route, arguments),
    }
}

/// For a first call, and for any that is not plainly the program's.
#[inline(never)]
fn dispatch_in_full(
    function: &'static Function,
    by_profiling_name: bool,
    route: Option<&'static Route>,
    arguments: Arguments,
) -> c_int {
    let find =
        || guard::call(|| function.find_route(by_profiling_name, arguments.return_address()));
    let Some(route) = route.or_else(find) else {
        return report_missing(function);
    };
    let (routed, slot) = (
        Routed {
            function,
            route,
            arguments,
        },
        Slot::own(),
    );
    let outer = match route.timer {
        Some(_) if !route.is_from_mpi => slot.running(Some(arguments)),
        _ => slot.last_entered(),
    };
    // Another tool has led the call back here.
    let is_again = by_profiling_name && outer.is_some_and(|it| ptr::addr_eq(it.function, function));
    if !route.leads_to_mpi || is_again {
        return routed.forward();
    }
    let is_tools =
        || (route.tool.as_ref()).is_some_and(|it| guard::call_openly(|| it.is_busy_with_itself()));
    let timer = route.timer.filter(|_| outer.is_none() && !is_tools());
    timer.inspect(|_| slot.make_known());
    let _inside = outer.is_none().then(|| slot.enter(function, arguments));
    let Some(mpi) = route.mpi.filter(|_| buffer_checks::is_on()) else {
        return routed.in_full(timer);
    };
    let with_last = |last: Option<Word>| {
        let given = arguments.last();
        arguments.set_last(last.unwrap_or(given));
        let code = routed.in_full(timer);
        arguments.set_last(given);
        code
    };
    // Only read: the checks go on through `with_last`.
    let call = routed.call(mpi, false);
    buffer_checks::around(
        &call,
        function.symbol.public_name(),
        outer.is_some(),
        &with_last,
    )
}

impl Routed {
    #[inline(always)]
    fn forward(self) -> c_int {
        // SAFETY: the target is the function that the program called.
        unsafe { self.arguments.pass_to(self.route.target) }
    }

    #[inline(always)]
    fn call(self, mpi: &'static Mpi, is_recorded: bool) -> Call {
        Call {
            mpi,
            is_recorded,
            target: self.route.target,
            arguments: self.arguments,
            is_large: self.function.is_large,
            bytes: Cell::new(None),
        }
    }

    /// With what the call has moved.
    #[inline(always)]
    fn handled(self, handler: Option<Handler>, is_recorded: bool) -> (c_int, Option<u64>) {
        let result = match handler.zip(self.route.mpi) {
            Some((handler, mpi)) => {
                let mut call = self.call(mpi, is_recorded);
                (handler(&mut call), call.bytes.get())
            }
            None => (self.forward(), None),
        };
        if let Some((poster, mpi)) = self.route.poster.filter(|_| result.0 == SUCCESS) {
            // SAFETY: the poster is the function's.
            unsafe { poster.note(mpi, self.arguments) };
        }
        result
    }

    #[inline(always)]
    fn timed(self, timer: &'static Timer, call: impl FnOnce() -> (c_int, Option<u64>)) -> c_int {
        let site = match self.route.has_sites {
            // SAFETY: the arguments are those of a call that is running.
            true => unsafe { self.function.site(self.arguments.caller()) },
            false => None,
        };
        let running = Running::start(timer, site);
        let (code, bytes) = call();
        running.stop(bytes);
        code
    }

    fn in_full(self, timer: Option<&'static Timer>) -> c_int {
        let call = || {
            if let Handling::Always(around) = self.function.handling {
                return (around(&mut || self.forward()), None);
            }
            let then = requests::now();
            let result = self.handled(
                self.route.handlers[usize::from(timer.is_none())],
                timer.is_some(),
            );
            if let Some(mpi) = self.route.mpi
                && self.route.may_reuse_request
                && result.0 == SUCCESS
                && requests::any()
            {
                guard::probe(|| {
                    // SAFETY: MPI has stored a request there.
                    requests::note_new(unsafe { mpi.handle_at(self.arguments.last(), 0) }, then)
                });
            }
            result
        };
        match timer {
            Some(timer) => self.timed(timer, call),
            None => call().0,
        }
    }
}

#[cold]
fn report_missing(function: &Function) -> c_int {
    guard::probe(|| {
        warn!(
            "{} was called, but no MPI library in this process has it; \
         link MPI as a shared library, after -Wl,--no-as-needed",
            function.symbol.public_name().to_string_lossy()
        )
    });
    ERR_UNAVAILABLE
}
