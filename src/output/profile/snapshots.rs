//! A thread's series of labelled profiles, in one file that grows by whole blocks.

use std::collections::BTreeMap;
use std::io::{self, Write};

use tau_format::xml::{Draft, SnapshotWriter};
use tau_format::{Profile, ThreadId};

use super::assemble;
use super::pairs::{self, Serial};
use crate::measure::Recorder;
use crate::output::saved_file::SavedFile;
use crate::output::saving;
use crate::run;
use crate::settings::{self, Format};
use crate::sys::host;
use crate::sys::lock::{OUTPUT, Shared};
use crate::warn;

struct Series {
    file: SavedFile,
    writer: SnapshotWriter,
    /// The bytes of the blocks that stay.
    length: u64,
    /// Whether one more block follows them, which the next one replaces.
    has_ending: bool,
    /// The program's pairs from before this are in the blocks that stay.
    pairs_since: Serial,
}

static SERIES: Shared<BTreeMap<ThreadId, Series>> = Shared::under(&OUTPUT, BTreeMap::new());

pub fn take(recorder: &Recorder, label: &str) {
    if settings::get().format != Format::None {
        let (_held, id) = (OUTPUT.hold(), assemble::thread_id(recorder));
        run::settle();
        let since = SERIES.try_with(|all| Some(all.get(&id)?.pairs_since));
        let (since, next) = (since.flatten().unwrap_or(0), pairs::next_serial());
        if add(&assemble::next_snapshot_of(recorder, since), label) {
            SERIES.try_with(|all| all.get_mut(&id).map(|series| series.pairs_since = next));
        }
    }
}

pub(super) fn has_series(id: ThreadId) -> bool {
    SERIES.try_with(|all| all.contains_key(&id)) == Some(true)
}

/// Tells whether the snapshot was written.
pub(super) fn add(profile: &Profile, label: &str) -> bool {
    write(profile, label, false)
}

/// As `add`, but the next snapshot takes this one's place, and no kill can leave half of it.
pub(super) fn end_for_now(profile: &Profile, label: &str) -> bool {
    write(profile, label, true)
}

impl Series {
    fn extend(&mut self, draft: Draft, block: &[u8], is_ending: bool) {
        self.has_ending = is_ending;
        if !is_ending {
            self.writer.commit(draft);
            self.length += block.len() as u64;
        }
    }

    fn rewrite_with(&mut self, name: &str, block: &[u8]) -> io::Result<()> {
        let saved = saving::save(name.as_ref(), &mut |out| {
            const AT_A_TIME: u64 = 1 << 20;
            for offset in (0..self.length).step_by(AT_A_TIME as usize) {
                let length = AT_A_TIME.min(self.length - offset);
                out.write_all(&self.file.read(offset, length as usize)?)?;
            }
            out.write_all(block)
        });
        self.file = saved.ok_or_else(|| io::Error::other("no folder takes it"))?;
        Ok(())
    }
}

fn write(profile: &Profile, label: &str, is_ending: bool) -> bool {
    let timestamp = host::clock_nanos(libc::CLOCK_REALTIME) / 1000;
    let name = format!("snapshot.{}", profile.id);
    let block = |writer: &SnapshotWriter| {
        let mut bytes = Vec::new();
        (writer.draft(&mut bytes, profile, label, timestamp)).map(|draft| (draft, bytes))
    };
    let append = |series: &mut Series| -> io::Result<()> {
        let (draft, bytes) = block(&series.writer)?;
        match is_ending || series.has_ending {
            true => series.rewrite_with(&name, &bytes)?,
            false => (series.file.write(series.length, &bytes))
                .inspect_err(|_| _ = series.file.shorten(series.length))?,
        }
        series.extend(draft, &bytes, is_ending);
        Ok(())
    };
    let begin = || {
        let (draft, bytes) = block(&SnapshotWriter::default()).ok()?;
        let mut series = Series {
            file: saving::save(name.as_ref(), &mut |out| out.write_all(&bytes))?,
            writer: SnapshotWriter::default(),
            length: 0,
            has_ending: false,
            pairs_since: 0,
        };
        series.extend(draft, &bytes, is_ending);
        Some(series)
    };
    let written = SERIES.try_with(|all| match all.get_mut(&profile.id) {
        Some(series) => (append(series))
            .inspect_err(|error| {
                let path = series.file.path().display();
                warn!(
                    "cannot add the snapshot \"{label}\" to {path}: {error}; earlier ones are kept"
                );
            })
            .is_ok(),
        None => begin()
            .map(|series| all.insert(profile.id, series))
            .is_some(),
    });
    written == Some(true)
}

/// The parent's files are its own.
pub(super) fn restart_in_child() {
    SERIES.try_with(BTreeMap::clear);
}
