//! A file's bytes: unpacked if gzipped, without a byte-order mark, and held to the limits.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::ReadError;
use super::limits::{self, LARGEST_PROFILE, MOST_ROWS};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const BUFFER_BYTES: usize = 1 << 16;

/// Also gives the size. Only regular files pass, and a named pipe must not hang the opening.
fn open_regular(path: &Path) -> io::Result<(File, u64)> {
    let file = (File::options().read(true).custom_flags(libc::O_NONBLOCK)).open(path)?;
    let facts = file.metadata()?;
    if !facts.is_file() {
        return Err(io::Error::other("this is not a regular file"));
    }
    Ok((file, facts.len()))
}

pub(crate) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

/// Replaces the contents of `bytes` with a whole text file, whose lines then end in LF or CRLF.
pub(crate) fn read_whole(path: &Path, bytes: &mut Vec<u8>) -> Result<(), ReadError> {
    let mut read = || {
        let (mut file, size) = open_regular(path)?;
        if size > LARGEST_PROFILE {
            let cause = limits::too_large("the file", LARGEST_PROFILE);
            return Err(io::Error::other(cause));
        }
        if size < MOST_ROWS as u64 {
            // One system call, where `read_to_end` makes four.
            bytes.resize(size as usize, 0);
            file.read_exact(bytes)?;
            if !bytes.starts_with(GZIP_MAGIC) && Encoding::for_bom(bytes).is_none() {
                return Ok(());
            }
        }
        let (mut stream, mut held) = (Stream::open(path)?, Held::default());
        std::mem::swap(&mut held.buffer, bytes);
        while held.read_more(&mut stream, BUFFER_BYTES)? {}
        held.buffer.truncate(held.length);
        *bytes = held.buffer;
        Ok(())
    };
    read().map_err(|error| ReadError::new(path, None, error))?;
    if memchr::memchr(b'\n', bytes).is_none() {
        (bytes.iter_mut().filter(|byte| **byte == b'\r')).for_each(|byte| *byte = b'\n');
    }
    Ok(())
}

/// As much of the start as tells the file's format.
pub(crate) fn start_of(path: &Path) -> Result<Vec<u8>, ReadError> {
    let mut start = Vec::new();
    (Stream::open(path).and_then(|stream| stream.take(1024).read_to_end(&mut start)))
        .map_err(|error| ReadError::new(path, None, error))?;
    Ok(start)
}

/// The first line that is not blank, or as much of it as tells the file's format.
pub fn first_line(path: &Path) -> Result<String, ReadError> {
    let start = start_of(path)?;
    let start = String::from_utf8_lossy(&start);
    let mut lines = start.trim_start().lines();
    Ok(lines.next().unwrap_or_default().into())
}

/// What a file that starts so is, and what to do, if it is no text.
pub(crate) fn other_format(start: &[u8]) -> Option<String> {
    const ARCHIVES: [(usize, &[u8], &str, &str); 5] = [
        (257, b"ustar", "a tar archive", "tar xf"),
        (0, b"PK\x03\x04", "a zip archive", "unzip"),
        (0, b"BZh", "compressed by bzip2", "bunzip2, or tar xf"),
        (0, b"\xfd7zXZ", "compressed by xz", "unxz, or tar xf"),
        (
            0,
            b"\x28\xb5\x2f\xfd",
            "compressed by zstd",
            "unzstd, or tar xf",
        ),
    ];
    let has = |at: usize, magic| start.get(at..).is_some_and(|rest| rest.starts_with(magic));
    match ARCHIVES.iter().find(|kind| has(kind.0, kind.1)) {
        Some((.., what, tool)) => Some(format!(
            "this is {what}; unpack it first ({tool}), and name what comes out"
        )),
        None if has(0, b"\x7fELF") => {
            Some("this is a program, not a profile; name the folder that it ran in".into())
        }
        None => (start.split(|&byte| byte == b'\n').next()?.contains(&0))
            .then(|| "this is not a TAU profile: it is a binary file of another kind".into()),
    }
}

/// Text that has been read and must be kept together.
#[derive(Default)]
pub(crate) struct Held {
    /// It never shrinks, so that it is zeroed only once.
    buffer: Vec<u8>,
    length: usize,
    /// Counted only once there can be too many: up to which byte, and how many.
    lines: (usize, u64),
}

impl Held {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    pub fn set(&mut self, start: &[u8]) {
        self.make_room(start.len());
        self.buffer[..start.len()].copy_from_slice(start);
        (self.length, self.lines) = (start.len(), (0, 0));
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = length;
    }

    fn make_room(&mut self, length: usize) {
        if length > self.buffer.capacity() {
            // Doubling would ask for far more than the limits allow to be used.
            (self.buffer).reserve_exact(length + length / 8 - self.buffer.len());
        }
        self.buffer.resize(length.max(self.buffer.len()), 0);
    }

    /// Adds `amount` bytes. `false` if the stream has ended before.
    pub fn read_more(&mut self, stream: &mut Stream, amount: usize) -> io::Result<bool> {
        self.check().map_err(io::Error::other)?;
        let end = self.length + amount;
        self.make_room(end);
        while self.length < end {
            match stream.read(&mut self.buffer[self.length..end])? {
                0 => return self.check().map(|()| false).map_err(io::Error::other),
                amount => self.length += amount,
            }
        }
        Ok(true)
    }

    fn check(&mut self) -> Result<(), String> {
        if self.length as u64 > LARGEST_PROFILE {
            return Err(limits::too_large("one thread's profile", LARGEST_PROFILE));
        } else if self.length > MOST_ROWS {
            let more = count_lines(&self.bytes()[self.lines.0..]);
            self.lines = (self.length, self.lines.1 + more);
        }
        limits::check_rows(self.lines.1 as usize)
    }
}

pub(crate) struct Stream {
    source: Box<dyn Read + Send>,
    position: u64,
    limit: u64,
}

impl Stream {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (file, size) = open_regular(path)?;
        let mut plain = BufReader::with_capacity(BUFFER_BYTES, file);
        let unpacked: Box<dyn Read + Send> = match plain.fill_buf()?.starts_with(GZIP_MAGIC) {
            true => Box::new(MultiGzDecoder::new(plain)),
            false => Box::new(plain),
        };
        let mut decoding = DecodeReaderBytesBuilder::new();
        Ok(Self {
            source: Box::new(decoding.utf8_passthru(true).strip_bom(true).build(unpacked)),
            position: 0,
            limit: limits::unpacked_size(size),
        })
    }
}

impl Read for Stream {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.position > self.limit {
            let cause = limits::too_large("the unpacked size", self.limit);
            return Err(io::Error::other(cause));
        }
        let amount = self.source.read(into).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("the gzipped file is cut short"),
            _ => error,
        })?;
        self.position += amount as u64;
        Ok(amount)
    }
}
