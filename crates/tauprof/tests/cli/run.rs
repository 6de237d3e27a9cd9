//! Writing a run's files, and running the tool on them.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tau_format::{Attribute, Profile, TimerRow, Values, text};
use tempfile::TempDir;

pub const ROOT: &str = ".TAU application";

/// The rows are name, calls, exclusive and inclusive.
pub fn profile(node: i32, rows: &[(&str, u64, f64, f64)]) -> Profile {
    let row = |&(name, calls, exclusive, inclusive): &(&str, _, _, _)| TimerRow {
        name: name.to_owned().into(),
        groups: "TAU_USER".into(),
        calls,
        values: [Values {
            exclusive,
            inclusive,
        }]
        .into(),
        ..TimerRow::default()
    };
    let mut profile = Profile {
        metrics: vec!["TIME".into()],
        timers: rows.iter().map(row).collect(),
        ..Profile::default()
    };
    profile.id.node = node;
    profile
}

pub fn with(mut profile: Profile, pairs: &[(&str, &str)]) -> Profile {
    (profile.metadata).extend(
        pairs
            .iter()
            .map(|(name, value)| Attribute::new(*name, value)),
    );
    profile
}

pub fn write(folder: &Path, profiles: &[Profile]) {
    std::fs::create_dir_all(folder).unwrap();
    for profile in profiles {
        let mut bytes = Vec::new();
        text::write(&mut bytes, profile, 0).unwrap();
        std::fs::write(folder.join(format!("profile.{}", profile.id)), bytes).unwrap();
    }
}

pub fn folder_of(profiles: &[Profile]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), profiles);
    folder
}

/// `arguments` are separated by blanks.
pub fn command(folder: &(impl AsRef<Path> + ?Sized), arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tauprof"));
    command
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .env_clear();
    command
}

/// The exit status, standard output and standard error.
pub fn outcome(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, err)
}

#[track_caller]
pub fn tauprof(folder: &(impl AsRef<Path> + ?Sized), arguments: &str) -> String {
    let (status, out, err) = outcome(&mut command(folder, arguments));
    assert_eq!(status, 0, "{arguments}: {err}");
    out
}

#[track_caller]
pub fn json(folder: &(impl AsRef<Path> + ?Sized), arguments: &str) -> Value {
    serde_json::from_str(&tauprof(folder, arguments)).unwrap()
}

/// Some fields of each of a list of objects.
pub fn fields(rows: &Value, names: &[&str]) -> Value {
    let pick = |row: &Value| {
        names
            .iter()
            .map(|name| row[name].clone())
            .collect::<Value>()
    };
    rows.as_array().unwrap().iter().map(pick).collect()
}

/// Ignores the widths of columns.
#[track_caller]
pub fn assert_has(text: &str, expected: &str) {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains(expected), "no {expected:?} in:\n{text}");
}
