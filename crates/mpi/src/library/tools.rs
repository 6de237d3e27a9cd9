//! Other tools on MPI's profiling interface. They pass the program's calls on by the `PMPI_` names,
//! and make calls of their own by those too.

use std::ffi::{CStr, CString};
use std::ops::ControlFlow::Continue;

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

/// Whether this thread is inside the tool's start or end, where it gathers its results.
pub fn is_busy_with_itself(module: &Module) -> bool {
    let names = [c"MPI_Init", c"MPI_Init_thread", c"MPI_Finalize"];
    let starts = Vec::from_iter(names.iter().flat_map(|name| wrappers(module, name)));
    let mut is_inside = false;
    unwind::walk(|frame| {
        is_inside |= starts.contains(&frame.code);
        Continue(())
    });
    is_inside
}
