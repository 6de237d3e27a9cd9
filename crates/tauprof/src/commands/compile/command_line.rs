//! What a compiler's arguments ask for.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// Options whose value may be the next argument.
const WITH_VALUE: &str = "-o -x -I -L -l -D -U -J -B -T -u -z -e -MF -MT -MQ -MJ -include -imacros \
    -isystem -iquote -idirafter -isysroot -iprefix -include-pch -target -module -mllvm --param \
    --sysroot -Xlinker -Xassembler -Xpreprocessor -Xclang -dumpdir -dumpbase -dumpbase-ext";
/// Options that ask for an output file, or name one.
const FOR_OUTPUT: &str = "-c -S -o -MD -MMD -MP -MF -MT -MQ -MJ -save-temps";
const C_SOURCES: &str = "c i cc cp cxx cpp CPP c++ C ii cu hip";
const HEADERS: &str = "h hh hpp hxx H";
/// How deep response files are followed; they may name each other.
const DEEPEST_RESPONSE_FILE: u32 = 8;

fn is_among(list: &str, word: &OsStr) -> bool {
    list.split_whitespace().any(|known| word == known)
}

/// Where the compiler stops, the earliest first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Goal {
    /// It has no input, as with `--version`.
    Nothing,
    Preprocess,
    Compile,
    Link,
}

pub struct CommandLine {
    pub arguments: Vec<OsString>,
    pub goal: Goal,
    pub sources: Vec<PathBuf>,
    /// Objects, archives and shared libraries given by their paths.
    pub objects: Vec<PathBuf>,
    /// Each option, with its value if that was an argument of its own.
    options: Vec<(OsString, Option<OsString>)>,
}

fn expand(arguments: Vec<OsString>, depth: u32) -> Vec<OsString> {
    let contents = |argument: &OsStr| {
        let path = (argument.as_bytes().strip_prefix(b"@")).filter(|_| depth > 0)?;
        let words = shlex::bytes::split(&fs::read(OsStr::from_bytes(path)).ok()?)?;
        Some(expand(
            words.into_iter().map(OsString::from_vec).collect(),
            depth - 1,
        ))
    };
    (arguments.into_iter())
        .flat_map(|argument| contents(&argument).unwrap_or_else(|| vec![argument]))
        .collect()
}

/// `-lmpi`, `-lmpich` or a path to such a library.
fn is_mpi_library(argument: &OsStr) -> bool {
    let file = Path::new(argument).file_name().unwrap_or_default();
    let name = (argument.as_bytes().strip_prefix(b"-l"))
        .or_else(|| {
            file.as_bytes()
                .strip_prefix(b"lib")
                .filter(|_| !argument.as_bytes().starts_with(b"-"))
        })
        .and_then(|name| name.split(|byte| b"._".contains(byte)).next());
    name.is_some_and(|name| {
        is_among(
            "mpi mpich mpichcxx mpichfort mpicxx mpifort",
            OsStr::from_bytes(name),
        )
    })
}

impl CommandLine {
    pub fn new(arguments: Vec<OsString>) -> Self {
        let mut words = expand(arguments.clone(), DEEPEST_RESPONSE_FILE).into_iter();
        let mut line = Self {
            arguments,
            goal: Goal::Link,
            sources: Vec::new(),
            objects: Vec::new(),
            options: Vec::new(),
        };
        let mut only_headers = true;
        while let Some(word) = words.next() {
            if word.as_bytes().starts_with(b"-") && word != "-" {
                let value = is_among(WITH_VALUE, &word).then(|| words.next()).flatten();
                line.options.push((word, value));
                continue;
            }
            let language = line.values("-x").last().filter(|name| *name != "none");
            let ending = Path::new(&word).extension().unwrap_or_default();
            let (is_header, is_source) = match language.map(OsStr::as_bytes) {
                Some(name) => (name.ends_with(b"-header"), !name.starts_with(b"assembler")),
                None => (
                    is_among(HEADERS, ending),
                    is_among(C_SOURCES, ending) || tau_select::is_fortran(&word.to_string_lossy()),
                ),
            };
            only_headers &= is_header;
            match is_header || is_source {
                true => line.sources.push(word.into()),
                false => line.objects.push(word.into()),
            }
        }
        let has_files = !line.sources.is_empty() || !line.objects.is_empty();
        line.goal = if !has_files && line.values("-l").next().is_none() {
            Goal::Nothing
        } else if line.has("-E -M -MM") {
            Goal::Preprocess
        } else if line.has("-c -S -r -fsyntax-only") || (has_files && only_headers) {
            Goal::Compile
        } else {
            Goal::Link
        };
        line
    }

    /// Whether it is to be shown with all that could be added, having no files of its own.
    pub fn is_bare(&self) -> bool {
        self.goal == Goal::Link && self.arguments.is_empty()
    }

    /// Whether it has any of these options, which blanks separate.
    pub fn has(&self, options: &str) -> bool {
        self.options.iter().any(|(name, _)| is_among(options, name))
    }

    /// The values of an option, written `-Ivalue` or `-I value`.
    pub fn values(&self, option: &str) -> impl Iterator<Item = &OsStr> {
        self.options.iter().filter_map(move |(name, value)| {
            let joined = name.as_bytes().strip_prefix(option.as_bytes())?;
            value.as_deref().or(Some(OsStr::from_bytes(joined)))
        })
    }

    /// The options without those that make the compiler write files.
    pub fn options_for_input(&self) -> impl Iterator<Item = &OsString> {
        let writes = |name: &OsStr| {
            let prefixes = ["-o", "-MF", "-MT", "-MQ", "-Wp,-M"];
            is_among(FOR_OUTPUT, name)
                || (prefixes.iter()).any(|start| name.as_bytes().starts_with(start.as_bytes()))
        };
        (self.options.iter().filter(move |(name, _)| !writes(name)))
            .flat_map(|(name, value)| [name].into_iter().chain(value))
    }

    /// The place of the first argument that names MPI's own library, or holds one that does.
    pub fn first_mpi_library(&self) -> Option<usize> {
        self.arguments.iter().position(|argument| {
            let words = expand(vec![argument.clone()], DEEPEST_RESPONSE_FILE);
            words.iter().any(|word| is_mpi_library(word))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str) -> CommandLine {
        CommandLine::new(text.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn the_goal_and_the_sources_are_found() {
        for (text, goal, sources) in [
            ("--version", Goal::Nothing, 0),
            ("-v -o a.c", Goal::Nothing, 0),
            ("-M a.c", Goal::Preprocess, 1),
            ("-MD -MT b.c -MF a.d -c a.F90", Goal::Compile, 1),
            ("-c start.S", Goal::Compile, 0),
            ("all.hpp -o all.gch", Goal::Compile, 1),
            ("-r a.o b.o", Goal::Compile, 0),
            ("-x c - -x none a.o", Goal::Link, 1),
            ("-include a.h a.cc b.o", Goal::Link, 1),
            ("-L. -lmain", Goal::Link, 0),
        ] {
            assert_eq!(
                (line(text).goal, line(text).sources.len()),
                (goal, sources),
                "{text}"
            );
        }
    }

    #[test]
    fn only_mpis_own_libraries_are_taken_for_them() {
        for (text, place) in [
            ("a.o -lm -lmpi_mpifh -lmpi", Some(2)),
            ("a.o /opt/lib/libmpich.so.12", Some(1)),
            ("mpi.o -lmpir -L/opt/libmpi", None),
        ] {
            assert_eq!(line(text).first_mpi_library(), place, "{text}");
        }
    }
}
