//! Reads a text profile.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use memchr::{memchr, memmem, memrchr};
use rustc_hash::FxHashMap;

use crate::read::fields::{Fields, set_text, slot};
use crate::read::metadata::Reserved;
use crate::read::{Options, file, interned, limits, quoted, thread_of};
use crate::{Profile, ReadError, TimerRow, names};

/// The rows are as the file has them; `Profile::normalize` adds up duplicates.
pub fn read_file(path: &Path) -> Result<Profile, ReadError> {
    let mut profile = Profile::default();
    Reader::default().read(path, Options::default(), &mut profile)?;
    Ok(profile)
}

/// `bytes` are as the writer gives them. The thread is taken from the path, if that ends in `.N.C.T`.
pub fn parse(path: &Path, bytes: &[u8]) -> Result<Profile, ReadError> {
    let mut profile = Profile::default();
    Parser::default().parse(path, bytes, &mut profile)?;
    Ok(profile)
}

/// Reads file after file into profiles that held earlier ones. The threads of a run have much the
/// same names in the same places, so that hardly anything is allocated or decoded twice.
#[derive(Default)]
pub(crate) struct Reader {
    bytes: Vec<u8>,
    parser: Parser,
}

impl Reader {
    pub fn read(
        &mut self,
        path: &Path,
        options: Options,
        profile: &mut Profile,
    ) -> Result<(), ReadError> {
        self.parser.options = options;
        file::read_whole(path, &mut self.bytes)?;
        self.parser.parse(path, &self.bytes, profile)
    }
}

struct Lines<'a> {
    rest: &'a [u8],
    number: u64,
    /// Whether the last line given out lacks its line end.
    is_open: bool,
}

impl<'a> Lines<'a> {
    /// The next line that is not blank, trimmed.
    #[inline]
    fn optional(&mut self) -> Result<Option<&'a [u8]>, String> {
        while !self.rest.is_empty() {
            let end = memchr(b'\n', self.rest);
            let line;
            (line, self.rest) = self.rest.split_at(end.map_or(self.rest.len(), |at| at + 1));
            self.number += 1;
            if let line @ [_, ..] = line.trim_ascii() {
                self.is_open = end.is_none();
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    /// A line that cannot be the end of the file.
    #[inline]
    fn required(&mut self, what: impl Fn() -> String) -> Result<&'a [u8], String> {
        match self.optional()? {
            Some(line) if !self.is_open => Ok(line),
            Some(_) => Err(format!(
                "the file is cut short in {}: the line has no end; if it is whole, add one",
                what()
            )),
            None => Err(format!("the file is cut short before {}", what())),
        }
    }
}

/// The count in a line such as `3 userevents`, and what follows the word.
fn heading<'a>(line: &'a [u8], word: &str) -> Result<(usize, &'a [u8]), String> {
    let mut fields = Fields(line);
    let count = fields
        .count("count")
        .ok()
        .and_then(|count| count.try_into().ok());
    (count.zip(fields.0.trim_ascii_start().strip_prefix(word.as_bytes())))
        .ok_or_else(|| format!("expected a count and \"{word}\", found {}", quoted(line)))
}

#[derive(Default)]
struct Parser {
    options: Options,
    groups_by_spelling: FxHashMap<Vec<u8>, Arc<str>>,
}

impl Parser {
    fn parse(&mut self, path: &Path, bytes: &[u8], profile: &mut Profile) -> Result<(), ReadError> {
        let mut lines = Lines {
            rest: bytes,
            number: 0,
            is_open: false,
        };
        profile.id = thread_of(path).unwrap_or_default();
        (self.parse_lines(&mut lines, profile))
            .map_err(|cause| ReadError::new(path, Some(lines.number.max(1)), cause))
    }

    fn parse_lines(&mut self, lines: &mut Lines, profile: &mut Profile) -> Result<(), String> {
        let first = lines.optional()?.ok_or("the file is empty")?;
        let (count, suffix) = heading(first, "templated_functions")
            .map_err(|cause| format!("this is not a TAU profile: {cause}"))?;
        let columns = lines.required(|| "the line of columns and metadata".into())?;
        if !columns.starts_with(b"#") {
            return Err(format!(
                "expected \"# Name Calls ...\", found {}",
                quoted(columns)
            ));
        }
        let (columns, metadata) = columns.split_at(memchr(b'<', columns).unwrap_or(columns.len()));
        let has_squares = memmem::find(columns, b"SumExclSqr").is_some();
        let mut reserved = Reserved::new(self.options);
        match metadata {
            [] => profile.metadata.clear(),
            _ => (reserved.read_line(metadata, &mut profile.metadata))
                .map_err(|cause| format!("in the metadata, {cause}"))?,
        }
        profile.metrics = vec![reserved.metric.take().unwrap_or_else(|| metric_of(suffix))];

        // The count is only a claim: rows are added as they turn up.
        profile.timers.truncate(count);
        for index in 0..count {
            let line = lines.required(|| format!("timer {} of {count}", index + 1))?;
            self.timer_row(line, has_squares, slot(&mut profile.timers, index))
                .map_err(|cause| match heading(line, "aggregates") {
                    Ok(_) => format!("there are {index} timers, but the first line counts {count}"),
                    Err(_) => cause,
                })?;
        }
        let (aggregates, _) = match lines
            .optional()?
            .ok_or("the file is cut short before the line \"0 aggregates\"")?
        {
            [b'"', ..] => Err(format!(
                "there are more timers than the {count} that the first line counts"
            )),
            line if lines.is_open && !line.ends_with(b"aggregates") => {
                Err("the file is cut short in the line \"0 aggregates\"".into())
            }
            line => heading(line, "aggregates"),
        }?;
        // No reader of TAU's uses them.
        for index in 0..aggregates {
            lines.required(|| format!("aggregate {} of {aggregates}", index + 1))?;
        }

        read_events(lines, profile)?;
        if profile.events.is_empty() && reserved.event_count > 0 {
            return Err(format!(
                "the file is cut short before its {} events",
                reserved.event_count
            ));
        }
        reserved.apply_to(profile);
        Ok(())
    }

