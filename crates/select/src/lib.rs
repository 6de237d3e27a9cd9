//! TAU's selective-instrumentation file: which functions, and which source files, are measured.

mod inclusion;
mod lists;
mod parse;
mod pattern;
mod unmatched;

use lists::Lists;
pub use parse::{Error, LARGEST_FILE, read, read_from};
use pattern::{FilePattern, Function, FunctionPattern, located};
pub use unmatched::{Search, Unmatched};

/// The owner's name and the type of the ELF note in which a module carries its select file.
pub const NOTE_NAME: &str = "TAU";
pub const NOTE_TYPE: u32 = 2;

#[derive(Default)]
pub struct Selection {
    functions: Lists<FunctionPattern>,
    files: Lists<FilePattern>,
    /// The section and the line of the first request for source-level instrumentation.
    source_request: Option<(&'static str, usize)>,
}

impl Selection {
    /// Whether the timer with this name is measured. The name may end in `[{file} {line,0}]`;
    /// if it does not, the lists of files have no say.
    pub fn admits(&self, timer: &str) -> bool {
        let (name, file) = located(timer);
        self.admits_function(name, "", file.as_deref())
    }

    /// As `admits`, for a function that entries may also call by the linker's name.
    pub fn admits_function(&self, name: &str, symbol: &str, file: Option<&str>) -> bool {
        let function = Function::new(name, symbol, file.is_some_and(is_fortran));
        let matches = |pattern: &FunctionPattern| {
            pattern.matches(&function)
                && (pattern.file.as_ref().zip(file))
                    .is_none_or(|(wanted, file)| wanted.matches(file))
        };
        // Both are asked, so that each takes note of its entries that match.
        self.functions.admit(matches) & file.is_none_or(|file| self.admits_file(file))
    }

    pub fn admits_file(&self, path: &str) -> bool {
        self.files.admit(|pattern| pattern.matches(path))
    }

    pub fn has_file_lists(&self) -> bool {
        self.files.entries().next().is_some()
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
        for (pattern, timer, matches) in [
            ("fill", c, true),
            ("fil", c, false),
            ("FILL", c, false),
            ("f?ll", c, true),
            ("f*", c, true),
            ("*ll", c, true),
            ("*", c, true),
            ("g*", c, false),
            ("void\tfi*(double **,\tint)\tC", c, true),
            ("fill [{a.c} {3,0}]", c, true),
            ("fill [{/s/a.c} {7,0}] [THROTTLED]", c, true),
            ("fill [{../s/a.c} {3}] (throttled) (probe)", c, true),
            ("fill [{b.c} {3,0}]", c, false),
            ("fill [{/s/…", c, true),
            ("fill [{/t/…", c, false),
            ("fill [{/s/a.c} {3…", c, true),
            ("fill [{.../a.c} {3,0}]", c, true),
            ("fill […", c, true),
            ("fi…", c, true),
            ("fill [a.c]", c, true),
            ("fill [a.c:3]", c, true),
            ("fill [b.c:3]", c, false),
            (
                "fill [{/my%20run/a.c} {3,0}]",
                "fill [{/my%20run/a.c} {3,0}]",
                true,
            ),
            ("ns::fill(…) [a.cc:3]", cpp, true),
            ("ns::fill(doub…", cpp, true),
            ("…::fill(…)", cpp, true),
            ("ns::*", cpp, true),
            ("ns::fill(double *, int)", cpp, false),
            ("sum", "int sum<int, 2>(int)", true),
            ("sum<…>(…)", "int sum<int, 2>(int)", true),
            ("sum<int*>", "int sum<int, 2>(int)", false),
            ("Box::area", "Box@geo::area[abi:cxx11]() const", true),
            ("A::operator*", "A::operator*=(A)", false),
            ("work", "work._omp_fn.0", true),
            ("work(int)", "work(int).omp_outlined.", true),
            ("work._omp_fn.0", "work", false),
            ("work(int)._omp_fn.0", "work(int)._omp_fn.1", false),
            ("main\tloop", "main  loop", true),
            ("step [1]", "step [1]", true),
            ("step [1]", "step", false),
            ("wait (blocked)", "wait (blocked)", true),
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
    fn fortran_is_matched_by_any_of_its_names_in_any_case() {
        let (external, program) = (("fill", "fill_"), ("heat", "MAIN__"));
        let in_module = ("grid::fill", "__grid_MOD_fill");
        let in_submodule = ("grid::edge", "__grid.impl_MOD_edge");
        let contained = ("grid::edge::inner", "inner");
        for (pattern, (name, symbol), matches) in [
            ("FILL", external, true),
            ("fill_", external, true),
            ("MAIN__", program, true),
            ("HEAT", program, true),
            ("GRID::FILL", in_module, true),
            ("fill", in_module, true),
            ("__grid_MOD_#", in_module, true),
            ("__grid_MOD_fill [{a.F90} {3,0}]", in_module, true),
            ("OTHER::FILL", in_module, false),
            ("GRID::EDGE", in_submodule, true),
            ("GRID::IMPL::EDGE", in_submodule, true),
            ("INNER", contained, true),
            ("EDGE::INNER", contained, true),
            ("GRID::INNER", contained, true),
            ("GRID::EDGE", contained, false),
        ] {
            let admitted =
                selection("INCLUDE", pattern).admits_function(name, symbol, Some("/s/a.F90"));
            assert_eq!(admitted, matches, "{pattern} and {name}");
        }
    }

    #[test]
    fn a_mangled_symbol_matches_only_as_a_whole() {
        let admitted =
            |pattern| selection("INCLUDE", pattern).admits_function("f()", "_Z1fv", None);
        assert_eq!(["_Z1fv", "_#"].map(admitted), [true, false]);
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
            ("../lib/io.c", true),
            ("../../src/./lib//io.c", true),
            ("/src/build/../lib/io.c", true),
            ("lib/", true),
            ("i#.c", true),
            ("../other/io.c", false),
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
        assert!(selection("FILE_INCLUDE", "p/src/a.c").admits_file("/p/build/../src/a.c"));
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
