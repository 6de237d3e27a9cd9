//! What a program left, and assertions on it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use tau_format::runs::layout::{BOOKS, KEPT};
use tau_format::{EventRow, Profile, TimerRow};
use tempfile::TempDir;

pub const ROOT: &str = ".TAU application";

/// What times are rounded to in a file, in microseconds.
pub(super) const NANOSECOND: f64 = 1e-3;

/// A finished run. Its folder lasts as long as it does.
pub struct Run {
    folder: TempDir,
    pub stdout: String,
    pub stderr: String,
    /// Paths of the files that the program made or changed, from its folder, sorted, without the books.
    pub files: Vec<String>,
    /// Those of them that are text profiles.
    pub profiles: BTreeMap<String, Profile>,
}

impl Run {
    pub(super) fn collect(folder: TempDir, output: &Output, given: &[(String, Vec<u8>)]) -> Self {
        let mut files = Vec::new();
        list_files(folder.path(), "", &mut files);
        files.retain(|name| !name.contains(BOOKS));
        files.retain(|name| {
            let unchanged = |(path, content): &(String, Vec<u8>)| {
                path == name && fs::read(folder.path().join(path)).unwrap() == *content
            };
            !given.iter().any(unchanged)
        });
        files.sort();
        let read = |name: &String| match tau_format::text::read_file(&folder.path().join(name)) {
            Ok(profile) => (name.clone(), profile),
            Err(error) => panic!("{error}"),
        };
        let profiles = files
            .iter()
            .filter(|name| is_text_profile(name))
            .map(read)
            .collect();
        Self {
            folder,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            files,
            profiles,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The named profiles of a snapshot series, or the unnamed ones of a merged file.
    pub fn xml(&self, name: &str) -> Vec<(String, Profile)> {
        let snapshots = tau_format::xml::read_file(&self.path(name)).unwrap();
        snapshots
            .into_iter()
            .map(|snapshot| (snapshot.label, snapshot.profile))
            .collect()
    }

    #[track_caller]
    pub fn profile(&self, name: &str) -> &Profile {
        let Some(profile) = self.profiles.get(name) else {
            panic!("no {name} among {:?}", self.files);
        };
        profile
    }

    /// The profile of node 0's first thread.
    #[track_caller]
    pub fn main(&self) -> &Profile {
        self.profile("profile.0.0.0")
    }

    /// The profiles whose paths start with `prefix`.
    pub fn profiles_from(&self, prefix: &str) -> Vec<&Profile> {
        let matching = self
            .profiles
            .iter()
            .filter(|(name, _)| name.starts_with(prefix));
        matching.map(|(_, profile)| profile).collect()
    }
}

fn list_files(folder: &Path, prefix: &str, files: &mut Vec<String>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.file_type().unwrap().is_dir() {
            list_files(&entry.path(), &format!("{name}/"), files);
        } else {
            files.push(name);
        }
    }
}

/// `STEM.N.C.T`, other than the files of that form in another format.
fn is_text_profile(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap();
    let parts: Vec<&str> = name.rsplitn(4, '.').collect();
    parts.len() == 4
        && !path.contains(KEPT)
        && parts[..3].iter().all(|part| part.parse::<i32>().is_ok())
        && !parts[3].ends_with("snapshot")
        && !parts[3].starts_with("dump_functionnames")
}

/// Rows are found by their names as ParaProf shows them, with blanks trimmed and collapsed.
pub trait ProfileExt {
    fn timer(&self, name: &str) -> &TimerRow;
    fn event(&self, name: &str) -> &EventRow;
    fn attribute(&self, name: &str) -> &str;
    /// Every timer's name, calls and child calls, in any order. Samples are no timers.
    fn has_timers(&self, expected: &[(&str, u64, u64)]);
    /// Every event's name and the values it was given, in any order.
    fn has_events(&self, expected: &[(&str, &[f64])]);
}

fn tidy(name: &str) -> String {
    name.split(' ')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
fn find<'a, T>(rows: &'a [T], name_of: fn(&T) -> &str, name: &str) -> &'a T {
    let Some(row) = rows.iter().find(|row| tidy(name_of(row)) == name) else {
        panic!(
            "no {name:?} among {:#?}",
            rows.iter().take(100).map(name_of).collect::<Vec<_>>()
        );
    };
    row
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort();
    items
}

impl ProfileExt for Profile {
    #[track_caller]
    fn timer(&self, name: &str) -> &TimerRow {
        find(&self.timers, |row| &row.name, name)
    }

    #[track_caller]
    fn event(&self, name: &str) -> &EventRow {
        find(&self.events, |row| &row.name, name)
    }

    #[track_caller]
    fn attribute(&self, name: &str) -> &str {
        &find(&self.metadata, |pair| &pair.name, name).value
    }

    #[track_caller]
    fn has_timers(&self, expected: &[(&str, u64, u64)]) {
        assert_eq!(
            sorted(
                self.timers
                    .iter()
                    .filter(|row| !row.is_sample())
                    .map(|row| (tidy(&row.name), row.calls, row.child_calls))
            ),
            sorted(expected.iter().map(|&(name, calls, children)| (
                name.to_owned(),
                calls,
                children
            ))),
        );
    }

    #[track_caller]
    fn has_events(&self, expected: &[(&str, &[f64])]) {
        assert_eq!(
            sorted(self.events.iter().map(|row| tidy(&row.name))),
            sorted(expected.iter().map(|event| event.0.to_owned())),
        );
        for &(name, values) in expected {
            let row = self.event(name);
            let values = || values.iter().copied();
            assert_eq!(row.count, values().len() as u64, "{name}");
            assert_close(row.min, values().fold(f64::INFINITY, f64::min), 1e-14);
            assert_close(row.max, values().fold(f64::NEG_INFINITY, f64::max), 1e-14);
            assert_close(row.mean, values().sum::<f64>() / row.count as f64, 1e-12);
            assert_close(
                row.sum_of_squares,
                values().map(|value| value * value).sum(),
                1e-12,
            );
        }
    }
}

/// `actual` is within the fraction `tolerance` of `expected`.
#[track_caller]
pub fn assert_close(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= expected.abs() * tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

/// Equal, but for the rounding of the few rows that went into each.
#[track_caller]
pub fn assert_same_time(left: f64, right: f64) {
    assert!(
        (left - right).abs() <= 2.0 * NANOSECOND,
        "{left} is not {right}"
    );
}
