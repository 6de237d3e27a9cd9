//! `tau.conf`: lines of `KEY=value`, as TAU has them or as a shell script does.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use crate::sys::message::Reach;
use crate::sys::{files, message, process};
use crate::warn;

const LARGEST_FILE: usize = 1 << 20;

type Setting = (String, OsString);

#[derive(Default)]
pub struct File {
    pub path: PathBuf,
    pub settings: BTreeMap<String, OsString>,
}

impl File {
    /// The one named by `TAU_CONF`, or else `tau.conf` in the starting folder or beside the
    /// executable.
    pub fn find() -> Option<Self> {
        let named = std::env::var_os("TAU_CONF").filter(|name| !name.is_empty());
        let beside_program = || Some(std::env::current_exe().ok()?.with_file_name("tau.conf"));
        let path = match named {
            Some(name) => process::start_folder().join(name),
            None => Some(process::start_folder().join("tau.conf"))
                .filter(|path| path.exists())
                .or_else(|| beside_program().filter(|path| path.exists()))?,
        };
        let bytes = read_limited(&path).unwrap_or_else(|error| {
            let path = path.display();
            message::say_for(
                Reach::Host,
                format_args!("cannot read the settings in {path} (TAU_CONF or tau.conf): {error}"),
            );
            Vec::new()
        });
        Some(Self::parse(&path, &bytes))
    }

    pub fn parse(path: &Path, bytes: &[u8]) -> Self {
        let mut file = Self {
            path: path.into(),
            ..Self::default()
        };
        let (bytes, path) = (
            bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes),
            path.display(),
        );
        if bytes.contains(&0) {
            message::say_for(
                Reach::Job,
                format_args!("{path} is not read: it is UTF-16 or binary; save it as UTF-8"),
            );
            return file;
        }
        let lines = ((1..).zip(bytes.split(|&byte| byte == b'\n')))
            .flat_map(|(number, line)| line.split(|&byte| byte == b'\r').map(move |l| (number, l)));
        for (number, line) in lines {
            match parse_line(line) {
                Ok(settings) => file.settings.extend(settings),
                Err(_) if !process::is_first_in(Reach::Job) => {}
                Err(cause) => warn!(
                    "{path}:{number}: skipped \"{}\": {cause}",
                    String::from_utf8_lossy(line).trim()
                ),
            }
        }
        file
    }
}

fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = files::read(path, 0, LARGEST_FILE + 1)?;
    if bytes.len() > LARGEST_FILE {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    Ok(bytes)
}

/// A shell would split a value at its blanks, where TAU keeps them. So a word starts another setting
/// only if it is plainly one.
fn parse_line(line: &[u8]) -> Result<Vec<Setting>, &'static str> {
    const MALFORMED: &str = "a setting is written KEY=value";
    let is_command = line.trim_ascii_start().starts_with(b"export");
    if let Some((key, list)) = bracketed(line).filter(|_| !is_command) {
        return Ok(vec![setting(key, list.into())]);
    }
    let words =
        shlex::bytes::split(&shell_text(line, is_command)?).ok_or("it ends in a backslash")?;
    let mut settings: Vec<(Vec<u8>, Vec<Vec<u8>>)> = Vec::new();
    let mut words = words.into_iter().peekable();
    while let Some(mut word) = words.next() {
        let may_start =
            settings.is_empty() || words.peek().is_some_and(|next| starts_setting(next));
        let goes_on = words.peek().is_some_and(|next| next == b"export");
        if word == b"export" && may_start || word == b"&&" && (may_start || goes_on) {
            continue;
        }
        // TAU takes blanks around the sign.
        if settings.is_empty() && !word.contains(&b'=') {
            word.extend(
                words
                    .next_if(|next| next.starts_with(b"="))
                    .ok_or(MALFORMED)?,
            );
        }
        match settings.last_mut() {
            Some((_, value)) if !starts_setting(&word) => {
                // The value may have come after a blank.
                if word == b"&&" || is_command && value.last().is_some_and(|it| !it.is_empty()) {
                    return Err(
                        "more than settings are on the line; put a value with blanks in quotes",
                    );
                }
                value.push(word);
            }
            _ => {
                let (key, value) = split_setting(&word).ok_or(MALFORMED)?;
                settings.push((key.into(), vec![value.into()]));
            }
        }
    }
    let finish = |(key, words): (Vec<u8>, Vec<Vec<u8>>)| setting(&key, words.join(&b' '));
    Ok(settings.into_iter().map(finish).collect())
}

fn setting(key: &[u8], value: Vec<u8>) -> Setting {
    let key = String::from_utf8_lossy(key).to_ascii_uppercase();
    (key, OsString::from_vec(value))
}

/// TAU's `KEY=<a=1:b=2>`, which no shell would take.
fn bracketed(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (key, value) = line.split_at(line.iter().position(|&byte| byte == b'=')?);
    let (key, value) = (key.trim_ascii(), value[1..].trim_ascii());
    let end = value.iter().rposition(|&byte| byte == b'>')?;
    let rest = value[end + 1..].trim_ascii();
    (is_key(key) && value.starts_with(b"<") && (rest.is_empty() || rest.starts_with(b"#")))
        .then(|| (key, &value[..=end]))
}

fn is_key(text: &[u8]) -> bool {
    !text.is_empty() && (text.iter()).all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
}

fn split_setting(word: &[u8]) -> Option<(&[u8], &[u8])> {
    let (key, value) = word.split_at(word.iter().position(|&byte| byte == b'=')?);
    is_key(key).then(|| (key, &value[1..]))
}

