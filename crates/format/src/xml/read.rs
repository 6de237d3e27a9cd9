//! Reads snapshot and merged files, a profile at a time and on several cores.

use std::io;
use std::ops::Range;
use std::path::Path;

use super::chunks::{self, Chunks};
use super::parser::Parser;
use super::plain;
use super::statistics::Statistics;
use super::tables::Defined;
use crate::read::fields::slot;
use crate::read::file::{Held, count_lines};
use crate::read::metadata::in_force;
use crate::read::tree::Children;
use crate::read::{Options, in_order};
use crate::{Profile, ReadError};

/// One `<profile>`. Those of a merged file have no label.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub label: String,
    /// Microseconds since 1970, or zero.
    pub timestamp: u64,
    pub profile: Profile,
    /// Where it or its block starts.
    pub(crate) line: u64,
}

impl PartialEq for Snapshot {
    fn eq(&self, other: &Self) -> bool {
        (&self.label, self.timestamp, &self.profile)
            == (&other.label, other.timestamp, &other.profile)
    }
}

pub fn read_file(path: &Path) -> Result<Vec<Snapshot>, ReadError> {
    let mut all: Vec<Snapshot> = Vec::new();
    read(path, Options::default(), &mut |next| {
        if let Some(last) = all.last().filter(|last| last.profile.id == next.profile.id) {
            let pairs = &mut next.profile.metadata;
            *pairs = in_force(vec![last.profile.metadata.clone(), std::mem::take(pairs)]);
        }
        all.push(std::mem::take(next));
        Ok::<_, ReadError>(())
    })?;
    Ok(all)
}

/// It may take the snapshot, and leave another to be written over.
type Taker<'a, E> = dyn FnMut(&mut Snapshot) -> Result<(), E> + Send + 'a;

/// Hands over each profile, with only the metadata that follows its thread's last. Returns the sums
/// over all threads, if the file has those and no profile.
pub(crate) fn read<E: From<ReadError> + Send>(
    path: &Path,
    options: Options,
    take: &mut Taker<E>,
) -> Result<Option<(Profile, Statistics)>, E> {
    let mut chunks = Chunks::open(path).map_err(|error| ReadError::new(path, None, error))?;
    let mut reader = Reader {
        path,
        parser: Parser::new(options),
        line: 1,
        known_version: 0,
        take,
    };
    // The first block has the shared definitions, without which no other can be read by itself.
    let mut first = Batch::default();
    first.claim(&mut chunks);
    let head = chunks::block_length(first.text.bytes());
    if first.failure.is_none() {
        reader.parse(&first.text.bytes()[..head])?;
        reader.line += count_lines(&first.text.bytes()[..head]);
    }
    reader.known_version = reader.parser.shared_version;
    let shared = reader.parser.shared.clone();
    first.prepare(head, &shared, options);
    reader.consume(&mut first)?;
    drop(first);
    in_order::run(
        if chunks.has_ended() { 0 } else { usize::MAX },
        |batch: &mut Batch| batch.claim(&mut chunks),
        |batch| batch.prepare(0, &shared, options),
        |batch| reader.consume(batch),
    )?;
    Ok((reader.parser.finish(reader.line)).map_err(|fault| fault.in_file(path))?)
}

struct Block {
    place: Range<usize>,
    lines: u64,
    /// Its thread's key, if the block is plain and has been read into its snapshot.
    key: Option<Vec<u8>>,
}

/// A worker's chunk, and a snapshot for each plain block of it.
#[derive(Default)]
struct Batch {
    text: Held,
    blocks: Vec<Block>,
    snapshots: Vec<Snapshot>,
    failure: Option<io::Error>,
}

impl Batch {
    fn claim(&mut self, chunks: &mut Chunks) -> bool {
        let has_more = !chunks.has_ended();
        if has_more {
            self.failure = chunks.next(&mut self.text).err();
        }
        has_more
    }

    fn prepare(&mut self, mut start: usize, shared: &Defined, options: Options) {
        self.blocks.clear();
        let (text, mut plain_count) = (self.text.bytes(), 0);
        while start < text.len() && self.failure.is_none() {
            let (rest, snapshot) = (&text[start..], slot(&mut self.snapshots, plain_count));
            let (key, length) = match plain::read_block(rest, shared, options, snapshot) {
                Some((key, after)) => (Some(key), rest.len() - chunks::after_filler(after).len()),
                None => (None, chunks::block_length(rest)),
            };
            self.blocks.push(Block {
                place: start..start + length,
                lines: count_lines(&rest[..length]),
                key: key.map(Vec::from),
            });
            plain_count += usize::from(key.is_some());
            start += length;
        }
    }
}

struct Reader<'a, 'b, E> {
    path: &'a Path,
    parser: Parser,
    /// Of the next block.
    line: u64,
    /// That of the shared definitions which the workers have.
    known_version: u64,
    take: &'a mut Taker<'b, E>,
}

impl<E: From<ReadError>> Reader<'_, '_, E> {
    fn consume(&mut self, batch: &mut Batch) -> Result<(), E> {
        if let Some(error) = batch.failure.take() {
            return Err(ReadError::new(self.path, Some(self.line), error).into());
        }
        let mut snapshots = batch.snapshots.iter_mut();
        for block in &batch.blocks {
            let plain = (block.key.as_ref()).and_then(|key| Some((key, snapshots.next()?)));
            let is_right = |(key, snapshot): &(&Vec<u8>, &mut Snapshot)| {
                self.parser.shared_version == self.known_version
                    && self.parser.adopt(key, snapshot.profile.id)
            };
            match plain.filter(is_right) {
                Some((_, snapshot)) => {
                    snapshot.line = self.line;
                    (self.take)(snapshot)?;
                }
                None => self.parse(&batch.text.bytes()[block.place.clone()])?,
            }
            self.line += block.lines;
        }
        Ok(())
    }

    fn parse(&mut self, blocks: &[u8]) -> Result<(), E> {
        let mut children = Children::new(blocks, "profile_xml", self.line);
        while let Some(element) = children.next().map_err(|fault| fault.in_file(self.path))? {
            let snapshot = (self.parser.add(&element)).map_err(|fault| fault.in_file(self.path))?;
            snapshot.map_or(Ok(()), |mut snapshot| (self.take)(&mut snapshot))?;
        }
        Ok(())
    }
}
