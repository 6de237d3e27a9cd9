//! Writes a packed profile.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{COUNT_KEY, MAGIC, VERSION, continued};
use crate::metadata::{self, VERSION_KEY};
use crate::read::metadata::in_force;
use crate::read::quoted;
use crate::{Attribute, FORMAT_VERSION, Profile, ThreadId, names};

/// The oldest version whose reader can skip what it does not know of ours.
const READABLE_SINCE: i32 = 1;
const BUFFER_BYTES: usize = 1 << 16;

fn put_count(out: &mut impl Write, count: usize) -> io::Result<()> {
    out.write_all(&i32::try_from(count).unwrap_or(i32::MAX).to_be_bytes())
}

fn put_doubles<const N: usize>(out: &mut impl Write, values: [f64; N]) -> io::Result<()> {
    out.write_all(values.map(f64::to_be_bytes).as_flattened())
}

fn put_text(out: &mut impl Write, text: &str) -> io::Result<()> {
    let bytes = cesu8::to_java_cesu8(text);
    let too_long = |_| io::Error::other(format!("{} is too long to be packed", quoted(text)));
    out.write_all(&u16::try_from(bytes.len()).map_err(too_long)?.to_be_bytes())?;
    out.write_all(&bytes)
}

fn put_thread(out: &mut impl Write, id: ThreadId) -> io::Result<()> {
    let parts = [id.node, id.context, id.thread as i32];
    out.write_all(parts.map(i32::to_be_bytes).as_flattened())
}

/// Names, numbered as they come.
#[derive(Default)]
struct Names {
    numbers: FxHashMap<String, usize>,
}

impl Names {
    fn number(&mut self, name: &str) -> usize {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.numbers.len());
            self.numbers.len() - 1
        })
    }

    /// `after` adds what belongs to the name with this number.
    fn put<W: Write>(
        &self,
        out: &mut W,
        after: impl Fn(&mut W, usize) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut all = Vec::from_iter(&self.numbers);
        all.sort_by_key(|entry| entry.1);
        put_count(out, all.len())?;
        (all.into_iter())
            .try_for_each(|(name, &number)| put_text(out, name).and(after(out, number)))
    }
}

/// The file starts with what only all threads together tell: their common metadata, and every
/// name. So the threads wait in two files, and memory follows the names alone.
pub struct Packer {
    waiting_pairs: BufWriter<File>,
    waiting_rows: BufWriter<File>,
    threads: usize,
    /// As they are written, in the order of the first thread.
    common: Vec<Vec<u8>>,
    metrics: Vec<String>,
    groups: Names,
    timers: Names,
    groups_of_timers: Vec<Vec<usize>>,
    events: Names,
}

impl Packer {
    /// Takes two empty files to work in.
    pub fn new(scratch: [File; 2]) -> Self {
        let [waiting_pairs, waiting_rows] =
            scratch.map(|file| BufWriter::with_capacity(BUFFER_BYTES, file));
        Self {
            waiting_pairs,
            waiting_rows,
            threads: 0,
            common: Vec::new(),
            metrics: Vec::new(),
            groups: Names::default(),
            timers: Names::default(),
            groups_of_timers: Vec::new(),
            events: Names::default(),
        }
    }

    /// The profiles must be normalised, of different threads and of the same metrics.
    pub fn add(&mut self, profile: &Profile) -> io::Result<()> {
        let pairs = written_pairs(profile)?;
        put_thread(&mut self.waiting_pairs, profile.id)?;
        put_count(&mut self.waiting_pairs, pairs.len())?;
        self.waiting_pairs.write_all(&pairs.concat())?;
        if self.threads == 0 {
            (self.common, self.metrics) = (pairs, profile.metrics.clone());
        } else {
            let own = FxHashSet::from_iter(&pairs);
            self.common.retain(|pair| own.contains(pair));
        }
        self.threads += 1;
        self.add_rows(profile)
    }

    fn add_rows(&mut self, profile: &Profile) -> io::Result<()> {
        let out = &mut self.waiting_rows;
        put_thread(out, profile.id)?;
        put_count(out, profile.timers.len())?;
        for row in &profile.timers {
            let number = self.timers.number(&names::identity(&row.name));
            (self.groups_of_timers).resize_with(self.timers.numbers.len(), Vec::new);
            for group in row.groups.split('|').filter(|group| !group.is_empty()) {
                let (known, group) = (
                    &mut self.groups_of_timers[number],
                    self.groups.number(group),
                );
                known.extend((!known.contains(&group)).then_some(group));
            }
            put_count(out, number)?;
            put_doubles(out, [row.calls as f64, row.child_calls as f64])?;
            (row.values.iter())
                .try_for_each(|values| put_doubles(out, [values.exclusive, values.inclusive]))?;
        }
        put_count(out, profile.events.len())?;
        for row in &profile.events {
            put_count(out, self.events.number(&names::identity(&row.name)))?;
            put_count(out, row.count.try_into().unwrap_or(usize::MAX))?;
            put_doubles(out, [row.min, row.max, row.mean, row.sum_of_squares])?;
        }
        Ok(())
    }