fn starts_setting(word: &[u8]) -> bool {
    let starts = ["TAU_", "COUNTER", "PROFILEDIR", "TRACEDIR"];
    split_setting(word).is_some_and(|(key, _)| {
        starts.iter().any(|start| key.starts_with(start.as_bytes()))
            || key.contains(&b'_') && !key.iter().any(u8::is_ascii_lowercase)
    })
}

/// The line without its comment, and with what a word processor or a web page has made of its
/// blanks and quotes undone. Refuses what only a shell could work out. Outside a command, a quote
/// within a word is an apostrophe.
fn shell_text(line: &[u8], is_command: bool) -> Result<Vec<u8>, &'static str> {
    let (mut text, mut quote, mut is_escaped) = (Vec::new(), None, false);
    for chunk in line.utf8_chunks() {
        let mut characters = chunk.valid().chars().peekable();
        while let Some(given) = characters.next() {
            let ends_word = characters.peek().is_none_or(|next| next.is_whitespace());
            let character = match (given, quote) {
                _ if std::mem::take(&mut is_escaped) => given,
                ('#', None) => return Ok(text),
                ('\'' | '"', None) if !is_command && !matches!(text.last(), Some(b'=' | b' ')) => {
                    text.push(b'\\');
                    given
                }
                ('"' | '“' | '”', None | Some('"')) => toggle(&mut quote, '"'),
                ('\'', None | Some('\'')) | ('‘', None) | ('’', Some('\'')) => {
                    toggle(&mut quote, '\'')
                }
                (_, Some('\'')) => given,
                ('\\', _) => {
                    is_escaped = true;
                    given
                }
                ('$' | '`', _) if !ends_word => {
                    return Err(
                        "only a shell expands $NAME and commands; write the value out, or \
                                start a folder with ~ for your home",
                    );
                }
                (';', None) if ends_word && !lists_on(characters.clone()) => ' ',
                (blank, None) if blank.is_whitespace() || blank == '\u{200b}' => ' ',
                _ => given,
            };
            text.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
        text.extend(chunk.invalid());
    }
    quote.map_or(Ok(text), |_| Err("a quote is not closed"))
}

/// Whether what follows a semicolon is more of a list, and no command.
fn lists_on(rest: impl Iterator<Item = char>) -> bool {
    let word: String = (rest.skip_while(|c| c.is_whitespace()))
        .take_while(|c| !c.is_whitespace())
        .collect();
    !word.is_empty()
        && word != "export"
        && !word.starts_with('#')
        && !starts_setting(word.as_bytes())
}

fn toggle(open: &mut Option<char>, quote: char) -> char {
    *open = open.xor(Some(quote));
    quote
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Result<String, &'static str> {
        let show =
            |(key, value): Setting| format!("{key}=[{}]", value.display().to_string().trim());
        Ok(Vec::from_iter(parse_line(line.as_bytes())?.into_iter().map(show)).join(" "))
    }

    #[test]
    fn lines_are_read_as_people_type_them() {
        for (line, expected) in [
            ("  # B=2", ""),
            ("export C = \"x # y\" # why", "C=[x # y]"),
            ("d=4#four", "D=[4]"),
            ("E='$it'", "E=[$it]"),
            ("F=", "F=[]"),
            ("export\tA=1", "A=[1]"),
            ("export\u{a0}A\u{a0}=out\u{a0}", "A=[out]"),
            (
                "export A=1 TAU_B=\"2 3\"\tPROFILEDIR=x",
                "A=[1] TAU_B=[2 3] PROFILEDIR=[x]",
            ),
            ("export A=1; export TAU_B=2;", "A=[1] TAU_B=[2]"),
            ("A=my folder", "A=[my folder]"),
            ("export A=my\\ \"own\"/“café”", "A=[my own/café]"),
            ("A=it's", "A=[it's]"),
            (
                "A = <who=it's me:cost=$5:in=C:\\x> # why",
                "A=[<who=it's me:cost=$5:in=C:\\x>]",
            ),
            ("export A=1 && export TAU_B=2", "A=[1] TAU_B=[2]"),
            ("A=<a=1: b=2: MY_KEY=3>", "A=[<a=1: b=2: MY_KEY=3>]"),
            ("A=TIME; CPU_TIME;x", "A=[TIME; CPU_TIME;x]"),
        ] {
            assert_eq!(read(line).as_deref(), Ok(expected), "{line}");
        }
    }

    #[test]
    fn the_longest_line_of_empty_words_is_read() {
        let line = format!("export A={}", "'' ".repeat(LARGEST_FILE / 3));
        assert_eq!(read(&line).as_deref(), Ok("A=[]"));
    }

    #[test]
    fn a_line_that_cannot_be_read_gets_its_cause() {
        for (line, cause) in [
            ("TAU_CALLPATH 1", "KEY=value"),
            ("=1", "KEY=value"),
            ("set TAU_CALLPATH=1", "KEY=value"),
            ("A=\"out", "not closed"),
            ("export A=it's", "not closed"),
            ("export A=1 && ./run", "more than settings"),
            ("export A=1; ./run", "more than settings"),
            ("A=$HOME/out", "expands"),
            ("A=\"${HOME}\"", "expands"),
            ("A=run-`date`", "expands"),
            ("A=1 \\", "backslash"),
        ] {
            assert!(read(line).unwrap_err().contains(cause), "{line}");
        }
    }
}
