//! Tells MPI's Fortran bindings from other callers.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::OnceLock;

use tau::facade::{Module, guard};

use super::loader::definition_in;

/// A module that has called a `PMPI_` function.
struct Caller {
    addresses: Range<usize>,
    is_binding: bool,
    next: OnceLock<Box<Caller>>,
}

/// The extent of MPI's Fortran bindings, if this code is theirs. They call `PMPI_` names for the
/// program.
pub fn fortran_binding_at(address: usize) -> Option<Range<usize>> {
    static FIRST: OnceLock<Box<Caller>> = OnceLock::new();
    let mut link = &FIRST;
    loop {
        let caller = link.get().or_else(|| {
            guard::call(|| {
                // Found first, so that no thread waits for another that waits for the loader.
                let caller = caller_at(address);
                Some(link.get_or_init(|| caller))
            })
        })?;
        if caller.addresses.contains(&address) {
            return caller.is_binding.then(|| caller.addresses.clone());
        }
        link = &caller.next;
    }
}

fn caller_at(address: usize) -> Box<Caller> {
    const SIGNS: [&CStr; 4] = [
        c"pmpi_init_",
        c"pmpi_init",
        c"pmpi_init__",
        c"pmpi_init_f08_",
    ];
    let module = Module::containing(address);
    Box::new(Caller {
        is_binding: (module.as_ref()).is_some_and(|module| {
            SIGNS
                .iter()
                .any(|sign| definition_in(module, sign).is_some())
        }),
        addresses: module.map_or(address..address + 1, |module| module.addresses()),
        next: OnceLock::new(),
    })
}
