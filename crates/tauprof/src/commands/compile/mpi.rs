//! Whether the code being compiled or linked uses MPI.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use memchr::memmem;

use super::Compiler;
use super::command_line::{CommandLine, Goal};

#[derive(Clone, Copy, Default)]
pub struct Need {
    /// The plain compiler would not find MPI's header or library.
    pub compiler: bool,
    /// The program gets the library with the MPI wrappers.
    pub library: bool,
}

impl Need {
    pub const ALL: Self = Self {
        compiler: true,
        library: true,
    };

    pub(super) fn of(line: &CommandLine, plain: &Compiler, flags: &[OsString]) -> Self {
        let (in_fortran, in_c): (Vec<&PathBuf>, _) = (line.sources.iter())
            // Standard input and pipes can be read only once.
            .filter(|source| source.is_file())
            .partition(|source| tau_select::is_fortran(&source.to_string_lossy()));
        let header = match in_fortran.into_iter().any(|source| names_mpi(source)) {
            true => Header::Missing,
            false => header_of(&in_c, line, plain, flags),
        };
        let library = line.goal == Goal::Link
            && (header != Header::Unused
                || line.first_mpi_library().is_some()
                || linked_files(line).any(|file| calls_mpi(&file)));
        Self {
            compiler: library || header == Header::Missing,
            library,
        }
    }
}

#[derive(PartialEq)]
enum Header {
    Unused,
    Found,
    Missing,
}

/// Asks the preprocessor, since `mpi.h` mostly comes through another header and under an `#if`.
fn header_of(
    sources: &[&PathBuf],
    line: &CommandLine,
    plain: &Compiler,
    flags: &[OsString],
) -> Header {
    if sources.is_empty() {
        return Header::Unused;
    }
    let mut command = plain.command();
    command.args(flags).args(line.options_for_input());
    let Ok(output) = command
        .args(["-M", "-MG"])
        .args(sources)
        .stdin(Stdio::null())
        .output()
    else {
        return Header::Unused;
    };
    let rules = String::from_utf8_lossy(&output.stdout);
    match (rules.split_whitespace()).find(|word| *word == "mpi.h" || word.ends_with("/mpi.h")) {
        Some(path) if Path::new(path).exists() => Header::Found,
        Some(_) => Header::Missing,
        // An `#error` may have stopped it for want of the header's macros.
        None if !output.status.success() && sources.iter().any(|source| names_mpi(source)) => {
            Header::Missing
        }
        None => Header::Unused,
    }
}

/// Whether a line of the source includes MPI's header, or uses its Fortran module.
fn names_mpi(source: &Path) -> bool {
    let text = String::from_utf8_lossy(&fs::read(source).unwrap_or_default()).to_lowercase();
    text.split(['\n', ';']).any(|statement| {
        let words = statement.split(|c: char| !c.is_alphanumeric() && !"_.!".contains(c));
        let mut words = words.filter(|word| !["", "non_intrinsic"].contains(word));
        matches!(
            (
                words.next(),
                words.next().and_then(|word| word.split('!').next())
            ),
            (Some("use"), Some("mpi" | "mpi_f08")) | (Some("include"), Some("mpif.h" | "mpi.h"))
        )
    })
}

/// The objects, and the libraries in the folders that `-L` names.
fn linked_files(line: &CommandLine) -> impl Iterator<Item = PathBuf> {
    let find = |name: &OsStr| {
        let files = ["so", "a"].map(|ending| format!("lib{}.{ending}", name.display()));
        (line.values("-L"))
            .flat_map(|folder| files.clone().map(|file| Path::new(folder).join(file)))
            .find(|path| path.exists())
    };
    let is_ours = |path: &PathBuf| {
        (path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase())
        .starts_with("libtau")
    };
    (line.objects.iter().cloned())
        .chain(line.values("-l").filter_map(find))
        .filter(move |path| path.is_file() && !is_ours(path))
}

/// Looks for symbols' names in the bytes, which also works for archives and for GCC's LTO objects.
/// Code that uses MPI at all starts it, or asks about a communicator.
fn calls_mpi(file: &Path) -> bool {
    let bytes = fs::read(file).unwrap_or_default();
    let in_c = [
        "MPI_Init\0",
        "MPI_Init_thread\0",
        "MPI_Comm_rank\0",
        "MPI_Comm_size\0",
    ];
    let in_fortran = ["mpi_init_", "mpi_comm_rank_", "mpi_comm_size_"];
    (in_c.iter().chain(&in_fortran)).any(|name| memmem::find(&bytes, name.as_bytes()).is_some())
}
