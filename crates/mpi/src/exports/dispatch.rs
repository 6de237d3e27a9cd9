//! Decides whether a call is the program's, times it, and passes it on.

use std::cell::Cell;
use std::ffi::c_int;
use std::ops::Range;

use tau::facade::measure::Timer;
use tau::facade::sync::Link;
use tau::facade::{guard, message_sizes, warn};

use crate::buffer_checks;
use crate::call::{Arguments, Call, MpiTimer, Running};
use crate::library::{self, Mpi, Symbol, Word, mpi};

/// An error class in every MPI.
const ERR_UNAVAILABLE: c_int = 15;

/// Forwards a call exactly once, and records what it did.
pub type Handler = fn(&mut Call) -> c_int;

/// What is done besides timing.
#[derive(Clone, Copy)]
pub enum Handling {
    TimeOnly,
    /// For the program's own calls.
    Counts(Handler),
    /// For the program's own calls, if messages are tracked.
    Tracks(Handler),
    /// For every call, whoever makes it: it uses up or starts a handle that we may know.
    Follows(Handler),
    /// For every call, and with an unknown MPI too.
    Always(fn(&mut dyn FnMut() -> c_int) -> c_int),
}

/// A row of the table.
pub struct Function {
    symbol: Symbol,
    timer: MpiTimer,
    arity: usize,
    handling: Handling,
    /// For calls by the `MPI_` name, and by the `PMPI_` name.
    routes: [Link<Route>; 2],
}

/// What the first of the program's own calls found out, which holds for the later ones.
struct Route {
    /// The code that calls on the program's behalf.
    callers: Range<usize>,
    target: usize,
    timer: &'static Timer,
    handler: Option<Handler>,
    mpi: &'static Mpi,
}

impl Function {
    pub const fn new(symbol: Symbol, timer: MpiTimer, arity: usize, handling: Handling) -> Self {
        Self {
            symbol,
            timer,
            arity,
            handling,
            routes: [Link::none(), Link::none()],
        }
    }

    fn handler(&self, is_recorded: bool) -> Option<Handler> {
        match self.handling {
            Handling::Counts(handler) if is_recorded => Some(handler),
            Handling::Tracks(handler) if is_recorded && guard::probe(message_sizes::is_tracked) => {
                Some(handler)
            }
            Handling::Follows(handler) => Some(handler),
            _ => None,
        }
    }
}

thread_local! {
    /// Whether the thread is in a wrapped call. MPI calls its own functions, under both names.
    static INSIDE: Cell<bool> = const { Cell::new(false) };
}

/// Marks the thread as inside MPI until it is dropped.
struct Inside<'a> {
    flag: &'a Cell<bool>,
    was: bool,
}

impl<'a> Inside<'a> {
    #[inline(always)]
    fn enter(flag: &'a Cell<bool>) -> Self {
        let was = flag.replace(true);
        Self { flag, was }
    }
}

impl Drop for Inside<'_> {
    fn drop(&mut self) {
        self.flag.set(self.was);
    }
}

#[inline(always)]
fn inside_flag<'a>() -> &'a Cell<bool> {
    // SAFETY: the flag has no destructor and lasts as long as the thread, which a `Cell` cannot leave.
    unsafe { &*INSIDE.with(std::ptr::from_ref) }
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
    let flag = inside_flag();
    let route = function.routes[usize::from(by_profiling_name)].get();
    let Some(route) =
        route.filter(|route| !flag.get() && route.callers.contains(&arguments.return_address()))
    else {
        return match buffer_checks::may_be_on() {
            true => dispatch_checked(function, by_profiling_name, arguments),
            false => dispatch_in_full(function, by_profiling_name, arguments),
        };
    };
    let _inside = Inside::enter(flag);
    let running = Running::start(route.timer);
    let code = match route.handler {
        // SAFETY: the target is the function that the program called.
        None => unsafe { arguments.pass_to(route.target) },
        Some(handler) => handler(&mut Call {
            mpi: route.mpi,
            is_recorded: true,
            target: route.target,
            arguments,
        }),
    };
    running.stop();
    code
}

/// The way of a call while buffers are checked: through the checks, and then as ever.
#[cold]
#[inline(never)]
fn dispatch_checked(
    function: &'static Function,
    by_profiling_name: bool,
    arguments: Arguments,
) -> c_int {
    let with_last = |last: Option<Word>| {
        let given = arguments.last();
        arguments.set_last(last.unwrap_or(given));
        let code = dispatch_in_full(function, by_profiling_name, arguments);
        arguments.set_last(given);
        code
    };
    let Some(mpi) = mpi::get() else {
        buffer_checks::turn_off();
        return with_last(None);
    };
    // Only read: the checks go on through `with_last`.
    let call = Call {
        mpi,
        is_recorded: false,
        target: 0,
        arguments,
    };
    buffer_checks::around(
        &call,
        function.symbol.public_name(),
        INSIDE.get(),
        &with_last,
    )
}

/// For a first call, and for any that is not plainly the program's.
#[inline(never)]
fn dispatch_in_full(
    function: &'static Function,
    by_profiling_name: bool,
    arguments: Arguments,
) -> c_int {
    let target = match by_profiling_name {
        true => function.symbol.own(),
        false => function.symbol.onward(),
    };
    let Some(target) = target else {
        return report_missing(function);
    };
    let inside = Inside::enter(inside_flag());
    let callers = match by_profiling_name {
        _ if inside.was => None,
        true => library::fortran_binding_at(arguments.return_address()),
        false => Some(0..usize::MAX),
    };
    let (is_recorded, mpi) = (callers.is_some(), mpi::get());
    let handler = function.handler(is_recorded);
    let timer = is_recorded.then(|| function.timer.get()).flatten();

    let route = &function.routes[usize::from(by_profiling_name)];
    let is_plain = !buffer_checks::may_be_on() && !matches!(function.handling, Handling::Always(_));
    if let (true, None, Some(callers), Some(timer), Some(mpi)) =
        (is_plain, route.get(), callers, timer, mpi)
    {
        let found = Route {
            callers,
            target,
            timer,
            handler,
            mpi,
        };
        guard::probe(|| route.set(Some(Box::leak(Box::new(found)))));
    }

    let _running = timer.map(Running::start);
    // SAFETY: the target is the function that the program called.
    let mut forward = || unsafe { arguments.pass_to(target) };
    match (function.handling, handler, mpi) {
        (Handling::Always(around), ..) => around(&mut forward),
        (_, Some(handler), Some(mpi)) => handler(&mut Call {
            mpi,
            is_recorded,
            target,
            arguments,
        }),
        _ => forward(),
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
