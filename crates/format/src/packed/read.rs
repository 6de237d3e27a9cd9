//! Reads a packed profile, a thread at a time.

use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{COUNT_KEY, MAGIC, VERSION, continued};
use crate::names::{self, PATH_SEPARATOR};
use crate::read::fields::{set_row_names, slot};
use crate::read::file::Stream;
use crate::read::limits::{self, MOST_METRICS, MOST_ROWS, MOST_THREADS};
use crate::read::metadata::{Reserved, in_force, owner_of_distribution};
use crate::read::{Options, interned, quoted};
use crate::{Attribute, Profile, ReadError, ThreadId, Values};

type Parsed<T> = Result<T, String>;

/// Hands over each thread's profile. Returns what the user should be warned of.
pub(crate) fn read<E: From<ReadError>>(
    path: &Path,
    options: Options,
    take: &mut dyn FnMut(&mut Profile) -> Result<(), E>,
) -> Result<Option<String>, E> {
    let failed = |cause| ReadError::new(path, None, cause);
    let mut reader = Reader::open(path, options).map_err(failed)?;
    let mut profile = Profile::default();
    for _ in 0..reader.thread_count {
        reader.read_thread(&mut profile).map_err(failed)?;
        take(&mut profile)?;
    }
    // Only at its end does gzip check what it has unpacked.
    io::copy(&mut reader.rows.source, &mut io::sink()).map_err(|error| failed(explain(error)))?;
    Ok(reader.capped_event.map(|name| {
        let (name, most) = (quoted(name), i32::MAX);
        format!("Incomplete: ParaProf has packed the count of event {name} as {most}, its most.")
    }))
}

fn explain(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => "the packed profile is cut short".into(),
        _ => error.to_string(),
    }
}

fn damaged(what: &str) -> String {
    format!("the packed profile is damaged: {what}")
}

struct Input {
    source: BufReader<Stream>,
    text: Vec<u8>,
}

impl Input {
    /// Reads up to the metadata. Returns whether there is any.
    fn open(path: &Path) -> Parsed<(Self, bool)> {
        let mut input = Self {
            source: BufReader::with_capacity(1 << 16, Stream::open(path).map_err(explain)?),
            text: Vec::new(),
        };
        if input.bytes::<{ MAGIC.len() }>()? != MAGIC {
            return Err("this is not a packed profile".into());
        }
        let (version, readable_since) = (input.int()?, input.int()?);
        if readable_since > VERSION {
            return Err(format!("packed version {version} needs a newer reader"));
        }
        if version >= VERSION {
            // The size of the metadata, which overflows in a large run.
            input.int()?;
        }
        let unknown = input.count(i32::MAX as usize, "bytes")?;
        io::copy(
            &mut (&mut input.source).take(unknown as u64),
            &mut io::sink(),
        )
        .map_err(explain)?;
        Ok((input, version >= VERSION))
    }

    #[inline]
    fn bytes<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        let mut bytes = [0; N];
        self.source.read_exact(&mut bytes).map_err(explain)?;
        Ok(bytes)
    }

    fn int(&mut self) -> Parsed<i32> {
        self.bytes().map(i32::from_be_bytes)
    }

    fn double(&mut self) -> Parsed<f64> {
        self.bytes().map(f64::from_be_bytes)
    }

    /// Only a claim: no memory is set aside for it.
    fn count(&mut self, limit: usize, what: &str) -> Parsed<usize> {
        let count = usize::try_from(self.int()?).map_err(|_| damaged("a count is negative"))?;
        limits::check_count(count, limit, what).map(|()| count)
    }

    /// ParaProf also packs means, and other tools' profiles, whose calls need not be whole.
    fn calls(&mut self) -> Parsed<u64> {
        let calls = Some(self.double()?).filter(|calls| (0.0..=u64::MAX as f64).contains(calls));
        Ok(calls
            .ok_or_else(|| damaged("a number of calls is no count"))?
            .round() as u64)
    }

    fn raw_text(&mut self) -> Parsed<&[u8]> {
        let length = u16::from_be_bytes(self.bytes()?);
        self.text.resize(length.into(), 0);
        self.source.read_exact(&mut self.text).map_err(explain)?;
        Ok(&self.text)
    }

    fn text(&mut self) -> Parsed<String> {
        let text = cesu8::from_java_cesu8(self.raw_text()?).map(String::from);
        // A Java string may hold half a character.
        Ok(text.unwrap_or_else(|_| names::decoded(&self.text).into()))
    }

    fn list<T>(
        &mut self,
        limit: usize,
        what: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        (0..self.count(limit, what)?).map(|_| item(self)).collect()
    }

    fn pairs(&mut self) -> Parsed<Vec<Attribute>> {
        self.list(MOST_ROWS, "pairs of metadata", |input| {
            Ok(Attribute {
                name: input.text()?,
                value: input.text()?,
                context: None,
            })
        })
    }

    fn thread(&mut self) -> Parsed<ThreadId> {
        Ok(ThreadId {
            node: self.int()?,
            context: self.int()?,
            thread: self.int()? as u32,
        })
    }

    fn one_of<'a, T>(&mut self, all: &'a [T]) -> Parsed<&'a T> {
        let place = usize::try_from(self.int()?).ok();
        (place.and_then(|place| all.get(place))).ok_or_else(|| damaged("a row has no name"))
    }

    fn skip_metadata(&mut self) -> Parsed<()> {
        let skip_pairs = |input: &mut Self| {
            let count = input.count(MOST_ROWS, "pairs of metadata")?;
            (0..2 * count).try_for_each(|_| input.raw_text().map(drop))
        };
        skip_pairs(self)?;
        (0..self.count(MOST_THREADS, "threads")?)
            .try_for_each(|_| self.thread().and_then(|_| skip_pairs(self)))
    }
}

