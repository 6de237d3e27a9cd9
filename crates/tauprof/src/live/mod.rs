//! A job as the statuses in its book show it, while it runs or after it was killed.
//!
//! `stand` says where one process is, `groups` puts like ones together, `waiting` finds who waits
//! for whom, and `verdict` says what that amounts to. No time of day and no file's time is used.

pub mod groups;
mod ranks;
pub mod screen;
mod stand;
pub mod text;
pub mod verdict;
mod waiting;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use rustc_hash::FxHashSet;
use tau_format::runs::{Book, Ending, Member, Outcome, RunId, Side, layout};
use tau_format::status::Status;

use crate::history;

/// No status is near it.
const MOST_BYTES: u64 = 16 << 20;
/// A process is silent once the others have been heard from for so many of its intervals.
const INTERVALS_OF_GRACE: u32 = 3;

pub struct Job {
    pub command: String,
    pub outcome: Outcome,
    /// The ranks in their order, and then the other processes.
    pub statuses: Vec<Status>,
    /// The ranks that have no status, each with its ending if it has had one.
    pub absent: Vec<(u32, Option<Ending>)>,
    /// The latest of the ranks' clocks.
    pub clock: Duration,
    /// How many files it takes to read.
    pub files: usize,
}

impl Job {
    pub fn read(folder: &Path, run: RunId) -> Option<Self> {
        let book = Book::of(folder, run)?;
        let (members, statuses) = thread::scope(|scope| {
            let members = scope.spawn(|| book.members());
            let statuses = statuses_of(folder, run);
            (members.join().unwrap_or_default(), statuses)
        });
        Some(Self::new(&book, &members, statuses))
    }

    pub fn new(book: &Book, members: &[(String, Member)], mut statuses: Vec<Status>) -> Self {
        let files = members.len() + statuses.len();
        // A rank's helpers may have its number too.
        statuses.sort_by_key(|it| {
            (
                it.rank.is_none(),
                it.rank,
                it.communicators.is_empty(),
                it.pid,
            )
        });
        let mut present = FxHashSet::default();
        for status in &mut statuses {
            status.rank.take_if(|&mut rank| !present.insert(rank));
        }
        statuses.sort_by_key(|it| (it.rank.is_none(), it.rank));
        let world = statuses
            .iter()
            .find_map(|it| Some(it.communicators.first()?.size));
        let ranks = (world.or(book.record.ranks)).filter(|_| !present.is_empty());
        let mut absent = Vec::from_iter(
            (0..ranks.unwrap_or(0).min(ranks::MOST))
                .filter_map(|rank| (!present.contains(&rank)).then_some((rank, None))),
        );
        for (seat, member) in members {
            let rank = seat.split_once('.').and_then(|it| it.0.parse().ok());
            if let Some(Ok(place)) =
                rank.map(|rank: u32| absent.binary_search_by_key(&rank, |it| it.0))
            {
                absent[place].1 = member.ending().cloned();
            }
        }
        let leading = statuses
            .iter()
            .filter(|it| it.rank.is_some() || present.is_empty());
        Self {
            command: book.record.command.clone().unwrap_or_default(),
            outcome: Book::outcome(members, history::machine()),
            clock: leading.map(|it| it.clock).max().unwrap_or_default(),
            statuses,
            absent,
            files,
        }
    }

    /// Empty if it has no ranks.
    pub fn ranks(&self) -> &[Status] {
        &self.statuses[..self.statuses.partition_point(|it| it.rank.is_some())]
    }

    /// The ranks, or else all processes.
    pub fn main_processes(&self) -> &[Status] {
        Some(self.ranks())
            .filter(|ranks| !ranks.is_empty())
            .unwrap_or(&self.statuses)
    }

    /// For how long a rank has missed its turns, if it has: it may have been stopped or killed.
    pub fn silence_of(&self, status: &Status) -> Option<Duration> {
        let behind = self.clock.saturating_sub(status.clock);
        let usual = status
            .interval
            .max(status.window)
            .max(Duration::from_secs(1));
        (status.rank.is_some() && behind > usual * INTERVALS_OF_GRACE).then_some(behind)
    }
}

/// One that is damaged, or has just been removed, is passed over.
pub fn statuses_of(folder: &Path, run: RunId) -> Vec<Status> {
    /// They mostly wait for the file system.
    const MOST_READERS: usize = 8;
    const LEAST_FOR_EACH: usize = 64;
    let entries = fs::read_dir(layout::book(folder, run).join(layout::STATUSES));
    let is_whole = |entry: &fs::DirEntry| {
        !entry.file_name().as_encoded_bytes().starts_with(b".")
            && entry.file_type().is_ok_and(|kind| kind.is_file())
    };
    let entries = entries.into_iter().flatten().flatten();
    let paths = Vec::from_iter(entries.filter(is_whole).map(|entry| entry.path()));
    let read_all = |paths: &[PathBuf]| {
        let mut text = String::new();
        let read = |path: &PathBuf| {
            text.clear();
            let file = fs::File::open(path).ok()?;
            std::io::Read::read_to_string(&mut std::io::Read::take(file, MOST_BYTES), &mut text)
                .ok()?;
            Status::parse(&text)
        };
        Vec::from_iter(paths.iter().filter_map(read))
    };
    thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(MOST_READERS).max(LEAST_FOR_EACH));
        let readers = Vec::from_iter(shares.map(|share| scope.spawn(move || read_all(share))));
        (readers
            .into_iter()
            .flat_map(|reader| reader.join().unwrap_or_default()))
        .collect()
    })
}

/// The run that a folder's user would want to watch.
pub fn latest_run(folder: &Path) -> Option<RunId> {
    let (books, holder) = (Book::all(folder), Book::holder(folder));
    // Whatever its host's clock said, a run that has had the top came before the one that has it.
    let is_past = |book: &&Book| {
        book.record.side == Some(Side::Top) && holder.is_some_and(|it| it != book.run)
    };
    let latest = books.iter().find(|book| !is_past(book))?;
    Some(standing_for(folder, latest.run))
}

/// A script's run stands for the job that it has started.
pub fn standing_for(folder: &Path, run: RunId) -> RunId {
    let next = Book::of(folder, run).and_then(|it| it.record.started_run.or(it.record.joined));
    next.filter(|&next| Book::of(folder, next).is_some())
        .unwrap_or(run)
}

/// Whole seconds, since a status is no more exact.
pub fn span(time: Duration) -> String {
    match time.as_secs_f64() {
        ..0.95 => format!("{:.1} s", time.as_secs_f64()),
        seconds @ ..600.0 => format!("{seconds:.0} s"),
        seconds @ ..7200.0 => format!("{:.0} min", seconds / 60.0),
        seconds => format!("{:.1} h", seconds / 3600.0),
    }
}
