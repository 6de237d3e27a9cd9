//! How OTF2 lays records out in its files, as version 3.0 of its library does. Version 2 reads that
//! too, and passes over what it does not know.
//!
//! The library is not used: clusters seldom have it as a shared one, and it keeps a chunk of 256 kB
//! or more in memory for every thread.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

/// The least that the format allows, since readers hold one for each thread.
const EVENT_CHUNK: u64 = 256 << 10;
/// It must hold the largest record: a group of a million ranks.
const DEFINITION_CHUNK: u64 = 4 << 20;
/// What a file keeps in memory. It is closed between writes, so that any number can be open.
const BYTES_BUFFERED: usize = 32 << 10;

const END_OF_CHUNK: u8 = 0;
const END_OF_FILE: [u8; 2] = [2, 1];
/// The second byte stands for little-endian.
const HEADER: [u8; 2] = [3, 0x42];
const TIMESTAMP: u8 = 5;
/// In a chunk's header, after the number of its first event.
const PLACE_OF_LAST_EVENT: u64 = 10;
const CHUNK_HEADER_BYTES: usize = 18;
const TIMESTAMP_BYTES: usize = 9;

/// For a reference to nothing, and a rank that is not known.
pub const UNDEFINED: u32 = u32::MAX;

/// The type of a metric's values.
pub const DOUBLE: u8 = 10;

/// One record, put together field by field.
#[derive(Default)]
pub struct Record(Vec<u8>);

impl Record {
    /// A record that is one number has no length.
    #[inline]
    pub fn short(&mut self, kind: u8, number: u64) -> &[u8] {
        self.0.clear();
        &self.byte(kind).long(number).0
    }

    #[inline]
    pub fn of(&mut self, kind: u8, fields: impl FnOnce(&mut Self) -> &mut Self) -> &[u8] {
        self.0.clear();
        let length = fields(self.byte(kind).byte(0)).0.len() - 2;
        self.0[1] = length.try_into().unwrap_or(u8::MAX);
        if self.0[1] == u8::MAX {
            self.0.splice(2..2, (length as u64).to_le_bytes());
        }
        &self.0
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.0.push(byte);
        self
    }

    #[inline]
    pub fn int(&mut self, number: u32) -> &mut Self {
        match number {
            UNDEFINED => self.byte(u8::MAX),
            _ => self.long(number.into()),
        }
    }

    /// The count of its bytes without the leading zeros, and then those. All ones are one byte.
    #[inline]
    pub fn long(&mut self, number: u64) -> &mut Self {
        if number == u64::MAX {
            return self.byte(u8::MAX);
        }
        let spare = number.leading_zeros() as usize / 8;
        self.byte(8 - spare as u8).0.extend(number.to_le_bytes());
        self.0.truncate(self.0.len() - spare);
        self
    }

    /// It must have no NUL.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.extend(text.as_bytes());
        self.byte(0)
    }
}

/// A file of events or of definitions: chunks of one size, the last one cut short.
pub struct Chunks {
    path: PathBuf,
    chunk_bytes: u64,
    buffered: Vec<u8>,
    /// Where in the file those go.
    offset: u64,
    chunk_start: u64,
    /// The last that this chunk has stated.
    time: Option<u64>,
    events: u64,
}

impl Chunks {
    pub fn of_events(path: PathBuf) -> Self {
        Self::new(path, EVENT_CHUNK)
    }

    pub fn of_definitions(path: PathBuf) -> Self {
        Self::new(path, DEFINITION_CHUNK)
    }

    fn new(path: PathBuf, chunk_bytes: u64) -> Self {
        let mut file = Self {
            path,
            chunk_bytes,
            buffered: Vec::new(),
            offset: 0,
            chunk_start: 0,
            time: None,
            events: 0,
        };
        file.begin_chunk();
        file
    }

    #[inline]
    pub fn event(&mut self, time: u64, record: &[u8]) -> io::Result<()> {
        self.make_room(TIMESTAMP_BYTES + record.len())?;
        if self.time.replace(time) != Some(time) {
            self.buffered.push(TIMESTAMP);
            self.buffered.extend(time.to_le_bytes());
        }
        self.buffered.extend(record);
        self.events += 1;
        Ok(())
    }

