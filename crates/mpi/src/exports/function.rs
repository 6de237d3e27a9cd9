//! A wrapped function, and what is found out about it at the first call from each module.

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::call_sites::{self, CallSite, Callee, Waiting};
use tau::facade::measure::Timer;
use tau::facade::sync::{Link, Shared};
use tau::facade::{Closings, Module, guard, message_sizes, settings, status};

use crate::buffer_checks;
use crate::call::current::Called;
use crate::call::{Call, MpiTimer};
use crate::handles::posted::Poster;
use crate::library::tools::Tool;
use crate::library::{
    self, Loaded, Mpi, Symbol, Target, instances, is_fortran_binding, mpi, tools,
};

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

/// A row of the table. Its `_c` form has one of its own, with the same timer.
pub struct Function {
    pub symbol: Symbol,
    pub timer: &'static MpiTimer,
    pub arity: usize,
    pub is_large: bool,
    /// In its last argument.
    pub returns_request: bool,
    pub handling: Handling,
    pub entry_point: unsafe extern "C" fn(),
    /// For calls by the `MPI_` name, and by the `PMPI_` name.
    pub routes: [Link<Route>; 2],
}

/// The way of one module's calls.
pub struct Route {
    first_caller: usize,
    /// Zero once the caller or the target has been closed.
    caller_bytes: AtomicUsize,
    next: Link<Route>,
    pub target: usize,
    /// `false` for a serial program's stub, which gets the call and nothing else happens.
    pub leads_to_mpi: bool,
    /// `None` for an unknown one too.
    pub mpi: Option<&'static Mpi>,
    /// `None` for a call that is hidden behind a `PMPI_` name.
    pub timer: Option<&'static Timer>,
    /// Such a call is inside another, unless the library has a program's code too.
    pub is_from_mpi: bool,
    /// The caller, if it makes calls of its own besides the program's.
    pub tool: Option<Tool>,
    pub has_sites: bool,
    /// For a call that is recorded, and for any other.
    pub handlers: [Option<Handler>; 2],
    /// Whether its request may get a handle that another thread's wait has just freed.
    pub may_reuse_request: bool,
    /// If it returns a request, and a status is kept.
    pub poster: Option<(&'static Poster, &'static Mpi)>,
    /// Whether a timer and the handler are all that a call needs.
    pub is_plain: bool,
}

static ROUTES: Shared<Vec<&'static Route>> = Shared::new(Vec::new());
static CLOSINGS: Closings = Closings::new(forget_module);

extern "C" fn forget_module(start: *mut c_void, _status: c_int) {
    guard::call(|| {
        let gone = CLOSINGS.closed(start);
        let is_gone =
            |it: &mut &Route| gone.contains(&it.first_caller) || gone.contains(&it.target);
        ROUTES.with(|all| {
            (all.extract_if(.., is_gone)).for_each(|it| it.caller_bytes.store(0, Relaxed))
        });
    });
}

impl Function {
    #[inline(always)]
    pub fn known_route(
        &self,
        by_profiling_name: bool,
        returns_to: usize,
    ) -> Option<&'static Route> {
        let first = self.routes[usize::from(by_profiling_name)].get();
        std::iter::successors(first, |route| route.next.get()).find(|route| {
            returns_to.wrapping_sub(route.first_caller) < route.caller_bytes.load(Relaxed)
        })
    }

    /// `None` if no library has the function.
    #[cold]
    pub fn find_route(&self, by_profiling_name: bool, returns_to: usize) -> Option<&'static Route> {
        let loaded = Loaded::now();
        loaded.hide_what_mpi_lacks();
        let (caller, symbol) = (loaded.holder_of(returns_to), &self.symbol);
        let name = if by_profiling_name {
            symbol.profiling_name()
        } else {
            symbol.public_name()
        };
        let Target {
            address: target,
            leads_to_mpi,
            is_lasting,
        } = loaded.target(name, caller)?;
        let mpi = leads_to_mpi.then(mpi::get).flatten();
        let is_binding = caller.is_some_and(is_fortran_binding);
        let is_from_mpi = library::library().is_some_and(|mpi| mpi.holds(returns_to));
        let may_be_tool = by_profiling_name && !is_binding && !is_from_mpi;
        let tool = caller.filter(|it| may_be_tool && tools::wraps(it, symbol.public_name()));
        let is_programs = leads_to_mpi
            && (!by_profiling_name
                || is_binding
                || tool.is_some()
                || loaded.has_tool_in_front(symbol.public_name()));
        let is_always = matches!(self.handling, Handling::Always(_));
        let timer = is_programs.then(|| self.timer.get()).flatten();
        let may_reuse_request =
            self.returns_request && mpi.is_some_and(instances::allow_concurrent_calls);
        let callers = caller.map_or(returns_to..returns_to + 1, Module::addresses);
        let route: &Route = Box::leak(Box::new(Route {
            first_caller: callers.start,
            caller_bytes: AtomicUsize::new(if is_lasting { callers.len() } else { 0 }),
            next: Link::none(),
            target,
            leads_to_mpi,
            mpi,
            timer,
            is_from_mpi,
            tool: tool.filter(|_| !is_always).map(Tool::of),
            has_sites: timer.is_some() && settings::get().call_site_depth.is_some(),
            handlers: [true, false].map(|is_recorded| mpi.and_then(|_| self.handler(is_recorded))),
            may_reuse_request,
            poster: (mpi.filter(|_| self.returns_request && status::is_kept())).map(|mpi| {
                (
                    Poster::new(self.bare_name(), self.arity, self.is_large),
                    mpi,
                )
            }),
            is_plain: timer.is_some()
                && mpi.is_some()
                && !may_reuse_request
                && !buffer_checks::is_on()
                && tool.is_none()
                && !is_always,
        }));
        (caller.into_iter().chain(loaded.holder_of(target))).for_each(|it| CLOSINGS.watch(it));
        ROUTES.with(|all| {
            all.push(route);
            let first = &self.routes[usize::from(by_profiling_name)];
            route.next.set(first.get());
            first.set(Some(route));
        });
        Some(route)
    }

    fn handler(&self, is_recorded: bool) -> Option<Handler> {
        match self.handling {
            Handling::Counts(handler) if is_recorded => Some(handler),
            Handling::Tracks(handler) if is_recorded && message_sizes::is_tracked() => {
                Some(handler)
            }
            Handling::Follows(handler) => Some(handler),
            _ => None,
        }
    }
}

impl Called for Function {
    fn name(&self) -> &'static str {
        self.timer.name.trim_end()
    }

    fn bare_name(&self) -> &'static str {
        self.name().strip_suffix("()").unwrap_or_default()
    }

    fn is_large(&self) -> bool {
        self.is_large
    }

    fn timer(&self) -> Option<&'static Timer> {
        self.timer.get()
    }

    fn entry_point(&self) -> usize {
        self.entry_point as usize
    }

    #[inline(always)]
    unsafe fn site(&'static self, caller: Waiting) -> Option<&'static CallSite> {
        // SAFETY: the caller vouches for it.
        unsafe { call_sites::find(caller, self) }
    }
}

impl Callee for Function {
    fn starts_at(&self, module: &Module, address: usize) -> bool {
        let names = [self.symbol.public_name(), self.symbol.profiling_name()];
        names
            .iter()
            .any(|name| module.export(name) == Some(address))
    }

    fn is_passed_on_by(&self, module: &Module) -> bool {
        is_fortran_binding(module)
            || module.export(c"Tau_datatype_walk").is_none()
                && guard::probe(|| tools::wraps(module, self.symbol.public_name()))
    }
}
