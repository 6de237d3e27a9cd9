//! Reads a text profile.

use std::path::Path;

use crate::read::fields::Fields;
use crate::read::metadata::Metadata;
use crate::read::tree;
use crate::{Profile, ReadError, ThreadId, TimerRow, names};

/// The rows are as the file has them; `Profile::normalize` adds up duplicates.
pub fn read_file(path: &Path) -> Result<Profile, ReadError> {
    let bytes = std::fs::read(path).map_err(|error| ReadError::new(path, None, error))?;
    parse(path, &bytes)
}

/// The thread is taken from the path, if that ends in `.N.C.T`.
pub fn parse(path: &Path, bytes: &[u8]) -> Result<Profile, ReadError> {
    let text = String::from_utf8_lossy(bytes);
    let mut lines = Lines {
        rest: text.trim_start_matches('\u{feff}').split_inclusive('\n'),
        number: 0,
    };
    let profile =
        parse_lines(&mut lines).map_err(|cause| ReadError::new(path, Some(lines.number), cause))?;
    Ok(Profile {
        id: thread_of(path).unwrap_or_default(),
        ..profile
    })
}

fn thread_of(path: &Path) -> Option<ThreadId> {
    let mut parts = path.file_name()?.to_str()?.rsplit('.');
    Some(ThreadId {
        thread: parts.next()?.parse().ok()?,
        context: parts.next()?.parse().ok()?,
        node: parts.next()?.parse().ok()?,
    })
}

struct Lines<'a> {
    rest: std::str::SplitInclusive<'a, char>,
    number: u64,
}

impl<'a> Lines<'a> {
    /// The next line that is not blank.
    fn optional(&mut self) -> Option<&'a str> {
        (self
            .rest
            .by_ref()
            .inspect(|_| self.number += 1)
            .map(str::trim))
        .find(|line| !line.is_empty())
    }

    fn required(&mut self, what: &str) -> Result<&'a str, String> {
        self.optional()
            .ok_or_else(|| format!("the file is cut short before {what}"))
    }
}

/// The count in a line such as `3 userevents`, and what follows the word.
fn heading<'a>(line: &'a str, word: &str) -> Result<(u64, &'a str), String> {
    let parts = line.split_once(' ');
    (parts.and_then(|(count, rest)| Some((count.parse().ok()?, rest.strip_prefix(word)?))))
        .ok_or_else(|| format!("expected a count and \"{word}\""))
}

fn parse_lines(lines: &mut Lines) -> Result<Profile, String> {
    let (count, suffix) = heading(lines.required("its first line")?, "templated_functions")?;
    let mut metadata = Metadata::default();
    let comment = lines.required("its second line")?;
    if let Some(at) = comment.find("<metadata>") {
        let element = tree::next_element(&mut quick_xml::Reader::from_str(&comment[at..]))?;
        metadata.add(&element.unwrap_or_default())?;
    }
    let on_first_line = || suffix.strip_prefix("_MULTI_").unwrap_or("TIME").into();
    let mut profile = Profile {
        metrics: vec![metadata.metric.take().unwrap_or_else(on_first_line)],
        ..Profile::default()
    };
    for _ in 0..count {
        profile
            .timers
            .push(timer_row(lines.required("the last timer")?)?);
    }
    heading(lines.required("the line \"0 aggregates\"")?, "aggregates")?;
    if let Some(line) = lines.optional() {
        let (count, _) = heading(line, "userevents")?;
        lines.required("the events")?;
        for _ in 0..count {
            let (name, mut fields) = name_and_fields(lines.required("the last event")?)?;
            profile.events.push(fields.event(name)?);
        }
    }
    if lines.optional().is_some() {
        return Err("there are more rows than the heading counts".into());
    }
    metadata.apply_to(&mut profile);
    Ok(profile)
}

fn name_and_fields(row: &str) -> Result<(&str, Fields<'_>), String> {
    let (name, numbers) = (row.strip_prefix('"').and_then(|rest| rest.rsplit_once('"'))).ok_or(
        "expected a name in quotes; TAU writes such a line when a name holds a line break",
    )?;
    Ok((name, Fields(numbers.split_ascii_whitespace())))
}

fn timer_row(line: &str) -> Result<TimerRow, String> {
    let (row, groups) = line.rsplit_once(" GROUP=\"").unwrap_or((line, ""));
    let (name, mut fields) = name_and_fields(row)?;
    Ok(TimerRow {
        name: name.into(),
        groups: names::groups(groups.split('"').next().unwrap_or_default().as_bytes()).into(),
        calls: fields.count("number of calls")?,
        child_calls: fields.count("number of child calls")?,
        values: [fields.values()?].into(),
        durations: None,
    })
}
