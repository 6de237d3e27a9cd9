//! `events.N.edf`: what each number in a node's records stands for.

use std::fmt::Write;

use super::record;
use crate::names::LONGEST_NAME;
use crate::runs::RunId;

/// Starts a comment with the groups and the name, where the next line cannot hold them as they are.
const EXACTLY: &str = "#= ";
/// Starts a comment with a timer's `Totals`.
const TOTALS: &str = "#+ ";
/// Starts a comment with the name of the host, whose clock the times are of.
const HOST: &str = "# Host ";
/// `tau_convert` copies the group into 80 bytes.
const LONGEST_GROUP: usize = 79;

const BUILT_IN: [(i32, &str, &str, &str); 11] = [
    (record::INIT, "TRACER 0", "EV_INIT", "none"),
    (record::FLUSH, "TRACER 0", "FLUSH", "EntryExit"),
    (record::CLOSE, "TRACER 0", "FLUSH_CLOSE", "none"),
    (record::INIT_MERGED, "TRACER 0", "FLUSH_INITM", "none"),
    (record::WALL_CLOCK, "TRACER 0", "WALL_CLOCK", "none"),
    (record::EXTRA, "TRACER 0", "CONT_EVENT", "none"),
    (record::SEND, "TAU_MESSAGE -7", "MESSAGE_SEND", "par"),
    (record::RECEIVE, "TAU_MESSAGE -8", "MESSAGE_RECV", "par"),
    (record::COLLECTIVE, "TRACER 0", "COLLECTIVE", "none"),
    (record::REQUEST, "TRACER 0", "REQUEST", "none"),
    (record::VOLUME, "TRACER 0", "COLLECTIVE_BYTES", "none"),
];

/// The number for the timer or event that is defined after `earlier` others. It passes over the
/// numbers that TAU keeps for itself.
pub fn id_after(earlier: usize) -> i32 {
    const RESERVED: i32 = 11_000;
    let id = earlier as i32 + 1;
    if id < record::INIT { id } else { id + RESERVED }
}

/// The first line, for a file with this many timers and events. Its length is fixed, so that a
/// file can be added to.
pub fn count_line(defined: usize) -> String {
    format!("{:010} dynamic_trace_events\n", defined + BUILT_IN.len())
}

/// What follows the first line in every file.
pub fn write_preamble(out: &mut String, run: RunId) {
    _ = writeln!(out, "# FunctionId Group Tag \"Name Type\" Parameters");
    _ = writeln!(out, "{}{run}", RunId::IN_DEFINITIONS);
    for (id, group_and_tag, name, parameter) in BUILT_IN {
        _ = writeln!(out, "{id} {group_and_tag} \"{name}\" {parameter}");
    }
}

pub fn write_host(out: &mut String, host: &str) {
    _ = writeln!(out, "{HOST}{}", host.replace(char::is_control, " "));
}

fn cut(text: &str, longest: usize) -> &str {
    let end = (0..=longest.min(text.len())).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// TAU's readers end a name at its first quote, and `tau_trace2json` escapes nothing.
fn harmless(name: &str) -> String {
    let replace = |character| match character {
        '"' => '\'',
        '\\' => '/',
        '\t' => ' ',
        other => other,
    };
    name.chars().map(replace).collect()
}

/// `name` and `groups` have been through `names`. As in TAU, a blank follows the name:
/// `tau_merge` would take a timer and an event that are spelt alike for one.
pub fn write_timer(out: &mut String, id: i32, name: &str, groups: &str) {
    let name = cut(name, LONGEST_NAME);
    let first = groups.split('|').find(|group| !group.is_empty());
    let group = harmless(cut(first.unwrap_or("TAU_DEFAULT"), LONGEST_GROUP)).replace(' ', "_");
    let shown = harmless(name);
    if shown != name || group != groups {
        _ = writeln!(out, "{EXACTLY}{}\t{name}", groups.replace('\t', " "));
    }
    _ = writeln!(out, "{id} {group} 0 \"{shown} \" EntryExit");
}

pub fn write_event(out: &mut String, id: i32, name: &str) {
    let name = cut(name, LONGEST_NAME).trim_end();
    let mut shown = harmless(name);
    if BUILT_IN.iter().any(|built_in| built_in.2 == shown) {
        shown.push('_');
    }
    if shown != name {
        _ = writeln!(out, "{EXACTLY}\t{name}");
    }
    _ = writeln!(out, "{id} TAUEVENT 0 \"{shown}\" TriggerValue");
}

/// `name` is that of the site's row in a profile. TAU's tools pass over its records.
pub fn write_site(out: &mut String, id: i32, name: &str) {
    let name = cut(name, LONGEST_NAME);
    let shown = harmless(name);
    if shown != name {
        _ = writeln!(out, "{EXACTLY}\t{name}");
    }
    _ = writeln!(out, "{id} TRACER 0 \"{shown}\" none");
}

/// A timer's figures on a thread, where the records do not add up to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Totals {
    pub calls: u64,
    pub child_calls: u64,
    /// In microseconds.
    pub exclusive: u64,
    pub inclusive: u64,
    /// Whether the thread's throttled calls have their time, from samples.
    pub is_sampled: bool,
}

