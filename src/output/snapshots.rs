//! A thread's series of labelled profiles, in one file that grows by whole blocks.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use tau_format::xml::SnapshotWriter;
use tau_format::{Profile, ThreadId};

use super::{files, profile_of};
use crate::measure::Recorder;
use crate::settings::{self, Format};
use crate::sys::host;
use crate::sys::lock::{OUTPUT, Shared};
use crate::warn;

struct Series {
    path: PathBuf,
    writer: SnapshotWriter,
}

static SERIES: Shared<BTreeMap<ThreadId, Series>> = Shared::under(&OUTPUT, BTreeMap::new());

pub fn take(recorder: &Recorder, label: &str) {
    if settings::get().format != Format::None {
        add(&profile_of(recorder), label);
    }
}

pub(super) fn has_series(id: ThreadId) -> bool {
    SERIES.try_with(|all| all.contains_key(&id)) == Some(true)
}

/// Tells whether the snapshot was written.
pub(super) fn add(profile: &Profile, label: &str) -> bool {
    let timestamp = host::clock_nanos(libc::CLOCK_REALTIME) / 1000;
    let block = |mut writer: SnapshotWriter| {
        let mut bytes = Vec::new();
        (writer.write_block(&mut bytes, profile, label, timestamp)).map(|()| (writer, bytes))
    };
    let append = |series: &mut Series| -> io::Result<()> {
        let (writer, bytes) = block(series.writer.clone())?;
        files::append_whole(&series.path, &bytes)?;
        series.writer = writer;
        Ok(())
    };
    let begin = || {
        let (writer, bytes) = block(SnapshotWriter::default()).ok()?;
        let mut name = files::stem("snapshot");
        name.push(format!(".{}", profile.id));
        let path = files::save(name.as_ref(), &mut |out| out.write_all(&bytes))?;
        Some(Series { path, writer })
    };
    let written = SERIES.try_with(|all| match all.get_mut(&profile.id) {
        Some(series) => (append(series))
            .inspect_err(|error| {
                let path = series.path.display();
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

pub(super) fn is_written_to(path: &std::path::Path) -> bool {
    SERIES.try_with(|all| all.values().any(|series| series.path == path)) != Some(false)
}
