//! The names of the events about files: `Bytes Written <file=NAME> : caller => write()`.

use std::fmt::Write;

/// What a call does to its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
    /// It moves no bytes: an open, a close, a seek, a flush, or a call that fails.
    Other,
}

impl Access {
    pub const ALL: [Self; 3] = [Self::Read, Self::Write, Self::Other];

    pub fn bytes_event(self) -> Option<&'static str> {
        [Some("Bytes Read"), Some("Bytes Written"), None][self as usize]
    }

    pub fn rate_event(self) -> Option<&'static str> {
        [
            Some("Read Bandwidth (MB/s)"),
            Some("Write Bandwidth (MB/s)"),
            None,
        ][self as usize]
    }

    pub fn time_event(self) -> &'static str {
        ["Read Time (us)", "Write Time (us)", "Other I/O Time (us)"][self as usize]
    }
}

/// The frame above each sampled call that `--io` measures.
pub const FRAME: &str = "(I/O)";

/// Past the limit on files.
pub const OTHER_FILES: &str = "(other files)";
/// For opens that fail, and for a flush of all streams.
pub const NO_FILE: &str = "(no file)";
pub const TEMPORARY_FILES: &str = "(temporary files)";
pub const STANDARD_STREAMS: [&str; 3] = ["stdin", "stdout", "stderr"];
pub const PIPE: &str = "pipe";
pub const SOCKET: &str = "socket";

/// Whether its calls may be waiting for another process, and not for a disk.
pub fn is_stream(file: &str) -> bool {
    STANDARD_STREAMS.contains(&file) || [PIPE, SOCKET].contains(&file)
}

pub fn of_file(event: &str, file: &str) -> String {
    format!("{event} <file={file}>")
}

/// The event, the file, and the timers that were running if the row names them.
pub fn parse(name: &str) -> Option<(&str, &str, Option<&str>)> {
    let (event, rest) = name.split_once(" <file=")?;
    let (file, rest) = rest.split_once('>')?;
    let callers = rest.strip_prefix(" : ");
    (callers.is_some() || rest.is_empty()).then_some((event, file, callers))
}

/// A path in a form that no reader takes apart, and that no other path has. What is unfit is `\xNN`.
pub fn file(path: &[u8]) -> String {
    let mut name = String::with_capacity(path.len());
    if path.starts_with(b"(") || str::from_utf8(path).is_ok_and(is_stream) {
        name += "./";
    }
    let escape = |name: &mut String, bytes: &[u8]| {
        bytes
            .iter()
            .for_each(|byte| _ = write!(name, "\\x{byte:02x}"));
    };
    for chunk in path.utf8_chunks() {
        for letter in chunk.valid().chars() {
            let is_unfit = match letter {
                ' ' | ':' => name.ends_with(' '),
                '<' | '>' | '"' | '\\' | '{' | '}' | '\u{fffe}' | '\u{ffff}' => true,
                _ => letter.is_control(),
            };
            match is_unfit {
                true => escape(&mut name, letter.encode_utf8(&mut [0; 4]).as_bytes()),
                false => name.push(letter),
            }
        }
        escape(&mut name, chunk.invalid());
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_pass_for_callers_or_for_another_row() {
        let name = file(b"a : b => \"c\"\n\xff  \xc3\xa9");
        assert_eq!(name, r"a \x3a b =\x3e \x22c\x22\x0a\xff \x20é");
        let row = of_file("Bytes Read", &name) + " : f<int> => read()";
        assert_eq!(
            parse(&row),
            Some(("Bytes Read", &*name, Some("f<int> => read()")))
        );
        assert_eq!(
            [file(b"stdout"), file(b"(no file)")],
            ["./stdout", "./(no file)"]
        );
    }
}