/// It comes after the timer's definition.
pub fn write_totals(out: &mut String, id: i32, thread: u32, totals: Totals) {
    let Totals {
        calls,
        child_calls,
        exclusive,
        inclusive,
        is_sampled,
    } = totals;
    let is_sampled = u8::from(is_sampled);
    _ = writeln!(
        out,
        "{TOTALS}{id} {thread} {calls} {child_calls} {exclusive} {inclusive} {is_sampled}"
    );
}

#[cfg(feature = "read")]
pub use reading::{Definition, Definitions, Kind};

#[cfg(feature = "read")]
mod reading {
    use std::path::Path;
    use std::sync::Arc;

    use rustc_hash::FxHashMap;

    use super::{BUILT_IN, EXACTLY, HOST, TOTALS, Totals, record};
    use crate::ReadError;
    use crate::names::{THROTTLED_MARK, mpi};

    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Kind {
        Timer,
        Event,
        Site,
        Other,
    }

    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Definition {
        pub kind: Kind,
        pub name: String,
        /// Joined by `|`.
        pub groups: Arc<str>,
    }

    impl Definition {
        /// Whether some thread has throttled the timer.
        pub fn is_throttled(&self) -> bool {
            self.name.ends_with(THROTTLED_MARK)
        }

        /// The timer's name and groups in the profile of a thread, which may have timed all its calls.
        pub fn as_row(&self, is_whole: bool) -> (&str, Arc<str>) {
            match self.name.strip_suffix(THROTTLED_MARK) {
                Some(unmarked) if is_whole => (unmarked, self.groups.clone()),
                Some(_) => (&self.name, "TAU_DISABLE".into()),
                None => (&self.name, self.groups.clone()),
            }
        }

        /// TAU records a pair of metadata as an event named `name | value`.
        pub fn as_pair(&self) -> Option<(&str, &str)> {
            let (name, value) = self.name.split_once(" |")?;
            Some((name, value.trim()))
        }
    }

    #[derive(Debug, Default)]
    pub struct Definitions {
        /// What records refer to, by its place here.
        pub all: Vec<Definition>,
        /// TAU and our earlier releases do not name it here.
        pub host: Option<String>,
        places: FxHashMap<i32, usize>,
        /// The same by number, for timers whose numbers are below the tracer's own.
        timers: Vec<Option<u32>>,
        /// The usual numbers of the tracer's own records, by their numbers here.
        built_in: FxHashMap<i32, i32>,
        totals: FxHashMap<u64, Vec<(usize, Totals)>>,
    }