    pub fn finish(self, out: impl Write) -> io::Result<()> {
        let rewound = |waiting: BufWriter<File>| -> io::Result<_> {
            let mut file = waiting.into_inner()?;
            let length = file.stream_position()? as usize;
            file.rewind()?;
            Ok((BufReader::with_capacity(BUFFER_BYTES, file), length))
        };
        let (mut pairs, pair_bytes) = rewound(self.waiting_pairs)?;
        let gzip = GzEncoder::new(out, Compression::default());
        let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, gzip);
        let (out, common) = (&mut buffered, self.common.concat());
        out.write_all(MAGIC)?;
        out.write_all(
            [VERSION, READABLE_SINCE]
                .map(i32::to_be_bytes)
                .as_flattened(),
        )?;
        // The size of all the metadata, whose head is three counts; and of a part for later versions.
        put_count(
            out,
            12 + common.len() + pair_bytes - self.threads * common.len(),
        )?;
        put_count(out, 0)?;
        put_count(out, self.common.len())?;
        out.write_all(&common)?;
        put_count(out, self.threads)?;
        let common = FxHashSet::from_iter(&self.common);
        (0..self.threads).try_for_each(|_| copy_own_pairs(&mut pairs, &common, out))?;

        put_count(out, self.metrics.len())?;
        (self.metrics.iter()).try_for_each(|metric| put_text(out, metric))?;
        self.groups.put(out, |_, _| Ok(()))?;
        self.timers.put(out, |out, number| {
            let groups = &self.groups_of_timers[number];
            put_count(out, groups.len())?;
            groups.iter().try_for_each(|&group| put_count(out, group))
        })?;
        self.events.put(out, |_, _| Ok(()))?;
        put_count(out, self.threads)?;
        io::copy(&mut rewound(self.waiting_rows)?.0, out)?;
        let gzip = buffered.into_inner().map_err(|error| error.into_error())?;
        gzip.finish().map(drop)
    }
}

/// Copies one thread's pairs, but for the common ones.
fn copy_own_pairs(
    from: &mut impl Read,
    common: &FxHashSet<&Vec<u8>>,
    out: &mut impl Write,
) -> io::Result<()> {
    let (mut thread, mut count, mut pair) = ([0; 12], [0; 4], Vec::new());
    from.read_exact(&mut thread)?;
    from.read_exact(&mut count)?;
    let count = u32::from_be_bytes(count) as usize;
    out.write_all(&thread)?;
    put_count(out, count - common.len())?;
    for _ in 0..count {
        pair.clear();
        for _name_and_value in 0..2 {
            let mut length = [0; 2];
            from.read_exact(&mut length)?;
            pair.extend(length);
            from.take(u16::from_be_bytes(length).into())
                .read_to_end(&mut pair)?;
        }
        if !common.contains(&pair) {
            out.write_all(&pair)?;
        }
    }
    Ok(())
}

/// Each pair as it is written. No two have the same name.
fn written_pairs(profile: &Profile) -> io::Result<Vec<Vec<u8>>> {
    /// Java may take twice the bytes for a text.
    const LONGEST_PART: usize = u16::MAX as usize / 2;
    let given = (profile.metadata.iter())
        .map(|pair| Attribute::new(pair.full_name(), &pair.value))
        .filter(|pair| !metadata::is_reserved(&pair.name));
    let large_counts = (profile.events.iter())
        .filter(|row| row.count >= i32::MAX as u64)
        .map(|row| Attribute::new([COUNT_KEY, &names::identity(&row.name)].concat(), row.count));
    let all = std::iter::once(Attribute::new(VERSION_KEY, FORMAT_VERSION))
        .chain(given)
        .chain(large_counts)
        .chain(metadata::distributions(profile));
    let mut parts = Vec::new();
    for mut pair in all {
        let mut rest = match cesu8::to_java_cesu8(&pair.value).len() > u16::MAX.into() {
            true => pair
                .value
                .split_off(names::start_of(&pair.value, LONGEST_PART).len()),
            false => String::new(),
        };
        let (name, first) = (pair.name.clone(), parts.len());
        parts.push(vec![pair]);
        while !rest.is_empty() {
            let part: String = rest
                .drain(..names::start_of(&rest, LONGEST_PART).len())
                .collect();
            parts.push(vec![Attribute::new(
                continued(&name, parts.len() - first + 1),
                part,
            )]);
        }
    }
    let written = |pair: Attribute| {
        let mut bytes = Vec::new();
        put_text(&mut bytes, &pair.name).and(put_text(&mut bytes, &pair.value))?;
        Ok(bytes)
    };
    in_force(parts).into_iter().map(written).collect()
}
