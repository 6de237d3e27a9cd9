//! Which MPI a program or library that has just been linked will run with.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};

use object::elf::{FileHeader64, SHT_DYNSYM, SHT_SYMTAB, SectionType};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};
use object::{NativeEndian, ReadCache};

use crate::commands::compile::command_line::{CommandLine, Kind};
use crate::commands::compile::plan::Plan;

/// Every MPI has it, and no tool's wrappers or serial stand-ins do.
const OF_MPI: &[u8] = b"PMPI_Comm_rank";
const OF_ANY_STAND_IN: &[u8] = b"MPI_Init";
const OF_OPEN_MPI: &[u8] = b"ompi_mpi_comm_world";
const WITH_COMMUNICATOR: [&[u8]; 3] = [b"MPI_Comm_rank", b"MPI_Comm_size", b"MPI_Barrier"];

#[derive(Clone, Copy, PartialEq)]
pub enum LinkedMpi {
    None,
    /// A shared library, reached directly or through others.
    Shared,
    /// Open MPI's, for code that uses communicators and yet lacks what its `mpi.h` makes of them.
    Mismatched,
    /// A part of the file itself, so that nothing can come between it and its callers.
    Static,
    /// A shared library has functions with MPI's names, and is no MPI.
    StandIn,
}

impl LinkedMpi {
    pub fn of(output: &Path, line: &CommandLine, plan: &Plan) -> Self {
        if !output.is_file() {
            return Self::None;
        }
        if has(output, SHT_SYMTAB, Use::Defines, OF_MPI)
            || has(output, SHT_DYNSYM, Use::Defines, OF_MPI)
        {
            return Self::Static;
        }
        let mut libraries = loaded_with(output, &search_path(line, plan)).unwrap_or_default();
        libraries.retain(|path| !path.ends_with("libtau_mpi.so.0"));
        let any_defines =
            |name| (libraries.iter()).any(|path| has(path, SHT_DYNSYM, Use::Defines, name));
        let mentions = |name| has(output, SHT_DYNSYM, Use::Mentions, name);
        let uses_communicator = || WITH_COMMUNICATOR.into_iter().any(mentions);
        if !plan.is_shared()
            && uses_communicator()
            && !mentions(OF_OPEN_MPI)
            && any_defines(OF_OPEN_MPI)
        {
            Self::Mismatched
        } else if any_defines(OF_MPI) {
            Self::Shared
        } else if any_defines(OF_ANY_STAND_IN) {
            Self::StandIn
        } else {
            Self::None
        }
    }
}

/// Where the linker found libraries. The loader may be told of these folders only later.
fn search_path(line: &CommandLine, plan: &Plan) -> OsString {
    let beside_inputs = (line.inputs_of(&[Kind::Linked]))
        .filter(|input| input.path.extension().is_none_or(|it| it != "o"))
        .filter_map(|input| Some(path::absolute(&input.path).ok()?.parent()?.into()));
    let for_needed = (line
        .values("-Wl,-rpath-link")
        .filter_map(|rest| rest.as_bytes().get(1..)))
    .map(|list| OsStr::from_bytes(list).into());
    let folders = (line.values("-L").map(OsString::from))
        .chain(beside_inputs)
        .chain(for_needed)
        .chain(
            ["LD_LIBRARY_PATH", "LIBRARY_PATH"]
                .iter()
                .filter_map(env::var_os),
        )
        .chain(plan.values("-L").map(OsString::from));
    let mut distinct: Vec<OsString> = Vec::new();
    for folder in folders {
        if !folder.is_empty() && !distinct.contains(&folder) {
            distinct.push(folder);
        }
    }
    distinct.join(OsStr::new(":"))
}

/// Asks the loader as `ldd` does, which runs none of the file's code.
fn loaded_with(output: &Path, search_path: &OsStr) -> Option<Vec<PathBuf>> {
    if !with_elf(output, |header, file| {
        let sections = header.sections(NativeEndian, file).ok()?;
        Some(sections.symbols(NativeEndian, file, SHT_DYNSYM).ok()?.len() > 1)
    })? {
        return None;
    }
    let listing = Command::new(own_loader()?)
        .args([OsStr::new("--library-path"), search_path])
        .arg(path::absolute(output).ok()?)
        .env("LD_TRACE_LOADED_OBJECTS", "1")
        .env_remove("LD_PRELOAD")
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let listing = String::from_utf8_lossy(&listing.stdout);
    let paths = listing.lines().filter_map(|line| {
        let (found, _address) = line.trim().rsplit_once(" (")?;
        found.rsplit(" => ").next()
    });
    Some(paths.map(PathBuf::from).collect())
}

fn own_loader() -> Option<PathBuf> {
    with_elf(&env::current_exe().ok()?, |header, file| {
        let mut segments = header.program_headers(NativeEndian, file).ok()?.iter();
        let path = segments.find_map(|segment| segment.interpreter(NativeEndian, file).ok()?)?;
        Some(OsStr::from_bytes(path).into())
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Defines,
    Mentions,
}

fn has(path: &Path, table: SectionType, how: Use, name: &[u8]) -> bool {
    let found = with_elf(path, |header, file| {
        let sections = header.sections(NativeEndian, file).ok()?;
        let table = sections.symbols(NativeEndian, file, table).ok()?;
        // Read at once, and not name by name.
        let strings = sections.section(table.string_section()).ok()?;
        let strings = strings.data(NativeEndian, file).ok()?;
        Some(table.iter().any(|symbol| {
            let text = strings.get(symbol.st_name(NativeEndian) as usize..);
            text.and_then(|it| it.strip_prefix(name)?.first()) == Some(&0)
                && (how == Use::Mentions || !symbol.is_undefined(NativeEndian))
        }))
    });
    found == Some(true)
}

fn with_elf<T>(
    path: &Path,
    read: impl FnOnce(&FileHeader64<NativeEndian>, &ReadCache<File>) -> Option<T>,
) -> Option<T> {
    let file = ReadCache::new(File::open(path).ok()?);
    read(FileHeader64::parse(&file).ok()?, &file)
}