    impl Definitions {
        /// A last line that was cut short is left out: its records then count as undefined.
        pub fn read(path: &Path) -> Result<Self, ReadError> {
            let mut bytes = Vec::new();
            crate::read::file::read_whole(path, &mut bytes)?;
            let text = crate::names::decoded(&bytes);
            let mut lines = (1..).zip(text.lines());
            if !(lines.next()).is_some_and(|(_, line)| line.contains("dynamic_trace_events")) {
                let cause = "this is not a TAU event file: it must start with a count and \
                             \"dynamic_trace_events\"";
                return Err(ReadError::new(path, Some(1), cause));
            }
            let mut definitions = Self::default();
            let mut exactly = None;
            while let Some((number, line)) = lines.next() {
                if let Some(rest) = line.strip_prefix(EXACTLY) {
                    exactly = rest.trim_end().split_once('\t');
                } else if let Some(rest) = line.strip_prefix(TOTALS) {
                    definitions.add_totals(rest);
                } else if let Some(host) = line.strip_prefix(HOST) {
                    definitions.host = Some(host.into());
                } else if let Some((id, definition)) = parse(line, exactly.take()) {
                    let is_it = |(_, group, name, _): &&(i32, &str, &str, &str)| {
                        *name == definition.name
                            && group.split(' ').next() == Some(&definition.groups)
                    };
                    (definitions.built_in)
                        .extend(BUILT_IN.iter().find(is_it).map(|usual| (id, usual.0)));
                    definitions.add(id, definition);
                } else if !line.starts_with('#')
                    && !line.trim().is_empty()
                    && lines.clone().next().is_some()
                {
                    let cause = "expected a number, a group, a tag, a quoted name and a kind";
                    return Err(ReadError::new(path, Some(number), cause));
                }
            }
            Ok(definitions)
        }

        fn add(&mut self, id: i32, definition: Definition) {
            let place = self.all.len();
            if (0..record::INIT).contains(&id) {
                let id = id as usize;
                self.timers.resize(self.timers.len().max(id + 1), None);
                self.timers[id] = (definition.kind == Kind::Timer).then_some(place as u32);
            }
            self.places.insert(id, place);
            self.all.push(definition);
        }

        fn add_totals(&mut self, line: &str) -> Option<()> {
            let numbers = line.split_whitespace().map(|word| word.parse().ok());
            let [
                id,
                thread,
                calls,
                child_calls,
                exclusive,
                inclusive,
                is_sampled,
            ] = numbers.collect::<Option<Vec<u64>>>()?.try_into().ok()?;
            let totals = Totals {
                calls,
                child_calls,
                exclusive,
                inclusive,
                is_sampled: is_sampled == 1,
            };
            let place = self.place(id.try_into().ok()?)?;
            self.totals.entry(thread).or_default().push((place, totals));
            Some(())
        }

        pub fn has_totals(&self) -> bool {
            !self.totals.is_empty()
        }

        /// Each with its timer's place. They are for the whole of a trace that is complete.
        pub fn totals_of(&self, thread: u32) -> &[(usize, Totals)] {
            self.totals.get(&thread.into()).map_or(&[], Vec::as_slice)
        }

        pub(crate) fn built_in(&self, id: i32) -> Option<i32> {
            self.built_in.get(&id).copied()
        }

        /// `tau_merge` drops every other sign of that.
        pub(crate) fn are_ours(&self) -> bool {
            self.provide_for(record::COLLECTIVE)
        }

        /// Whether the writer knew records of this number, such as `record::REQUEST`.
        pub fn provide_for(&self, built_in: i32) -> bool {
            self.built_in.values().any(|&usual| usual == built_in)
        }

        /// `None` also for a timer with a high number.
        #[inline]
        pub(crate) fn place_of_timer(&self, id: i32) -> Option<usize> {
            Some((*self.timers.get(id as usize)?)? as usize)
        }

        pub(crate) fn place(&self, id: i32) -> Option<usize> {
            self.places.get(&id).copied()
        }
    }

    fn parse(line: &str, exactly: Option<(&str, &str)>) -> Option<(i32, Definition)> {
        let (head, rest) = line.split_once('"')?;
        let (name, kind) = rest.rsplit_once('"')?;
        let (id, group_and_tag) = head.trim().split_once(char::is_whitespace)?;
        let group = (group_and_tag.rsplit_once(char::is_whitespace)).map_or("", |split| split.0);
        let kind = match kind.trim() {
            "EntryExit" => Kind::Timer,
            "TriggerValue" => Kind::Event,
            "none" if mpi::parse_site(name).is_some() => Kind::Site,
            "none" | "par" => Kind::Other,
            _ => return None,
        };
        let (groups, name) = exactly.unwrap_or((group.trim(), name.trim_end()));
        let definition = Definition {
            kind,
            name: name.into(),
            groups: groups.into(),
        };
        Some((id.parse().ok()?, definition))
    }
}
