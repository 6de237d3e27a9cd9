//! Who holds the top of a folder, and how it passes to the next run. Nothing here waits for a lock,
//! or looks at a file's time.
//!
//! The holder's id is the name of the one file in `holder/`. Renaming that is a compare-and-swap on
//! any file system. The holder's files reach the top through its *gate*, a folder in its book. Its
//! successor removes the gate first, so even a holder that was wrongly taken for dead can put
//! nothing more there.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};
use std::{fs, io};

use tau_format::runs::{Life, Member, Record, RunId, layout};

use super::identity::Me;
use super::launch;
use crate::sys::files::{self, Target};
use crate::sys::host;

/// A run on another host that has recorded no ending counts as living for this long.
const BENEFIT_OF_DOUBT: Duration = Duration::from_secs(600);
/// Of names in a book. So many of a job's ranks stand for all.
const BOOK_SAMPLE_BYTES: usize = 1 << 10;

pub struct Holder {
    pub run: RunId,
    pub record: Record,
    pub is_living: bool,
    /// Whether it was one process, of this host, and has recorded its ending.
    pub has_left: bool,
}

impl Holder {
    pub fn of(folder: &Path, me: &Me) -> Option<Self> {
        let names = files::list(&token_folder(folder)).ok()?;
        let run = (names.iter()).find_map(|name| name.to_str()?.parse().ok())?;
        Some(Self::look_at(folder, run, me))
    }

    pub fn look_at(folder: &Path, run: RunId, me: &Me) -> Self {
        let (book, machine) = (layout::book(folder, run), &me.machine);
        let record = read_record(&book).unwrap_or_default();
        let mut seats = BTreeSet::from_iter(some_seats(&book));
        // These two are the likeliest to outlive the rest.
        seats.extend(record.seat.clone().into_iter().chain(["0.0".into()]));
        // A script that only starts programs does not keep the folder from them.
        seats.remove(layout::LAUNCH_SEAT);
        let mut members = Vec::from_iter(seats.iter().filter_map(|seat| read_member(&book, seat)));
        // Nor do its checkpoints.
        members.retain(|it| it.is_provisional != Some(true) || !launch::ids().contains(&run));
        let is_living = match machine.life_of_run(&members) {
            // Nor does a rank that is slow to leave the job's last program.
            _ if record.job.is_some() && record.job == me.job => false,
            Life::Unknown => age_of(&record) < BENEFIT_OF_DOUBT,
            life => life == Life::Living,
        };
        let record_is_lone = record.ranks.is_none();
        Self {
            run,
            record,
            is_living,
            has_left: matches!(&members[..], [only] if machine.has_seen_end(only))
                && record_is_lone,
        }
    }
}

/// By its host's clock and ours. A wrong guess costs a run its place, and never its files.
pub fn age_of(record: &Record) -> Duration {
    let started = UNIX_EPOCH + Duration::from_micros(record.started.unwrap_or(0));
    started.elapsed().unwrap_or_else(|early| early.duration())
}

pub fn read_record(book: &Path) -> Option<Record> {
    let bytes = files::read_all(book.join(layout::RECORD)).ok()?;
    Some(Record::parse(&bytes))
}

pub fn member_file(book: &Path, seat: &str) -> PathBuf {
    book.join(format!("{}{seat}", layout::MEMBER))
}

pub fn read_member(book: &Path, seat: &str) -> Option<Member> {
    let bytes = files::read_all(member_file(book, seat)).ok()?;
    Some(Member::parse(&bytes))
}

/// All of a small run's.
pub fn some_seats(book: &Path) -> Vec<String> {
    let (names, _) = files::list_some(book, BOOK_SAMPLE_BYTES).unwrap_or_default();
    (names.iter())
        .filter_map(|name| Some(name.to_str()?.strip_prefix(layout::MEMBER)?.into()))
        .collect()
}

pub fn gate(folder: &Path, run: RunId) -> PathBuf {
    layout::book(folder, run).join("gate")
}

fn token_folder(folder: &Path) -> PathBuf {
    folder.join(layout::BOOKS).join(layout::HOLDER)
}

/// Only files that are being written are ever in a gate, and their writers start again.
pub fn close_gate(folder: &Path, run: RunId) -> io::Result<()> {
    const ATTEMPTS: usize = 100;
    let gate = gate(folder, run);
    let close = || match fs::remove_dir(&gate) {
        Err(error) if files::is_gone(&error) => Ok(()),
        result => result,
    };
    for attempt in 0..ATTEMPTS {
        match close() {
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {}
            result => return result,
        }
        host::sleep(Duration::from_micros(100 * attempt as u64));
        for name in files::list(&gate).unwrap_or_default() {
            _ = fs::remove_file(gate.join(name));
        }
    }
    close()
}

/// Makes `run` the holder, if `previous` still is. `false` if another was quicker.
pub fn succeed(folder: &Path, previous: Option<RunId>, run: RunId) -> io::Result<bool> {
    let token_in = |place: &Path, run: RunId| place.join(run.to_string());
    let tokens = token_folder(folder);
    let renamed = match previous {
        Some(previous) if previous == run => return Ok(true),
        Some(previous) => {
            close_gate(folder, previous)?;
            fs::rename(token_in(&tokens, previous), token_in(&tokens, run))
        }
        // A folder can be renamed only over none, or over an empty one.
        None => {
            let first = layout::book(folder, run).join(layout::HOLDER);
            files::make_folder(&first, folder)?;
            files::write(&token_in(&first, run), Target::New, 0, b"")?;
            fs::rename(&first, &tokens).inspect_err(|_| {
                _ = fs::remove_file(token_in(&first, run));
                _ = fs::remove_dir(&first);
            })
        }
    };
    let is_lost_race = |error: &io::Error| {
        use io::ErrorKind::{AlreadyExists, DirectoryNotEmpty};
        files::is_gone(error) || matches!(error.kind(), AlreadyExists | DirectoryNotEmpty)
    };
    match renamed {
        Ok(()) => Ok(true),
        // NFS may report a rename as failed that it has carried out.
        Err(error) if is_lost_race(&error) => Ok(token_in(&tokens, run).exists()),
        Err(error) => Err(error),
    }
}
