//! Other tools on MPI's profiling interface. They pass the program's calls on by the `PMPI_` names,
//! and make calls of their own by those too.

use std::ffi::{CStr, CString};
use std::ops::ControlFlow::{Break, Continue};
use std::ops::Range;

use tau::facade::{Module, unwind};

/// The module's functions of this name, for C and for Fortran.
fn wrappers<'a>(module: &'a Module, public_name: &CStr) -> impl Iterator<Item = usize> + use<'a> {
    let lower = public_name.to_bytes().to_ascii_lowercase();
    let for_fortran =
        ["", "_", "__", "_f08_"].map(|end| CString::new([&lower, end.as_bytes()].concat()));
    let names = for_fortran
        .into_iter()
        .flatten()
        .chain([public_name.into()]);
    names.filter_map(|name| module.export(&name))
}

pub fn wraps(module: &Module, public_name: &CStr) -> bool {
    wrappers(module, public_name).next().is_some()
}

pub struct Tool {
    addresses: Range<usize>,
    /// Its functions for MPI's start and end, in which it gathers and writes its results.
    own_business: Vec<usize>,
}

impl Tool {
    pub fn of(module: &Module) -> Self {
        let names = [c"MPI_Init", c"MPI_Init_thread", c"MPI_Finalize"];
        Self {
            addresses: module.addresses(),
            own_business: Vec::from_iter(names.iter().flat_map(|name| wrappers(module, name))),
        }
    }

    /// For a call that the tool is making. Its place tells nothing: Darshan's go through its wrappers.
    pub fn is_busy_with_itself(&self) -> bool {
        let (mut has_entered, mut is_busy) = (false, false);
        unwind::walk(|frame| {
            let is_inside = self.addresses.contains(&frame.code);
            is_busy = self.own_business.contains(&frame.code);
            has_entered |= is_inside;
            match is_busy || has_entered && !is_inside {
                true => Break(()),
                false => Continue(()),
            }
        });
        is_busy
    }
}
