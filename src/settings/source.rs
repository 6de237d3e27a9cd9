//! Where settings come from, and how their text becomes values.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::sys::message::Reach;
use crate::sys::{files, message, process};
use crate::warn;

const LARGEST_FILE: usize = 1 << 20;

/// The environment and the configuration file. Remembers each value that it hands out.
#[derive(Default)]
pub struct Source {
    /// As in TAU, these win over the environment.
    from_file: BTreeMap<String, OsString>,
    pub(super) in_force: Vec<(&'static str, String)>,
}

impl Source {
    /// Reads the file named by `TAU_CONF`, or else `tau.conf` in the starting folder or beside
    /// the executable.
    pub(super) fn open() -> Self {
        let named = std::env::var_os("TAU_CONF").filter(|name| !name.is_empty());
        let beside_program = || Some(std::env::current_exe().ok()?.with_file_name("tau.conf"));
        let path = match named {
            Some(name) => Some(process::start_folder().join(name)),
            None => Some(process::start_folder().join("tau.conf"))
                .filter(|path| path.exists())
                .or_else(|| beside_program().filter(|path| path.exists())),
        };
        let mut source = Self::default();
        if let Some(path) = path {
            match read_limited(&path) {
                Ok(bytes) => source.take_lines(&path, &bytes),
                Err(error) => message::say_for(
                    Reach::Host,
                    format_args!(
                        "cannot read the settings in {} (TAU_CONF or tau.conf): {error}",
                        path.display()
                    ),
                ),
            }
            source.note("TAU_CONF", path.display());
        }
        source
    }

    fn take_lines(&mut self, path: &Path, bytes: &[u8]) {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        if bytes.contains(&0) {
            return message::say_for(
                Reach::Job,
                format_args!(
                    "{} is not read: it is UTF-16 or binary; save it as UTF-8",
                    path.display()
                ),
            );
        }
        let lines = (bytes.split(|&byte| byte == b'\n'))
            .enumerate()
            .flat_map(|(index, line)| line.split(|&byte| byte == b'\r').map(move |l| (index, l)));
        for (index, line) in lines {
            match parse_line(line) {
                Line::Blank => {}
                Line::Setting(key, value) => {
                    let key = String::from_utf8_lossy(key).to_ascii_uppercase();
                    self.from_file.insert(key, OsStr::from_bytes(value).into());
                }
                Line::Malformed if !process::is_first_in(Reach::Job) => {}
                Line::Malformed => warn!(
                    "{}:{}: skipped \"{}\": a setting is written KEY=value",
                    path.display(),
                    index + 1,
                    String::from_utf8_lossy(line.trim_ascii())
                ),
            }
        }
    }

    /// Lists a value among the settings in force.
    pub fn note(&mut self, name: &'static str, value: impl Display) {
        self.in_force.push((name, value.to_string()));
    }

    /// The setting as given, without blanks or quotes around it. An empty one is not set.
    pub fn raw(&self, name: &str) -> Option<OsString> {
        let given = (self.from_file.get(name).cloned()).or_else(|| std::env::var_os(name))?;
        let value = unquote(given.as_bytes().trim_ascii());
        (!value.is_empty()).then(|| OsStr::from_bytes(value).into())
    }

    pub fn text(&self, name: &str) -> Option<String> {
        Some(self.raw(name)?.to_string_lossy().trim().to_owned())
    }

    /// A setting read by `parse`. One that it rejects gets a message, and the default.
    pub fn value<T: Display>(
        &mut self,
        name: &'static str,
        default: T,
        accepted: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> T {
        let parsed = self.text(name).and_then(|text| {
            parse(&text).or_else(|| {
                message::say_for(
                    Reach::Job,
                    format_args!(
                        "{name}={text} is not understood: it takes {accepted}; using {default}"
                    ),
                );
                None
            })
        });
        let value = parsed.unwrap_or(default);
        self.note(name, &value);
        value
    }

    pub fn switch(&mut self, name: &'static str, default: bool) -> bool {
        let word = |on| if on { "on" } else { "off" };
        let accepted = "1/0, on/off, yes/no or true/false";
        self.value(name, word(default), accepted, |text| {
            boolean(text).map(word)
        }) == word(true)
    }

    /// A whole number from 0 to `most`, written as `100000` or as `1e5`.
    pub fn count(&mut self, name: &'static str, default: u64, most: u64) -> u64 {
        let accepted = format!("a whole number from 0 to {most}");
        self.value(name, default, &accepted, |text| {
            let number: f64 = text.parse().ok()?;
            let whole = number as u64;
            (whole as f64 == number && whole <= most).then_some(whole)
        })
    }

    /// A number of `unit`s from `least` to a billion.
    pub fn amount(&mut self, name: &'static str, default: f64, least: f64, unit: &str) -> f64 {
        let accepted = format!("a number of {unit} from {least} to 1e9, with a point for decimals");
        self.value(name, default, &accepted, |text| {
            (text.parse().ok()).filter(|number| (least..=1e9).contains(number))
        })
    }

    /// One of the given words, in any case. The first is the default.
    pub fn choice<T: Copy>(&mut self, name: &'static str, choices: &[(&'static str, T)]) -> T {
        let words: Vec<&str> = choices.iter().map(|choice| choice.0).collect();
        let find = |text: &str| words.iter().position(|w| w.eq_ignore_ascii_case(text));
        let accepted = format!("one of {}", words.join(", "));
        let word = self.value(name, words[0], &accepted, |text| Some(words[find(text)?]));
        choices[find(word).unwrap_or(0)].1
    }

