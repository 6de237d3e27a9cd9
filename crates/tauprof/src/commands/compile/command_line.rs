//! What a compiler's arguments ask for.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::response_file;

/// Options whose value may be the next argument.
const WITH_VALUE: &str = "-o --output -x -I -L -l -D -U -J -B -T -u -z -e -h -MF -MT -MQ -MJ \
    -include -imacros -isystem -iquote -idirafter -isysroot -iprefix -iwithprefix -include-pch \
    -target -module -module-dir -mllvm --param --sysroot -specs -wrapper -rpath -Xlinker \
    -Xassembler -Xpreprocessor -Xclang -Xflang -dumpdir -dumpbase -dumpbase-ext -aux-info \
    -fintrinsic-modules-path --serialize-diagnostics";
/// How the options begin that ask for a file besides the output, or name the output.
const FOR_OUTPUT: &str = "-o --output -MD -MMD -MP -MF -MT -MQ -MJ -Wp,-M -save-temps --save-temps \
    -fdump- -fopt-info -fdeps- -fmodule-output --precompile --serialize-diagnostics -aux-info";
const SOURCES: &str =
    "c cc cp cxx cpp CPP c++ C cu hip m mm M upc cppm ccm cxxm c++m ixx mpp f18 F18 cuf CUF";
/// What the preprocessor, or more of the compiler, has been through already.
const PREPROCESSED: &str = "i ii mi mii iim pcm ll bc";
const HEADERS: &str = "h hh hp hpp HPP hxx h++ H tcc";

fn is_among(list: &str, word: &OsStr) -> bool {
    list.split_whitespace().any(|known| word == known)
}

/// Where the compiler stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    /// It has no input, as with `--version`.
    Nothing,
    Preprocess,
    Compile,
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Source,
    Header,
    Preprocessed,
    Assembly,
    /// An object, an archive or a shared library.
    Linked,
}

impl Kind {
    fn of(path: &Path, language: Option<&OsStr>) -> Self {
        let ending = path.extension().unwrap_or_default();
        match language.map(OsStr::as_bytes) {
            Some(name) if name.ends_with(b"-header") => Self::Header,
            Some(name) if name.starts_with(b"assembler") => Self::Assembly,
            Some(name) if name.ends_with(b"cpp-output") || name == b"ir" => Self::Preprocessed,
            Some(_) => Self::Source,
            None if is_among(HEADERS, ending) => Self::Header,
            None if is_among("s S sx", ending) => Self::Assembly,
            None if is_among(PREPROCESSED, ending) => Self::Preprocessed,
            None if is_among(SOURCES, ending) => Self::Source,
            None if tau_select::is_fortran(&path.to_string_lossy()) => Self::Source,
            None => Self::Linked,
        }
    }
}

pub struct Input {
    pub path: PathBuf,
    pub kind: Kind,
    /// The `-x` in force.
    pub language: Option<OsString>,
}

pub struct CommandLine {
    pub arguments: Vec<OsString>,
    pub goal: Goal,
    pub inputs: Vec<Input>,
    /// Each option, with its value if that was an argument of its own.
    options: Vec<(OsString, Option<OsString>)>,
}

impl CommandLine {
    pub fn new(arguments: Vec<OsString>) -> Self {
        let mut words = response_file::expanded(&arguments).into_iter();
        let mut line = Self {
            arguments,
            goal: Goal::Link,
            inputs: Vec::new(),
            options: Vec::new(),
        };
        while let Some(word) = words.next() {
            if word.as_bytes().starts_with(b"-") && word != "-" {
                let value = is_among(WITH_VALUE, &word).then(|| words.next()).flatten();
                line.options.push((word, value));
                continue;
            }
            let language = line.values("-x").last().filter(|name| *name != "none");
            // Intel's -xHost and its kin name a processor.
            let language = language.filter(|name| is_language(name));
            let input = Input {
                kind: Kind::of(word.as_ref(), language),
                language: language.map(OsString::from),
                path: word.into(),
            };
            line.inputs.push(input);
        }
        line.goal = line.find_goal();
        line
    }

