//! OTF2, which Vampir and Scalasca read. A thread is a location, a timer a region, and an event a
//! metric.

mod archive;
mod definitions;
mod encoding;
mod event;
mod job;
mod region;
mod threads;

use std::path::Path;

use super::Excerpt;
use crate::error::{Error, Result};
use crate::output;
use archive::{ANCHOR, Archive};
use definitions::Definitions;
use encoding::Chunks;
use job::Job;
use region::Paradigm;
use threads::Threads;

/// `given` is the archive's folder, or its anchor.
pub fn export(excerpt: &Excerpt, given: Option<&Path>) -> Result<()> {
    let given = (given.filter(|path| *path != Path::new("-")))
        .ok_or_else(|| Error::new("an OTF2 archive is several files; name their folder with -o"))?;
    let folder = match given.parent().filter(|_| given.ends_with(ANCHOR)) {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        parent => parent.unwrap_or(given),
    };
    let (archive, anchor) = (Archive::begin(folder)?, folder.join(ANCHOR));
    write(excerpt, archive).map_err(|error| error.about(&anchor))?;
    output::tell_of(&anchor)
}

fn write(excerpt: &Excerpt, archive: Archive) -> Result<()> {
    let mut job = Job::survey(excerpt)?;
    let files =
        (0..excerpt.threads.len()).map(|number| Ok(Chunks::of_events(archive.add_thread(number)?)));
    let mut threads = Threads::new(excerpt, &mut job, files.collect::<Result<_>>()?);
    excerpt.walk(&mut threads)?;
    let counts = threads.finish()?;
    let (regions, metrics, end) = (threads.regions, threads.metrics, threads.end);
    let mut definitions = Definitions::begin(archive.definitions(), excerpt, end)?;
    definitions.system(excerpt, &job, &counts)?;
    definitions.regions(&regions)?;
    definitions.metrics(&metrics)?;
    if !job.communicators.is_empty() || regions.iter().any(|it| it.paradigm == Paradigm::Mpi) {
        definitions.mpi(excerpt, &job)?;
    }
    // Viewers tell archives apart by it.
    let id = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), excerpt.origin);
    let anchor = encoding::anchor(counts.len() as u64, definitions.finish()?, id);
    archive.finish(&anchor)
}