    pub fn definition(&mut self, record: &[u8]) -> io::Result<()> {
        if CHUNK_HEADER_BYTES + record.len() + END_OF_FILE.len() > self.chunk_bytes as usize {
            return Err(io::Error::other("a name or a list is too long for OTF2"));
        }
        self.make_room(record.len())?;
        self.buffered.extend(record);
        Ok(())
    }

    /// Gives the number of events.
    pub fn finish(mut self) -> io::Result<u64> {
        self.buffered.extend(END_OF_FILE);
        // Network file systems may tell of a full disk only now.
        self.end_chunk()?.sync_data()?;
        Ok(self.events)
    }

    #[inline]
    fn make_room(&mut self, bytes: usize) -> io::Result<()> {
        let (end, chunk_end) = (
            self.offset + (self.buffered.len() + bytes + END_OF_FILE.len()) as u64,
            self.chunk_start + self.chunk_bytes,
        );
        if end > chunk_end {
            (self.buffered).resize((chunk_end - self.offset) as usize, END_OF_CHUNK);
            self.end_chunk()?;
            self.begin_chunk();
        } else if self.buffered.len() + bytes > BYTES_BUFFERED {
            self.write_out()?;
        }
        Ok(())
    }

    fn begin_chunk(&mut self) {
        (self.chunk_start, self.time) = (self.offset, None);
        self.buffered.extend(HEADER);
        (self.buffered).extend([self.events + 1, 0].map(u64::to_le_bytes).as_flattened());
    }

    fn end_chunk(&mut self) -> io::Result<File> {
        let (file, place) = (self.write_out()?, self.chunk_start + PLACE_OF_LAST_EVENT);
        file.write_all_at(&self.events.to_le_bytes(), place)?;
        Ok(file)
    }

    fn write_out(&mut self) -> io::Result<File> {
        let file = (File::options().write(true))
            .create_new(self.offset == 0)
            .open(&self.path)?;
        file.write_all_at(&self.buffered, self.offset)?;
        self.offset += self.buffered.len() as u64;
        self.buffered.clear();
        Ok(file)
    }
}

/// A thread needs such a file even though all our definitions are global.
pub fn no_definitions() -> Vec<u8> {
    let mut file = Chunks::of_definitions(PathBuf::new()).buffered;
    file.extend(END_OF_FILE);
    file
}

/// How the anchor names its writer, after the empty name of the machine.
const CREATOR: &str = "\0tauprof ";
const PLACE_OF_CREATOR: usize = 46;

/// The file that readers are given.
pub fn anchor(locations: u64, definitions: u64, id: u64) -> Vec<u8> {
    const ANCHOR_FORMAT_TRACE_FORMAT_AND_VERSION: [u8; 5] = [3, 2, 3, 0, 0];
    const PLAIN_FILES_AND_NO_COMPRESSION: [u8; 2] = [1, 1];
    const NONE: [u8; 4] = [0; 4];
    let pair = |numbers: [u64; 2]| numbers.map(u64::to_le_bytes).concat();
    let creator_and_description = format!("{CREATOR}{}\0\0", env!("CARGO_PKG_VERSION"));
    let (properties, snapshots, thumbnails) = (NONE, NONE, NONE);
    [
        &HEADER[..],
        b"OTF2\0",
        &ANCHOR_FORMAT_TRACE_FORMAT_AND_VERSION,
        &pair([EVENT_CHUNK, DEFINITION_CHUNK]),
        &PLAIN_FILES_AND_NO_COMPRESSION,
        &pair([locations, definitions]),
        creator_and_description.as_bytes(),
        &properties,
        &id.to_le_bytes(),
        &snapshots,
        &thumbnails,
        &END_OF_FILE,
        &[END_OF_CHUNK],
    ]
    .concat()
}

pub fn is_our_anchor(file: &[u8]) -> bool {
    (file.get(PLACE_OF_CREATOR..)).is_some_and(|rest| rest.starts_with(CREATOR.as_bytes()))
}
