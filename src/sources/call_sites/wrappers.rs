//! The code that only passes the program's calls on to MPI.

use std::ops::Range;

use tau_symbols::Elf;

use crate::sources::functions::{self, FilePlace};
use crate::symbols::Module;
use crate::symbols::kept::Kept;
use crate::symbols::unwind::function_at;
use crate::sys::lock::Shared;

/// The function that is called.
pub trait Callee {
    /// Whether it, or another library's function of its name, starts there.
    fn starts_at(&self, module: &Module, address: usize) -> bool;
    /// Whether all of a library only passes the program's calls on.
    fn is_passed_on_by(&self, module: &Module) -> bool;
}

/// MPI's own C++ bindings, and Boost's: how their functions' names and symbols begin.
const NAMESPACES: [&str; 2] = ["MPI::", "boost::mpi::"];
const SYMBOLS: [&str; 4] = ["_ZN3MPI", "_ZNK3MPI", "_ZN5boost3mpi", "_ZNK5boost3mpi"];

/// The functions of those bindings in each file. Their headers put them into the program.
static IN_FILES: Shared<Vec<(Kept, Vec<Range<u64>>)>> = Shared::new(Vec::new());

/// For a function that was inlined. A template's name starts with its result's type.
pub fn is_of_binding(function: &str) -> bool {
    let name = function.split(['(', '<']).next().unwrap_or(function);
    let name = name.rsplit(' ').next().unwrap_or(name);
    NAMESPACES.iter().any(|start| name.starts_with(start))
}

/// # Safety
/// The code is running on this thread, or has jumped to code that is.
pub unsafe fn passes_on(address: usize, callee: &dyn Callee) -> bool {
    // SAFETY: the caller vouches for it.
    unsafe {
        Module::running(address).is_some_and(|module| {
            callee.starts_at(&module, function_at(address).unwrap_or(address))
                || !module.name.is_empty() && callee.is_passed_on_by(&module)
                || functions::file_place(address).and_then(is_in_binding) == Some(true)
        })
    }
}

fn is_in_binding(place: FilePlace) -> Option<bool> {
    let contents = place.file.contents_in_use()?;
    let file = Elf::parse(&contents)?;
    let address = file.address_of(place.offset)?;
    IN_FILES.with(|known| {
        if !known.iter().any(|it| it.0 == place.file) {
            known.push((place.file, file.functions_starting(&SYMBOLS)));
        }
        let functions = &known.iter().find(|it| it.0 == place.file)?.1;
        Some(functions.iter().any(|it| it.contains(&address)))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_binding_is_told_by_its_namespace_alone() {
        let names = [
            "MPI::Comm::Barrier() const",
            "void boost::mpi::broadcast<int>(boost::mpi::communicator const&, int&, int)",
            "solve(MPI::Comm const&)",
            "void run<boost::mpi::communicator>()",
            "MyMPI::send()",
        ];
        assert_eq!(
            names.map(super::is_of_binding),
            [true, true, false, false, false]
        );
    }
}
