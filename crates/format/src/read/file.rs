//! A file's bytes: unpacked if gzipped, in UTF-8, counted in lines, and held to the limits.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::ReadError;

/// The metadata is one line, with about 300 bytes for each distribution.
pub(crate) const LONGEST_LINE: u64 = 256 << 20;
/// Of a text profile, and of one element of an XML file: both are held in memory whole.
pub(crate) const LARGEST_PROFILE: u64 = 1 << 30;
/// A gzipped file may unpack to the allowance plus this many times its size.
const LARGEST_RATIO: u64 = 300;
const UNPACKING_ALLOWANCE: u64 = 256 << 20;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const BUFFER_BYTES: usize = 1 << 16;

/// Also gives the size. Opening a named pipe would hang, so only regular files pass.
fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    let facts = std::fs::metadata(path)?;
    if !facts.is_file() {
        return Err(io::Error::other("this is not a regular file"));
    }
    Ok((File::open(path)?, facts.len()))
}

pub(crate) fn too_large(what: &str, limit: u64) -> io::Error {
    io::Error::other(format!("{what} is over the limit of {} MiB", limit >> 20))
}

/// Replaces the contents of `bytes` with a whole text profile.
pub(crate) fn read_whole(path: &Path, bytes: &mut Vec<u8>) -> Result<(), ReadError> {
    let fail = |error| ReadError::new(path, None, error);
    let (mut file, size) = open_regular(path).map_err(fail)?;
    if size > LARGEST_PROFILE {
        return Err(fail(too_large("the file", LARGEST_PROFILE)));
    }
    // One system call, where `read_to_end` makes four.
    bytes.resize(size as usize, 0);
    file.read_exact(bytes).map_err(fail)?;
    if bytes.starts_with(GZIP_MAGIC) || Encoding::for_bom(bytes).is_some() {
        let mut stream = Stream::open(path)?;
        bytes.clear();
        (stream.read_to_end(bytes)).map_err(|e| ReadError::new(path, Some(stream.line), e))?;
    }
    Ok(())
}

/// The first line that is not blank, or as much of it as tells the file's format.
pub fn first_line(path: &Path) -> Result<String, ReadError> {
    let mut start = Vec::new();
    (Stream::open(path)?.take(1024).read_to_end(&mut start))
        .map_err(|error| ReadError::new(path, None, error))?;
    let start = String::from_utf8_lossy(&start);
    let mut lines = start.trim_start().lines();
    Ok(lines.next().unwrap_or_default().into())
}

pub(crate) struct Stream {
    source: Box<dyn BufRead>,
    /// The line of the next byte.
    pub line: u64,
    position: u64,
    line_start: u64,
    profile_start: u64,
    unpacking_limit: u64,
}

impl Stream {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let open = || -> io::Result<Self> {
            let (file, size) = open_regular(path)?;
            let mut plain = BufReader::with_capacity(BUFFER_BYTES, file);
            let unpacked: Box<dyn Read> = match plain.fill_buf()?.starts_with(GZIP_MAGIC) {
                true => Box::new(MultiGzDecoder::new(plain)),
                false => Box::new(plain),
            };
            let text = DecodeReaderBytesBuilder::new().build(unpacked);
            Ok(Self {
                source: Box::new(BufReader::with_capacity(BUFFER_BYTES, text)),
                line: 1,
                position: 0,
                line_start: 0,
                profile_start: 0,
                unpacking_limit: size
                    .saturating_mul(LARGEST_RATIO)
                    .saturating_add(UNPACKING_ALLOWANCE),
            })
        };
        open().map_err(|error| ReadError::new(path, None, error))
    }

    /// What was read so far is no longer in memory.
    pub fn start_profile(&mut self) {
        self.profile_start = self.position;
    }
}

impl BufRead for Stream {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.position - self.line_start > LONGEST_LINE {
            Err(too_large("the line", LONGEST_LINE))
        } else if self.position - self.profile_start > LARGEST_PROFILE {
            Err(too_large("one thread's profile", LARGEST_PROFILE))
        } else if self.position > self.unpacking_limit {
            Err(too_large("the unpacked size", self.unpacking_limit))
        } else {
            self.source.fill_buf().map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => io::Error::other("the gzipped file is cut short"),
                _ => error,
            })
        }
    }

    fn consume(&mut self, amount: usize) {
        if amount > 0
            && let Ok(buffer) = self.source.fill_buf()
        {
            let taken = &buffer[..amount];
            if let Some(last) = memchr::memrchr(b'\n', taken) {
                self.line += 1 + memchr::memchr_iter(b'\n', &taken[..last]).count() as u64;
                self.line_start = self.position + last as u64;
            }
        }
        self.position += amount as u64;
        self.source.consume(amount);
    }
}

impl Read for Stream {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(into)?;
        self.consume(amount);
        Ok(amount)
    }
}
