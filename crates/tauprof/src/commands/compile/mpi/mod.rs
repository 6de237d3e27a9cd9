//! MPI: supplying it when the compiler misses it, and seeing whether a link has brought it in.

pub mod linked;
pub mod missed;

use std::ffi::OsStr;
use std::path::Path;

use super::command_line::{CommandLine, Kind};
use super::compiler::Compiler;
use super::{C, CXX, FORTRAN, Language};
use crate::error::Result;

const COMPILERS: [&str; 7] = [
    "mpicc", "mpicxx", "mpic++", "mpiCC", "mpif90", "mpif77", "mpifort",
];

/// MPI's compiler for a language. If only another language's is named, such as `mpicc.mpich`, it is
/// the one that belongs with that.
pub fn compiler(language: Language, plain: &Compiler) -> Result<Compiler> {
    let own = Compiler::from_environment(language.mpi)?;
    let settings = [
        C.mpi,
        CXX.mpi,
        FORTRAN.mpi,
        C.plain,
        CXX.plain,
        FORTRAN.plain,
    ];
    let others = settings.into_iter().flat_map(Compiler::from_environment);
    let mut named = [plain.clone()]
        .into_iter()
        .chain(others)
        .filter(|it| it.is_named);
    let sibling = named.find_map(|other| {
        other.words.iter().map(Path::new).find_map(|program| {
            let name = program.file_name()?.to_str()?;
            let suffix = COMPILERS.iter().find_map(|stem| name.strip_prefix(stem))?;
            Some(program.with_file_name(format!("{}{suffix}", language.mpi.1)))
        })
    });
    Ok(match sibling {
        Some(program) if !own.is_named => Compiler::named(program.into()),
        _ => own,
    })
}

/// Whether the user's arguments name a library of MPI's.
pub fn is_on(line: &CommandLine) -> bool {
    let mut files =
        (line.inputs_of(&[Kind::Linked])).filter_map(|it| it.path.file_name()?.to_str());
    line.values("-l").any(is_library)
        || files.any(|file| {
            file.strip_prefix("lib")
                .is_some_and(|name| is_library(name.as_ref()))
        })
}

/// Whether `-lNAME` looks like a library of MPI's.
pub fn is_library(name: &OsStr) -> bool {
    let stem = name.to_str().and_then(|name| name.split(['.', '_']).next());
    matches!(stem, Some("mpi" | "mpich" | "mpifort" | "mpicxx"))
}
