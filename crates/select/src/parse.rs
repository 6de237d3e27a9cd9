//! The file's syntax: lists between `BEGIN_` and `END_` lines, and comments.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::Selection;
use crate::lists::Entry;
use crate::pattern::{FilePattern, FunctionPattern, with_single_blanks};

pub const LARGEST_FILE: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Exclude,
    Include,
    FileExclude,
    FileInclude,
    /// It asks for loops, memory or something else that takes source instrumentation.
    Source,
}

const SECTIONS: [(&str, Section); 7] = [
    ("EXCLUDE_LIST", Section::Exclude),
    ("INCLUDE_LIST", Section::Include),
    ("FILE_EXCLUDE_LIST", Section::FileExclude),
    ("FILE_INCLUDE_LIST", Section::FileInclude),
    ("INSTRUMENT_SECTION", Section::Source),
    ("LOOPS_LIST", Section::Source),
    ("LOOP_LIST", Section::Source),
];

#[derive(Debug, PartialEq)]
pub struct Error {
    line: usize,
    problem: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.problem)
    }
}

impl std::error::Error for Error {}

/// A select file's bytes, and what they say.
pub fn read(path: &Path) -> io::Result<(Vec<u8>, Selection)> {
    read_from(File::open(path)?)
}

/// As `read`, for a caller that opens its files itself.
pub fn read_from(file: impl Read) -> io::Result<(Vec<u8>, Selection)> {
    let mut bytes = Vec::new();
    (file.take(LARGEST_FILE + 1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(io::Error::other("it is larger than 4 MiB"));
    }
    let selection = Selection::parse(&bytes).map_err(io::Error::other)?;
    Ok((bytes, selection))
}

/// The section that a line such as `BEGIN_EXCLUDE_LIST` opens or closes.
fn marker(line: &str, verb: &str) -> Option<(&'static str, Section)> {
    let words = Vec::from_iter(line.split('#').next()?.split_whitespace());
    let word = words.join("_").to_ascii_uppercase();
    (SECTIONS.into_iter()).find(|section| word.strip_prefix(verb) == Some(section.0))
}

/// Quotes let an entry start with `#`. A `#` between blanks starts a comment after one.
fn entry(line: &str) -> &str {
    match line.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next().unwrap_or_default(),
        None => {
            let mut depth = 0;
            let starts_comment = |&(at, letter): &(usize, char)| {
                depth += i32::from("(<".contains(letter)) - i32::from(")>".contains(letter));
                depth <= 0 && line[at..].starts_with(" # ")
            };
            (line.char_indices().find(starts_comment)).map_or(line, |found| &line[..found.0])
        }
    }
    .trim()
}

impl Selection {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n");
        let mut selection = Self::default();
        let mut open: Option<(&'static str, Section)> = None;
        for (line, number) in text.split(['\n', '\r']).zip(1..) {
            let line = &*with_single_blanks(line);
            let fail = |problem| {
                Err(Error {
                    line: number,
                    problem,
                })
            };
            if line.contains('\0') {
                return fail("the file is not text; save it as UTF-8".into());
            }
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            match (open, marker(line, "BEGIN_"), marker(line, "END_")) {
                (None, Some(begun), _) => open = Some(begun),
                (None, ..) => {
                    return fail(format!(
                        "\"{line}\" is outside any list; one starts with a line such as \
                         BEGIN_EXCLUDE_LIST"
                    ));
                }
                (Some(section), None, None) => selection.add(section, entry(line), number),
                (_, _, ended) if ended == open => open = None,
                (Some((name, _)), ..) => {
                    return fail(format!("END_{name} is missing before {line}"));
                }
            }
        }
        Ok(selection)
    }

    fn add(&mut self, (name, section): (&'static str, Section), text: &str, line: usize) {
        let function = || Entry::new(FunctionPattern::new(text), text, line);
        let file = || Entry::new(FilePattern::new(text), text, line);
        match section {
            Section::Exclude => self.functions.excluded.push(function()),
            Section::Include => self.functions.included.push(function()),
            Section::FileExclude => self.files.excluded.push(file()),
            Section::FileInclude => self.files.included.push(file()),
            Section::Source => _ = self.source_request.get_or_insert((name, line)),
        }
    }

    /// What the file asks for in vain, as a message.
    pub fn warning(&self) -> Option<String> {
        self.source_request.map(|(section, line)| {
            format!("line {line}: {section} needs source instrumentation; only the lists of functions and files are used")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_is_read_however_it_was_saved() {
        for text in [
            "# note\n\nBEGIN_EXCLUDE_LIST\n# b\na\nEND_EXCLUDE_LIST\n",
            "\u{feff}BEGIN_EXCLUDE_LIST \r\n\ta \r\n END_EXCLUDE_LIST\t\r\n",
            "begin_exclude_list # why\r\"a\" # why\rend_exclude_list",
            "BEGIN_EXCLUDE_LIST\na  # too small",
            "BEGIN_EXCLUDE_LIST\n\u{a0}a\t#\ttoo small",
        ] {
            let selection = Selection::parse(text.as_bytes()).unwrap();
            assert_eq!(
                ["a", "b"].map(|name| selection.admits(name)),
                [false, true],
                "{text}"
            );
        }
    }

    #[test]
    fn a_section_for_source_instrumentation_is_passed_over_with_a_warning() {
        for section in ["INSTRUMENT_SECTION", "LOOPS_LIST", "LOOP_LIST"] {
            let text = format!("BEGIN_{section}\nb\nEND_{section}\nBEGIN_EXCLUDE_LIST\na\n");
            let selection = Selection::parse(text.as_bytes()).unwrap();
            assert!(
                selection
                    .warning()
                    .unwrap()
                    .starts_with(&format!("line 2: {section} needs"))
            );
            assert!(!selection.admits("a") && selection.admits("b"));
        }
    }

    #[test]
    fn a_comment_starts_outside_all_brackets_however_many_marks_are_inside() {
        let function = format!("f<({} )>", " # ,".repeat(200_000));
        assert_eq!(entry(&format!("{function} # why")), function);
    }

    #[test]
    fn utf_16_is_read_too() {
        let text = "\u{feff}BEGIN_EXCLUDE_LIST\r\ngröße\r\nEND_EXCLUDE_LIST\r\n";
        for in_order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(in_order).collect();
            let (_, selection) = read_from(&bytes[..]).unwrap();
            assert!(!selection.admits("größe") && selection.admits("other"));
        }
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (text, start) in [
            ("\nsolve\n", "line 2: \"solve\" is outside any list"),
            (
                "BEGIN_INCLUDE_LIST\nEND_EXCLUDE_LIST",
                "line 2: END_INCLUDE_LIST is missing",
            ),
            (
                "BEGIN_INCLUDE_LIST\nBEGIN_EXCLUDE_LIST",
                "line 2: END_INCLUDE_LIST is missing",
            ),
            ("B\0E\0", "line 1: the file is not text"),
        ] {
            let error = Selection::parse(text.as_bytes()).err().unwrap().to_string();
            assert!(error.starts_with(start), "{error}");
        }
    }
}
