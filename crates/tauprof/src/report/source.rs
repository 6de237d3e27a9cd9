//! A function's source, with the time on each line.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::summary::Summary;
use crate::summary::samples::{Function, Line, Samples};
use crate::terminal::harmless;

/// Lines shown before and after those with time.
const MARGIN: u32 = 3;
/// A profile can name any file.
const LARGEST_FILE: u64 = 64 << 20;

pub struct Listing<'a> {
    pub samples: &'a Samples,
    pub function: &'a Function,
    pub rows: Vec<SourceLine<'a>>,
    /// Why the text is missing, or may not be what was compiled.
    pub notice: Option<String>,
}

pub struct SourceLine<'a> {
    pub number: u32,
    pub text: Option<String>,
    pub times: Option<&'a Line>,
}

impl<'a> Listing<'a> {
    /// `folder` is searched for the file before the place that the profile gives.
    pub fn of(summary: &'a Summary, wanted: &str, folder: Option<&Path>) -> Result<Self> {
        let samples = (summary.samples.as_ref())
            .ok_or_else(|| Error::at(&summary.path, super::NO_SAMPLES))?;
        let function = find(samples, wanted)?;
        let timed: FxHashMap<u32, &Line> =
            (function.lines.iter().map(|line| (line.number, line))).collect();
        let Some((&first, &last)) = timed.keys().min().zip(timed.keys().max()) else {
            return Err(Error::new(harmless(&format!(
                "{} has no line numbers; build it with -g, or install its debug information",
                function.label()
            ))));
        };
        let path = locate(&tau_symbols::spelling::path(&function.file), folder);
        let source = read(&path);
        let texts: Vec<&str> = source.iter().flat_map(|text| text.lines()).collect();
        let notice = match &source {
            Err(cause) => Some(format!(
                "The source is not shown: {}: {cause}. If it has moved, say where with --source-dir.",
                path.display()
            )),
            Ok(_) if texts.len() < last as usize => Some(format!(
                "{} ends before line {last}, so it is not the file that was compiled.",
                path.display()
            )),
            Ok(_) => None,
        };
        let end = last.saturating_add(MARGIN).min(texts.len() as u32);
        let mut numbers: Vec<u32> = (first.saturating_sub(MARGIN).max(1)..=end)
            .chain(timed.keys().copied().filter(|&number| number > end))
            .collect();
        numbers.sort_unstable();
        let rows = numbers.into_iter().map(|number| SourceLine {
            number,
            text: texts.get(number as usize - 1).map(|text| printable(text)),
            times: timed.get(&number).copied(),
        });
        Ok(Self {
            samples,
            function,
            rows: rows.collect(),
            notice,
        })
    }
}

/// By its whole name; or else without its parameters, without its scope too, or by any part.
/// `name@file` tells functions of one name apart.
fn find<'a>(samples: &'a Samples, wanted: &str) -> Result<&'a Function> {
    const SHOWN: usize = 10;
    fn without_parameters(name: &str) -> &str {
        name.rsplit_once('(').map_or(name, |parts| parts.0)
    }
    let tests: [fn(&str, &str) -> bool; 4] = [
        |name, wanted| name == wanted,
        |name, wanted| without_parameters(name) == wanted,
        |name, wanted| without_parameters(name).ends_with(&format!("::{wanted}")),
        |name, wanted| name.to_lowercase().contains(&wanted.to_lowercase()),
    ];
    let readings = std::iter::once((wanted, "")).chain(wanted.rsplit_once('@'));
    let mut found = readings
        .flat_map(|reading| tests.map(|test| (reading, test)))
        .map(|((name, file), test)| {
            (samples.functions.iter())
                .filter(|it| it.is_listed() && test(&it.name, name))
                .filter(|it| Path::new(&it.file).ends_with(file))
                .collect::<Vec<_>>()
        })
        .find(|found| !found.is_empty())
        .unwrap_or_default();
    if found.iter().any(|function| !function.lines.is_empty()) {
        found.retain(|function| !function.lines.is_empty());
    }
    found.sort_by(|a, b| b.total.time().total_cmp(&a.total.time()));
    match found[..] {
        [only] => Ok(only),
        [] => Err(Error::new(format!(
            "no sample is in a function like {wanted:?}; --view functions lists them"
        ))),
        _ => {
            let choices = (found.iter().take(SHOWN))
                .map(|function| harmless(&format!("  {}@{}", function.name, function.file)));
            Err(Error::new(format!(
                "{wanted:?} fits {} functions; name one, such as:\n{}",
                found.len(),
                choices.collect::<Vec<_>>().join("\n")
            )))
        }
    }
}

/// The longest end of `file` that is in `folder`, or else `file`.
fn locate(file: &Path, folder: Option<&Path>) -> PathBuf {
    let parts: Vec<_> = file.strip_prefix("/").unwrap_or(file).iter().collect();
    (0..parts.len())
        .filter_map(|from| Some(folder?.join(parts[from..].iter().collect::<PathBuf>())))
        .find(|path| path.is_file())
        .unwrap_or_else(|| file.into())
}

fn read(path: &Path) -> io::Result<String> {
    let about = fs::metadata(path)?;
    if !about.is_file() || about.len() > LARGEST_FILE {
        return Err(io::Error::other("not a source file"));
    }
    // Files of the kernel's have no length, and some of them no end.
    let bytes = match about.len() {
        0 => Vec::new(),
        _ => fs::read(path)?,
    };
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// With blanks for tabs and for whatever a terminal would obey.
fn printable(line: &str) -> String {
    const TAB: usize = 8;
    let mut text = String::new();
    for (index, piece) in line.split('\t').enumerate() {
        if index > 0 {
            text += &" ".repeat(TAB - text.chars().count() % TAB);
        }
        text += &harmless(piece);
    }
    text.trim_end().into()
}