    #[inline]
    fn timer_row(
        &mut self,
        line: &[u8],
        has_squares: bool,
        row: &mut TimerRow,
    ) -> Result<(), String> {
        if !has_squares && repeated_row(line, row).is_some() {
            return Ok(());
        }
        let (line, groups) = split_groups(line).unwrap_or((line, b""));
        let (name, mut fields) = name_and_fields(line)?;
        if row.name.as_bytes() != name {
            set_text(row.name.to_mut(), name);
        }
        fields.timer(1, row)?;
        if has_squares {
            fields.number("sum of squares")?;
        }
        fields.count("closing 0")?;
        fields.end()?;
        if row.groups.as_bytes() != groups {
            row.groups = self.groups(groups);
        }
        Ok(())
    }

    fn groups(&mut self, spelling: &[u8]) -> Arc<str> {
        if let Some(known) = self.groups_by_spelling.get(spelling) {
            return known.clone();
        }
        let groups: Arc<str> = match self.options.verbatim_groups {
            true => names::decoded(spelling).into(),
            false => names::groups(spelling).into(),
        };
        self.groups_by_spelling
            .insert(spelling.into(), groups.clone());
        groups
    }
}

/// Reads a sound row that has the name and the groups which `row` has from an earlier file.
#[inline]
fn repeated_row(line: &[u8], row: &mut TimerRow) -> Option<()> {
    let rest = line
        .strip_prefix(b"\"")?
        .strip_prefix(row.name.as_bytes())?;
    let mut fields = Fields(rest.strip_prefix(b"\" ")?);
    fields.timer(1, row).ok()?;
    let groups = fields.0.strip_prefix(b"0 GROUP=\"")?.strip_suffix(b"\"")?;
    (groups == row.groups.as_bytes()).then_some(())?;
    if let Cow::Owned(name) = &row.name {
        row.name = interned(name).into();
    }
    Some(())
}

fn metric_of(first_line_suffix: &[u8]) -> String {
    match first_line_suffix.strip_prefix(b"_MULTI_") {
        Some(metric) => names::decoded(metric).into(),
        None if first_line_suffix == b"_hw_counters" => "COUNTS".into(),
        None => "TIME".into(),
    }
}

fn read_events(lines: &mut Lines, profile: &mut Profile) -> Result<(), String> {
    let Some(line) = lines.optional()? else {
        profile.events.clear();
        return Ok(());
    };
    let (count, _) = heading(line, "userevents")?;
    profile.events.truncate(count);
    match lines.optional()? {
        Some([b'#', ..]) => {}
        Some(line) => {
            return Err(format!(
                "expected \"# eventname ...\", found {}",
                quoted(line)
            ));
        }
        None if count == 0 => {}
        None => return Err(format!("the file is cut short before its {count} events")),
    }
    for index in 0..count {
        let line = lines.required(|| format!("event {} of {count}", index + 1))?;
        let (given, mut fields) = name_and_fields(line)?;
        let row = slot(&mut profile.events, index);
        set_text(&mut row.name, given);
        fields.event(row)?;
        fields.end()?;
    }
    match lines.optional()? {
        Some(line) => Err(format!(
            "{} follows the last of the {count} events",
            quoted(line)
        )),
        None => Ok(()),
    }
}

/// The row before ` GROUP="..."`, and what is between those quotes.
#[inline]
fn split_groups(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let close = memrchr(b'"', line)?;
    let open = memrchr(b'"', &line[..close])?;
    Some((
        line[..open].strip_suffix(b"GROUP=")?,
        &line[open + 1..close],
    ))
}

#[inline]
fn name_and_fields(row: &[u8]) -> Result<(&[u8], Fields<'_>), String> {
    match (row, memrchr(b'"', row)) {
        ([b'"', ..], Some(close @ 1..)) => {
            limits::check_name(&row[1..close])?;
            Ok((&row[1..close], Fields(&row[close + 1..])))
        }
        ([b'"', ..], _) => Err(
            "the name has no closing quote; TAU writes such a line for a name with a line break"
                .into(),
        ),
        _ => Err(format!("expected a name in quotes, found {}", quoted(row))),
    }
}