/// Every thread's metadata comes before the first one's rows. It holds the distributions, so it is
/// read alongside the rows, through the file opened again, and never held whole.
struct Metadata {
    input: Input,
    common: Vec<Attribute>,
    unread: usize,
    /// Of threads that have not had their turn, by `N.C.T`.
    waiting: FxHashMap<String, Vec<Vec<Attribute>>>,
}

impl Metadata {
    fn open(path: &Path) -> Parsed<Self> {
        let (mut input, _) = Input::open(path)?;
        let (mut common, mut owned) = (Vec::new(), FxHashMap::<String, Vec<_>>::default());
        for pair in input.pairs()? {
            // ParaProf takes what only the first thread has for common to all.
            match owner_of_distribution(&pair) {
                Some(owner) => owned.entry(owner.into()).or_default().push(pair),
                None => common.push(pair),
            }
        }
        Ok(Self {
            unread: input.count(MOST_THREADS, "threads")?,
            waiting: (owned.into_iter().map(|(owner, pairs)| (owner, vec![pairs]))).collect(),
            common,
            input,
        })
    }

    fn of(&mut self, thread: ThreadId) -> Parsed<Vec<Attribute>> {
        while self.unread > 0 {
            self.unread -= 1;
            let (id, pairs) = (self.input.thread()?, self.input.pairs()?);
            self.waiting.entry(id.to_string()).or_default().push(pairs);
            if id == thread {
                break;
            }
        }
        let mut all = vec![self.common.clone()];
        all.extend(self.waiting.remove(&thread.to_string()).unwrap_or_default());
        Ok(joined(in_force(all)))
    }
}

/// With each long value in one pair again.
fn joined(mut pairs: Vec<Attribute>) -> Vec<Attribute> {
    let second = continued("", 2);
    let long: Vec<String> = (pairs.iter())
        .filter_map(|pair| Some(pair.name.strip_suffix(&second)?.into()))
        .collect();
    if long.is_empty() {
        return pairs;
    }
    let mut places: FxHashMap<_, _> =
        (pairs.iter().map(|pair| pair.name.clone()).zip(0..)).collect();
    for name in long {
        let Some(&first) = places.get(&name) else {
            continue;
        };
        for place in (2..).map_while(|part| places.remove(&continued(&name, part))) {
            let part: Attribute = std::mem::take(&mut pairs[place]);
            pairs[first].value += &part.value;
        }
    }
    pairs.retain(|pair| *pair != Attribute::default());
    pairs
}

/// A timer as TAU wrote it; `None` for the sums that ParaProf makes as it loads, and packs too.
fn measured(name: &str, groups: &[&String]) -> Option<(&'static str, Arc<str>)> {
    const SUMMARY: &str = "[SUMMARY] ";
    let is_derived = |group: &&String| matches!(&***group, "TAU_DERIVED" | "TAU_CALLPATH_DERIVED");
    let frames = || name.split(PATH_SEPARATOR);
    if groups.iter().any(is_derived) || frames().last()?.starts_with(SUMMARY) {
        return None;
    }
    // It also puts a function's summary into the paths of its lines.
    let frames = Vec::from_iter(frames().filter(|frame| !frame.starts_with(SUMMARY)));
    let groups = Vec::from_iter(groups.iter().map(|group| group.as_str())).join("|");
    let groups = names::groups(groups.as_bytes());
    Some((interned(&frames.join(PATH_SEPARATOR)), groups.into()))
}

