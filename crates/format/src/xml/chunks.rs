//! Cuts an XML file into pieces of whole blocks, which can be parsed side by side.

use std::io;
use std::path::Path;

use memchr::memmem;

use crate::read::file::{Held, Stream};

/// With its rows, about what a core's cache holds.
const CHUNK_BYTES: usize = 128 << 10;

pub(super) const START: &[u8] = b"<profile_xml>";
pub(super) const END: &[u8] = b"</profile_xml>";

/// TAU leaves a NUL after each rank of a merged file.
#[inline]
fn is_filler(byte: &u8) -> bool {
    (*byte == b' ') | (*byte == b'\n') | (*byte == b'\r') | (*byte == b'\t') | (*byte == 0)
}

/// What follows the blanks between two blocks, of which a parallel write leaves very many.
pub(super) fn after_filler(text: &[u8]) -> &[u8] {
    let is_all = |run: &&[u8; 32]| run.iter().fold(true, |all, byte| all & is_filler(byte));
    let rest = &text[32 * text.as_chunks().0.iter().take_while(is_all).count()..];
    &rest[rest.iter().take_while(|byte| is_filler(byte)).count()..]
}

/// Where the next block starts, if one follows the end tag at `at`. Either tag alone may be text.
fn start_after(text: &[u8], at: usize) -> Option<usize> {
    let rest = after_filler(&text[at + END.len()..]);
    rest.starts_with(START).then(|| text.len() - rest.len())
}

/// Of the first block, with the blanks after it.
pub(super) fn block_length(text: &[u8]) -> usize {
    (memmem::find_iter(text, END).find_map(|at| start_after(text, at))).unwrap_or(text.len())
}

pub(super) struct Chunks {
    stream: Stream,
    /// The start of the block that the last chunk could not hold whole.
    rest: Vec<u8>,
    has_ended: bool,
}

impl Chunks {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            stream: Stream::open(path)?,
            rest: Vec::new(),
            has_ended: false,
        })
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// An error ends the file, and leaves in `chunk` what came before it.
    pub fn next(&mut self, chunk: &mut Held) -> io::Result<()> {
        chunk.set(&self.rest);
        self.has_ended = true;
        // Before this, no block can end; but for the last, whose blanks may go on.
        let (mut searched, mut last_end) = (0, None);
        let mut amount = CHUNK_BYTES;
        while chunk.read_more(&mut self.stream, amount)? {
            let text = chunk.bytes();
            let mut ends = memmem::rfind_iter(&text[searched..], END).map(|at| searched + at);
            let latest = ends.next();
            let mut candidates = latest.into_iter().chain(ends).chain(last_end);
            if let Some(cut) = candidates.find_map(|at| start_after(text, at)) {
                self.rest.clear();
                self.rest.extend_from_slice(&text[cut..]);
                chunk.truncate(cut);
                self.has_ended = false;
                break;
            }
            (searched, last_end) = (text.len() - END.len(), latest.or(last_end));
            // Growing steps keep the time linear, however long the blanks are.
            amount = amount.max(text.len() / 8);
        }
        Ok(())
    }
}
