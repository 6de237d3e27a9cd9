//! Finds the entries that are mistaken.
//!
//! An entry that no timer has matched may still be right: its function ran on another rank, or was
//! inlined. So the caller shows a `Search` all that the program has, and the rest is reported.

use crate::Selection;
use crate::lists::Entry;
use crate::pattern::{FilePattern, Function, FunctionPattern};

#[derive(Debug, PartialEq)]
pub struct Unmatched<'a> {
    pub line: usize,
    pub text: &'a str,
    pub excludes: bool,
    /// It is a file's entry, or a function's with a location.
    pub has_file: bool,
}

/// An entry, with the parts of it that are yet to be found.
struct Wanted<'a> {
    entry: Unmatched<'a>,
    /// As it is, and without its scopes.
    function: Option<(&'a FunctionPattern, FunctionPattern)>,
    file: Option<&'a FilePattern>,
}

pub struct Search<'a>(Vec<Wanted<'a>>);

impl Selection {
    /// For the entries that have matched nothing so far.
    pub fn search(&self) -> Search<'_> {
        fn describe<P>(entry: &Entry<P>, excludes: bool, has_file: bool) -> Unmatched<'_> {
            let (line, text) = (entry.line, &*entry.text);
            Unmatched {
                line,
                text,
                excludes,
                has_file,
            }
        }
        let functions = self.functions.entries().filter(|it| !it.0.has_matched());
        let functions = functions.map(|(entry, excludes)| Wanted {
            entry: describe(entry, excludes, entry.pattern.file.is_some()),
            function: Some((&entry.pattern, entry.pattern.without_scopes())),
            file: entry.pattern.file.as_ref(),
        });
        let files = self.files.entries().filter(|it| !it.0.has_matched());
        let files = files.map(|(entry, excludes)| Wanted {
            entry: describe(entry, excludes, true),
            function: None,
            file: Some(&entry.pattern),
        });
        Search(functions.chain(files).collect())
    }
}

impl<'a> Search<'a> {
    pub fn wants_functions(&self) -> bool {
        self.0.iter().any(|wanted| wanted.function.is_some())
    }

    pub fn wants_files(&self) -> bool {
        self.0.iter().any(|wanted| wanted.file.is_some())
    }

    /// A function or a timer that could have been measured.
    pub fn see(&mut self, name: &str, symbol: &str, is_fortran: bool) {
        self.see_function(&Function::new(name, symbol, is_fortran), false);
    }

    /// A function that has no code of its own. It is right to exclude it, but in vain to include it.
    pub fn see_inlined(&mut self, name: &str, symbol: &str, is_fortran: bool) {
        self.see_function(&Function::new(name, symbol, is_fortran), true);
    }

    fn see_function(&mut self, function: &Function, is_inlined: bool) {
        // Debug information has no scopes for static functions, nor symbols for contained procedures.
        let lacks_scopes = function.is_bare() && (is_inlined || function.is_fortran());
        for wanted in self
            .0
            .iter_mut()
            .filter(|it| it.entry.excludes || !is_inlined)
        {
            wanted.function.take_if(|(whole, bare)| {
                whole.matches(function) || lacks_scopes && bare.matches(function)
            });
        }
    }

    pub fn see_file(&mut self, path: &str) {
        for wanted in &mut self.0 {
            wanted.file.take_if(|pattern| pattern.matches(path));
        }
    }

    /// In the order of the file.
    pub fn finish(self) -> Vec<Unmatched<'a>> {
        let left = (self.0.into_iter()).filter(|it| it.function.is_some() || it.file.is_some());
        let mut left = Vec::from_iter(left.map(|wanted| wanted.entry));
        left.sort_by_key(|entry| entry.line);
        left
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_program_lacks_is_left() {
        let text = "BEGIN_EXCLUDE_LIST\nca#\ncalled\nelsewhere\nns::tiny\nCalled\nother [{b.c} {1,0}]\n\
                    END_EXCLUDE_LIST\nBEGIN_INCLUDE_LIST\ntiny\nEND_INCLUDE_LIST\n\
                    BEGIN_FILE_EXCLUDE_LIST\na.c\na.h\nc.c\n";
        let selection = Selection::parse(text.as_bytes()).unwrap();
        selection.admits("called [{/s/a.c} {1,0}]");
        let mut search = selection.search();
        for name in ["called", "elsewhere", "other"] {
            search.see(name, name, false);
        }
        search.see_inlined("tiny", "tiny", false);
        search.see_file("/s/a.h");
        let left = Vec::from_iter(search.finish().iter().map(|it| (it.line, it.text)));
        assert_eq!(
            left,
            [
                (6, "Called"),
                (7, "other [{b.c} {1,0}]"),
                (10, "tiny"),
                (15, "c.c")
            ]
        );
    }
}
