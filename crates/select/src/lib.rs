//! TAU's selective-instrumentation file: which functions, and which source files, are measured.

mod parse;
mod pattern;

pub use parse::{Error, LARGEST_FILE, read, read_from};
use pattern::{FilePattern, Function, FunctionPattern};

/// The owner's name and the type of the ELF note in which a module carries its select file.
pub const NOTE_NAME: &str = "TAU";
pub const NOTE_TYPE: u32 = 2;

#[derive(Default)]
pub struct Selection {
    functions: Lists<FunctionPattern>,
    files: Lists<FilePattern>,
    /// The line of the first request for loops, memory or other source-level instrumentation.
    pub source_request: Option<usize>,
}

struct Lists<P> {
    included: Vec<P>,
    excluded: Vec<P>,
}

impl<P> Default for Lists<P> {
    fn default() -> Self {
        Self {
            included: Vec::new(),
            excluded: Vec::new(),
        }
    }
}

impl<P> Lists<P> {
    /// Exclusion wins, and an empty include list includes everything.
    fn admit(&self, matches: impl Fn(&P) -> bool) -> bool {
        !self.excluded.iter().any(&matches)
            && (self.included.is_empty() || self.included.iter().any(&matches))
    }
}

impl Selection {
    /// Whether the timer with this name is measured. The name may end in `[{file} {line,0}]`;
    /// if it does not, the lists of files have no say.
    pub fn admits(&self, timer: &str) -> bool {
        let (name, file) = match timer.rsplit_once(" [{") {
            Some((name, location)) => (name, location.rsplit_once("} {").map(|parts| parts.0)),
            None => (timer, None),
        };
        let function = Function::new(name.trim(), file.is_some_and(is_fortran));
        self.functions.admit(|pattern| pattern.matches(&function))
            && file.is_none_or(|file| self.admits_file(file))
    }

    pub fn admits_file(&self, path: &str) -> bool {
        self.files.admit(|pattern| pattern.matches(path))
    }
}

pub fn is_fortran(path: &str) -> bool {
    const ENDINGS: [&str; 9] = ["f", "for", "ftn", "fpp", "f77", "f90", "f95", "f03", "f08"];
    let ending = path.rsplit_once('.').unwrap_or_default().1;
    (ENDINGS.iter()).any(|known| known.eq_ignore_ascii_case(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selection(list: &str, entries: &str) -> Selection {
        Selection::parse(format!("BEGIN_{list}_LIST\n{entries}\nEND_{list}_LIST\n").as_bytes())
            .unwrap()
    }

    #[test]
    fn functions_are_matched_as_users_spell_them() {
        let (c, cpp) = (
            "fill [{/s/a.c} {3,0}]",
            "ns::fill(double**, int) [{/s/a.cc} {3,0}]",
        );
        let (external, in_module) = ("fill_ [{a.f} {3,0}]", "__grid_MOD_fill [{a.F90} {3,0}]");
        for (pattern, timer, matches) in [
            ("fill", c, true),
            ("fil", c, false),
            ("FILL", c, false),
            ("f?ll", c, true),
            ("f*", c, false),
            ("\"#il#\"", c, true),
            ("void fill(double **, int) C ", c, true),
            ("double *fill(void (*)(int)) C", c, true),
            ("void #(int) C", c, false),
            ("ns::fill", cpp, true),
            ("fill", cpp, false),
            ("ns::#", cpp, true),
            ("ns::fill(#)", cpp, true),
            ("void ns::fill(double **, int)", cpp, true),
            ("void ns::fill(int)", cpp, false),
            ("sum<#>", "int sum<int, 2>(int) [{a.cc} {3,0}]", true),
            (
                "int A::operator()(int) const",
                "A::operator()(int) const",
                true,
            ),
            ("A::operator<", "A::operator<(A)", true),
            (
                "(anonymous namespace)::f",
                "(anonymous namespace)::f(int)",
                true,
            ),
            ("FILL", external, true),
            ("GRID::FILL", in_module, true),
            ("fill", in_module, true),
            ("OTHER::FILL", in_module, false),
            ("MPI_#", "MPI_Send()", true),
            ("main loop", "main loop", true),
            ("main loop", "loop", false),
            ("loop", "main loop", false),
        ] {
            let verdicts =
                ["INCLUDE", "EXCLUDE"].map(|list| selection(list, pattern).admits(timer));
            assert_eq!(verdicts, [matches, !matches], "{pattern} and {timer}");
        }
    }

    #[test]
    fn files_are_matched_by_name_or_by_path() {
        for (pattern, matches) in [
            ("io.c", true),
            ("o.c", false),
            ("*.c", true),
            ("i?.*", true),
            ("*/lib/*", true),
            ("lib/io.c", true),
            ("./lib/io.c", true),
            ("ib/io.c", false),
            ("/lib/io.c", false),
        ] {
            let excluded = selection("FILE_EXCLUDE", pattern);
            assert_eq!(
                !excluded.admits("f [{/src/lib/io.c} {1,0}]"),
                matches,
                "{pattern}"
            );
        }
        assert!(selection("FILE_INCLUDE", "a.c").admits("a timer with no file"));
    }

    #[test]
    fn exclusion_wins() {
        let text =
            b"BEGIN_INCLUDE_LIST\na#\nEND_INCLUDE_LIST\nBEGIN_EXCLUDE_LIST\nab\nEND_EXCLUDE_LIST";
        let selection = Selection::parse(text).unwrap();
        assert_eq!(
            ["aa", "ab", "b"].map(|name| selection.admits(name)),
            [true, false, false]
        );
    }
}