    /// A folder, fixed now so that a later `chdir` changes nothing. The default is the starting one.
    pub fn folder(&mut self, name: &'static str) -> PathBuf {
        let start = process::start_folder();
        // Not `env::home_dir`: its `getpwuid_r` makes every fully static link warn.
        let folder = self.raw(name).map_or_else(
            || start.to_owned(),
            |given| match (
                Path::new(&given).strip_prefix("~"),
                std::env::var_os("HOME"),
            ) {
                (Ok(rest), Some(home)) => Path::new(&home).join(rest),
                _ => start.join(given),
            },
        );
        self.note(name, folder.display());
        folder
    }
}

pub fn boolean(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "1" | "on" | "yes" | "true" => Some(true),
        "0" | "off" | "no" | "false" => Some(false),
        _ => None,
    }
}

fn read_limited(path: &Path) -> io::Result<Vec<u8>> {
    let bytes = files::read(path, 0, LARGEST_FILE + 1)?;
    if bytes.len() > LARGEST_FILE {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    Ok(bytes)
}

fn unquote(value: &[u8]) -> &[u8] {
    match value {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner,
        _ => value,
    }
}

#[derive(Debug, PartialEq)]
enum Line<'a> {
    Blank,
    Setting(&'a [u8], &'a [u8]),
    Malformed,
}

/// Takes `KEY=value`, also as a shell script has it: after `export`, quoted, or with a comment.
fn parse_line(line: &[u8]) -> Line<'_> {
    let line = line.trim_ascii();
    if line.is_empty() || line.starts_with(b"#") {
        return Line::Blank;
    }
    let line = line.strip_prefix(b"export ").unwrap_or(line);
    let Some(equals) = line.iter().position(|&byte| byte == b'=') else {
        return Line::Malformed;
    };
    let (key, value) = (line[..equals].trim_ascii(), line[equals + 1..].trim_ascii());
    if key.is_empty() || !key.iter().all(|&b| b.is_ascii_alphanumeric() || b == b'_') {
        return Line::Malformed;
    }
    let quoted = match value {
        [quote @ (b'"' | b'\''), rest @ ..] => rest.iter().position(|byte| byte == quote),
        _ => None,
    };
    let from = quoted.map_or(0, |inner| inner + 2);
    let comment = value[from..].iter().position(|&byte| byte == b'#');
    Line::Setting(key, &value[..comment.map_or(value.len(), |at| from + at)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Source {
        let mut source = Source::default();
        source.take_lines(Path::new("tau.conf"), text.as_bytes());
        source
    }

    #[test]
    fn lines_are_read_as_people_type_them() {
        let source = source(
            "\u{feff}A=1\r\n\r\n  # B=2\nexport C = \"x # y\" # why\nd=4#four\rE='it'\nF=\n",
        );
        let values = ["A", "B", "C", "D", "E", "F"].map(|name| source.text(name));
        let expected = [Some("1"), None, Some("x # y"), Some("4"), Some("it"), None];
        assert_eq!(values.each_ref().map(Option::as_deref), expected);
    }

    #[test]
    fn a_line_without_a_key_is_malformed() {
        for line in ["TAU_CALLPATH 1", "=1", "set TAU_CALLPATH=1"] {
            assert_eq!(parse_line(line.as_bytes()), Line::Malformed, "{line}");
        }
    }

    #[test]
    fn a_wrong_value_gives_the_default() {
        let mut source = source("A=1e3\nB=2.5\nC=-1\nD=1,5\nE=maybe\nF=YES\nG=nan");
        assert_eq!(
            ["A", "B", "C"].map(|name| source.count(name, 7, 5000)),
            [1000, 7, 7]
        );
        assert_eq!(
            ["B", "D", "G"].map(|name| source.amount(name, 7.0, 0.0, "s")),
            [2.5, 7.0, 7.0]
        );
        assert_eq!(
            ["E", "F"].map(|name| source.switch(name, false)),
            [false, true]
        );
    }
}