    fn find_goal(&self) -> Goal {
        let only_headers = self.inputs.iter().all(|input| input.kind == Kind::Header);
        if self.inputs.is_empty() && self.values("-l").next().is_none() {
            Goal::Nothing
        } else if self.has("-E -M -MM --preprocess") {
            Goal::Preprocess
        } else if self.has("-c -S -r -fsyntax-only --compile --assemble --precompile")
            || (only_headers && !self.inputs.is_empty())
        {
            Goal::Compile
        } else {
            Goal::Link
        }
    }

    /// Whether it is to be shown with all that could be added, having no files of its own.
    pub fn is_bare(&self) -> bool {
        self.goal == Goal::Link && self.arguments.is_empty()
    }

    pub fn inputs_of(&self, kinds: &[Kind]) -> impl Iterator<Item = &Input> {
        (self.inputs.iter()).filter(|input| kinds.contains(&input.kind))
    }

    pub fn has_input(&self, kinds: &[Kind]) -> bool {
        self.inputs_of(kinds).next().is_some()
    }

    /// The inputs that the compiler proper reads.
    pub fn sources(&self) -> impl Iterator<Item = &Input> {
        self.inputs_of(&[Kind::Source, Kind::Header, Kind::Preprocessed])
    }

    pub fn is_preprocessed(&self) -> bool {
        self.goal == Goal::Preprocess
            || self.is_bare()
            || self.has_input(&[Kind::Source, Kind::Header])
    }

    pub fn reads_standard_input(&self) -> bool {
        let is_standard = |input: &Input| is_among("- /dev/stdin", input.path.as_ref());
        self.inputs.iter().any(is_standard)
    }

    /// The file that `-o` names.
    pub fn output(&self) -> Option<&Path> {
        let named = ["--output=", "--output", "-o"].map(|option| self.values(option).last());
        named.into_iter().flatten().next().map(Path::new)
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

    /// The options whose names are wanted, each with its value.
    pub fn options_where(&self, is_wanted: impl Fn(&[u8]) -> bool) -> Vec<OsString> {
        (self.options.iter())
            .filter(|(name, _)| is_wanted(name.as_bytes()))
            .flat_map(|(name, value)| [name].into_iter().chain(value).cloned())
            .collect()
    }

    /// What compiles this source alone, and writes no file unless more is added.
    pub fn arguments_for(&self, source: &Input) -> Vec<OsString> {
        let mut arguments = self.options_where(|name| {
            let is_start = |start: &str| name.starts_with(start.as_bytes());
            name != b"-c" && !FOR_OUTPUT.split_whitespace().any(is_start)
        });
        let language = source.language.clone().unwrap_or("none".into());
        arguments.extend(["-x".into(), language, source.path.clone().into()]);
        arguments
    }
}

fn is_language(name: &OsStr) -> bool {
    let first_word = name.as_bytes().split(|&byte| byte == b'-').next();
    is_among(
        "c c++ cpp objective objc f77 f95 cu cuda hip ir assembler",
        OsStr::from_bytes(first_word.unwrap_or_default()),
    )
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
            ("--precompile m.cppm", Goal::Compile, 1),
            ("-r a.o b.o", Goal::Compile, 0),
            ("-x c - -x none a.o", Goal::Link, 1),
            ("-xHost -xcore-avx2 a.o", Goal::Link, 0),
            ("-include a.h a.cc b.o", Goal::Link, 1),
            ("-L. -lmain", Goal::Link, 0),
        ] {
            let line = line(text);
            assert_eq!(
                (line.goal, line.sources().count()),
                (goal, sources),
                "{text}"
            );
        }
    }

    #[test]
    fn one_source_is_compiled_without_the_outputs() {
        let line = line("-c -O2 -MD -MF a.d -I inc a.c b.c -o a.o");
        assert_eq!(
            line.arguments_for(&line.inputs[1]),
            ["-O2", "-I", "inc", "-x", "none", "b.c"]
        );
    }
}
