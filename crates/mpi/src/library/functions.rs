//! Finds the MPI library's functions when they are first needed.

use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::{Module, guard};

use super::loader::{self, definition_in};

/// Calls MPI's own `PMPI_` function, past every wrapper: `pmpi!(Comm_rank(comm, &raw mut rank))`.
/// The arguments must have the C function's types, with a `Handle` for each handle.
macro_rules! pmpi {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        static SYMBOL: $crate::library::Symbol =
            $crate::library::Symbol::new(concat!("PMPI_", stringify!($name), "\0"));
        let function: unsafe extern "C-unwind" fn($($crate::library::pmpi!(@type $argument)),*) -> ::std::ffi::c_int =
            ::std::mem::transmute::<usize, _>(SYMBOL.required());
        function($($argument),*)
    }};
    (@type $argument:expr) => { _ };
}
pub(crate) use pmpi;

/// A function of MPI's, by its `PMPI_` name.
pub struct Symbol {
    name: &'static CStr,
    own: AtomicUsize,
}

impl Symbol {
    /// The name ends in NUL.
    pub const fn new(name: &'static str) -> Self {
        let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else {
            panic!("a symbol's name must end in NUL");
        };
        Self {
            name,
            own: AtomicUsize::new(0),
        }
    }

    pub fn profiling_name(&self) -> &'static CStr {
        self.name
    }

    /// The name without its `P`.
    pub fn public_name(&self) -> &'static CStr {
        let rest = self.name.to_bytes_with_nul().get(1..);
        CStr::from_bytes_with_nul(rest.unwrap_or_default()).unwrap_or_default()
    }

    /// MPI's own function.
    #[inline]
    pub fn own(&self) -> Option<usize> {
        cached(&self.own, || {
            definition(self.name).or_else(|| loader::next_definition(self.name))
        })
    }

    /// Like `own`, but gives up the current call if MPI lacks the function.
    #[inline]
    pub fn required(&self) -> usize {
        (self.own()).unwrap_or_else(|| guard::refuse("this MPI lacks a function of its standard"))
    }
}

#[inline(always)]
fn cached(cell: &AtomicUsize, find: impl FnOnce() -> Option<usize>) -> Option<usize> {
    #[cold]
    fn fill(cell: &AtomicUsize, find: impl FnOnce() -> Option<usize>) -> Option<usize> {
        guard::call(find).inspect(|&address| cell.store(address, Relaxed))
    }

    match cell.load(Relaxed) {
        0 => fill(cell, find),
        address => Some(address),
    }
}

/// The MPI library, which is known by a function that no wrapper library defines.
pub fn library() -> Option<&'static Module<'static>> {
    static LIBRARY: OnceLock<Module> = OnceLock::new();
    LIBRARY.get().or_else(|| {
        let found = Module::all().into_iter().find(is_an_mpi)?;
        Some(LIBRARY.get_or_init(|| found))
    })
}

pub fn is_an_mpi(module: &Module) -> bool {
    definition_in(module, c"PMPI_Comm_rank").is_some()
}

/// A symbol of the MPI library.
pub fn definition(name: &CStr) -> Option<usize> {
    definition_in(library()?, name)
}

/// A variable of MPI's. If the executable has a copy of it, that is the one in use.
pub fn variable(name: &CStr) -> Option<usize> {
    loader::first_definition(name).or_else(|| definition(name))
}