struct Reader {
    options: Options,
    rows: Input,
    metadata: Option<Metadata>,
    metrics: Vec<String>,
    timers: Vec<Option<(&'static str, Arc<str>)>>,
    events: Vec<String>,
    thread_count: usize,
    capped_event: Option<String>,
}

impl Reader {
    fn open(path: &Path, options: Options) -> Parsed<Self> {
        let (mut rows, has_metadata) = Input::open(path)?;
        if has_metadata {
            rows.skip_metadata()?;
        }
        let metrics = rows.list(MOST_METRICS, "metrics", Input::text)?;
        let groups = rows.list(MOST_ROWS, "groups", Input::text)?;
        let timers = rows.list(MOST_ROWS, "names", |input| {
            let name = input.text()?;
            let groups = input.list(groups.len(), "groups", |input| input.one_of(&groups))?;
            Ok(measured(&name, &groups))
        })?;
        let events = rows.list(MOST_ROWS, "names", Input::text)?;
        let thread_count = rows.count(MOST_THREADS, "threads")?;
        if metrics.is_empty() || thread_count == 0 {
            return Err("the packed profile has no metric, or no thread".into());
        }
        Ok(Self {
            metadata: has_metadata.then(|| Metadata::open(path)).transpose()?,
            capped_event: None,
            options,
            rows,
            metrics,
            timers,
            events,
            thread_count,
        })
    }

    fn read_thread(&mut self, profile: &mut Profile) -> Parsed<()> {
        profile.id = self.rows.thread()?;
        profile.metrics.clone_from(&self.metrics);
        let (mut reserved, mut counts) = (Reserved::new(self.options), FxHashMap::default());
        profile.metadata.clear();
        for pair in (self.metadata.as_mut()).map_or(Ok(Vec::new()), |all| all.of(profile.id))? {
            if let Some((event, count)) = pair
                .name
                .strip_prefix(COUNT_KEY)
                .zip(pair.value.parse().ok())
            {
                counts.insert(event.to_owned(), count);
            } else if !reserved.take(&pair.name, pair.value.as_bytes())? {
                profile.metadata.push(pair);
            }
        }
        self.read_timers(profile)?;
        self.read_events(profile, &counts)?;
        reserved.apply_to(profile);
        Ok(())
    }

    fn read_timers(&mut self, profile: &mut Profile) -> Parsed<()> {
        let (input, mut kept) = (&mut self.rows, 0);
        for _ in 0..input.count(MOST_ROWS, "rows in one thread's profile")? {
            let (timer, row) = (input.one_of(&self.timers)?, slot(&mut profile.timers, kept));
            (row.calls, row.child_calls, row.durations) = (input.calls()?, input.calls()?, None);
            row.values.clear();
            for _ in &self.metrics {
                row.values.push(Values {
                    exclusive: input.double()?,
                    inclusive: input.double()?,
                });
            }
            if let Some((name, groups)) = timer {
                set_row_names(row, name, groups);
                kept += 1;
            }
        }
        profile.timers.truncate(kept);
        Ok(())
    }

    fn read_events(
        &mut self,
        profile: &mut Profile,
        counts: &FxHashMap<String, u64>,
    ) -> Parsed<()> {
        let input = &mut self.rows;
        let count = input.count(MOST_ROWS, "rows in one thread's profile")?;
        for index in 0..count {
            let (name, row) = (
                input.one_of(&self.events)?,
                slot(&mut profile.events, index),
            );
            row.name.clone_from(name);
            row.count = input.count(i32::MAX as usize, "values")? as u64;
            if row.count == i32::MAX as u64 {
                match counts.get(name) {
                    Some(&count) => row.count = count,
                    None => self.capped_event = Some(name.clone()),
                }
            }
            (row.min, row.max) = (input.double()?, input.double()?);
            (row.mean, row.sum_of_squares, row.values) = (input.double()?, input.double()?, None);
        }
        profile.events.truncate(count);
        Ok(())
    }
}
