//! Where settings come from, and how their text becomes values.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::file::File;
use crate::sys::message::Reach;
use crate::sys::{message, process};

/// Before a setting's name, in the variable that carries a flag of `tauprof run`.
const FLAG: &str = "TAUPROF_FLAG_";

/// Flags, the configuration file and the environment, each of which wins over the next, as the
/// file does in TAU. Remembers each value that it hands out.
#[derive(Default)]
pub struct Source {
    file: File,
    /// The names that have been looked for.
    asked: RefCell<BTreeSet<String>>,
    pub(super) in_force: Vec<(&'static str, String)>,
}

impl Source {
    pub(super) fn open() -> Self {
        let mut source = Self::default();
        if let Some(file) = File::find() {
            source.note("TAU_CONF", file.path.display());
            source.file = file;
        }
        source
    }

    /// Lists a value among the settings in force.
    pub fn note(&mut self, name: &'static str, value: impl Display) {
        self.in_force.push((name, value.to_string()));
    }

    /// The setting as given, without blanks or quotes around it. An empty one is not set.
    pub fn raw(&self, name: &str) -> Option<OsString> {
        let is_new = self.asked.borrow_mut().insert(name.into());
        let variable = std::env::var_os(name).and_then(|given| tidy(unquote(&given)));
        let flag = std::env::var_os([FLAG, name].concat()).filter(|flag| !flag.is_empty());
        let (line, path) = match (flag, self.file.settings.get(name)) {
            (Some(flag), _) if variable == tidy(unquote(&flag)) => return Some(flag),
            (Some(flag), _) => (Some(flag), Path::new("the flags of tauprof run")),
            (None, Some(line)) => (tidy(line), &*self.file.path),
            (None, None) => return variable,
        };
        let meaning = |value: &OsStr| value.to_str().and_then(boolean);
        let differs = |variable: &&OsString| {
            (line.as_deref()).is_none_or(|line| {
                Path::new(line) != Path::new(variable)
                    && meaning(line).is_none_or(|on| Some(on) != meaning(variable))
            })
        };
        if let Some(variable) = variable.as_ref().filter(differs).filter(|_| is_new) {
            let (line, path) = (line.as_deref().unwrap_or_default(), path.display());
            let (line, variable) = (line.display(), variable.display());
            message::say_for(
                Reach::Job,
                format_args!(
                    "{name}={line} in {path} overrides {name}={variable} in the environment"
                ),
            );
        }
        line
    }

    /// Call it when all settings have been looked for. TAU has many more, which are passed over.
    pub(super) fn report_misspellings(&self, others: &[&str]) {
        let asked = self.asked.borrow();
        let known = || {
            asked
                .iter()
                .map(String::as_str)
                .chain(others.iter().copied())
        };
        let report = |name: &str, place: &dyn Display, most_slips: usize| {
            let bare = name.strip_prefix("TAU_").unwrap_or(name);
            let slips = |known: &str| match known.strip_prefix("TAU_").unwrap_or(known) == bare {
                true => usize::from(known != name),
                false => strsim::osa_distance(known, name),
            };
            // Numbered names differ by one letter on purpose.
            let is_alike = |known: &&str| {
                known.len().abs_diff(name.len()) <= "TAU_".len()
                    && !name.ends_with(char::is_numeric)
            };
            let nearest = known()
                .filter(is_alike)
                .map(|known| (slips(known), known))
                .min();
            if let Some((_, meant)) = nearest.filter(|near| (1..=most_slips).contains(&near.0)) {
                message::say_for(
                    Reach::Job,
                    format_args!("{name} in {place} is not a setting; did you mean {meant}?"),
                );
            }
        };
        for name in self.file.settings.keys() {
            report(name, &self.file.path.display(), 2);
        }
        for (name, _) in std::env::vars_os() {
            if let Some(name) = name.to_str().filter(|name| name.starts_with("TAU_")) {
                report(name, &"the environment", 1);
            }
        }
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
        let folder = match spawned_job() {
            Some(job) => folder.join(job),
            None => folder,
        };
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

fn unquote(value: &OsStr) -> &OsStr {
    match value.as_bytes().trim_ascii() {
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => OsStr::from_bytes(inner),
        _ => value,
    }
}

/// Without the blanks around it, of any kind.
fn tidy(value: &OsStr) -> Option<OsString> {
    let trimmed = value
        .to_str()
        .map_or(value.as_bytes().trim_ascii(), |text| text.trim().as_bytes());
    (!trimmed.is_empty()).then(|| OsStr::from_bytes(trimmed).into())
}

/// Under `tauprof run`, samples, call sites and sizes are on unless a setting says otherwise.
pub fn has_launchers_defaults() -> bool {
    std::env::var_os("TAUPROF_DEFAULTS").is_some()
}

/// The process that spawns an MPI job gives it this variable.
pub const SPAWNED_JOB: &str = "TAUPROF_SPAWNED";

/// The name of such a job's own folder, within those that the settings name.
pub fn spawned_job() -> Option<String> {
    std::env::var(SPAWNED_JOB).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Source {
        Source {
            file: File::parse(Path::new("tau.conf"), text.as_bytes()),
            ..Source::default()
        }
    }

    #[test]
    fn any_line_ends_do_and_an_empty_value_is_none() {
        let source = source("\u{feff}A=1\r\n\r\n  # B=2\nd = 4\rE='it'\nF=\n");
        let values = ["A", "B", "D", "E", "F"].map(|name| source.text(name));
        let expected = [Some("1"), None, Some("4"), Some("it"), None];
        assert_eq!(values.each_ref().map(Option::as_deref), expected);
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
