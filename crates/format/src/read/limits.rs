//! The most that a reader takes. `docs/reference/file-formats.md` states each.

use crate::names::PATH_SEPARATOR;

/// Of a text profile, and of one block of an XML file: both are held in memory whole.
pub(crate) const LARGEST_PROFILE: u64 = 1 << 30;
/// Of one thread's profile; and the names of a run's timers, or of its events.
pub const MOST_ROWS: usize = 5_000_000;
pub(crate) const MOST_THREADS: usize = 20_000_000;
pub(crate) const MOST_METRICS: usize = 1000;
const LONGEST_NAME: usize = 1 << 20;
/// Of a call path, and of the timers that are open in a trace.
pub(crate) const MOST_FRAMES: usize = 100_000;

/// What a gzipped file of this size may unpack to.
pub(crate) fn unpacked_size(size: u64) -> u64 {
    size.saturating_mul(300).saturating_add(256 << 20)
}

pub(crate) fn too_large(what: &str, limit: u64) -> String {
    format!("{what} is over the limit of {} MiB", limit >> 20)
}

#[inline]
pub fn check_count(count: usize, limit: usize, what: &str) -> Result<(), String> {
    match count <= limit {
        true => Ok(()),
        false => Err(format!("this is over the limit of {limit} {what}")),
    }
}

#[inline]
pub(crate) fn check_rows(count: usize) -> Result<(), String> {
    check_count(count, MOST_ROWS, "rows in one thread's profile")
}

#[inline]
pub(crate) fn check_name(name: &[u8]) -> Result<(), String> {
    if name.len() < MOST_FRAMES * PATH_SEPARATOR.len() {
        return Ok(());
    } else if name.len() > LONGEST_NAME {
        return Err(too_large("a name", LONGEST_NAME as u64));
    }
    let frames = 1 + memchr::memmem::find_iter(name, PATH_SEPARATOR).count();
    check_count(frames, MOST_FRAMES, "frames in a call path")
}
