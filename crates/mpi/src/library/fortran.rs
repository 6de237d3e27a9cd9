//! Tells MPI's Fortran bindings from other callers.

use std::ffi::CStr;

use tau::facade::Module;

use super::loader::definition_in;

/// They call the C functions for the program, by either name.
pub fn is_fortran_binding(module: &Module) -> bool {
    const SIGNS: [&CStr; 5] = [
        c"pmpi_init_",
        c"pmpi_init",
        c"pmpi_init__",
        c"pmpi_init_f08_",
        c"pmpir_init_f08_",
    ];
    SIGNS
        .iter()
        .any(|sign| definition_in(module, sign).is_some())
}
