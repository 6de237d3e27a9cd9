//! Tells MPI's Fortran bindings from other callers.

use std::ffi::CStr;
use std::ops::Range;

use tau::facade::guard;
use tau::facade::sync::{Link, List, Listed, REGISTRY};

use super::modules;

/// A module that has called a `PMPI_` function.
struct Caller {
    addresses: Range<usize>,
    is_binding: bool,
    previous: Link<Caller>,
}

impl Listed for Caller {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}

/// Added to under `REGISTRY`.
static CALLERS: List<Caller> = List::new();

/// The extent of MPI's Fortran bindings, if this code is theirs. They call `PMPI_` names for the
/// program.
pub fn fortran_binding_at(address: usize) -> Option<Range<usize>> {
    let known = (CALLERS.newest_first()).find(|caller| caller.addresses.contains(&address));
    let caller = known.or_else(|| guard::call(|| Some(add_caller(address))))?;
    caller.is_binding.then(|| caller.addresses.clone())
}

#[cold]
fn add_caller(address: usize) -> &'static Caller {
    const SIGNS: [&CStr; 4] = [
        c"pmpi_init_",
        c"pmpi_init",
        c"pmpi_init__",
        c"pmpi_init_f08_",
    ];
    let module = modules::containing(address);
    let is_binding = (module.as_ref())
        .is_some_and(|module| SIGNS.iter().any(|sign| module.definition(sign).is_some()));
    let caller = Box::leak(Box::new(Caller {
        addresses: module.map_or(address..address + 1, |module| module.addresses),
        is_binding,
        previous: Link::none(),
    }));
    let _held = REGISTRY.hold();
    CALLERS.push(caller);
    caller
}
