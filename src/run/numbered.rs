//! Processes that have only been given numbers. They form one run as long as they do not collide.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use tau_format::runs::{Record, RunId, Side, layout};

use super::holder::{self, Holder};
use super::identity::{self, Me};
use super::seat::Seat;
use super::site::Site;
use crate::sys::{files, program};

pub enum Choice {
    Claim,
    Join,
    PutOff,
    AwaitNumber,
}

/// A process whose run is still its own, with its forks and the programs that it has started.
pub struct Candidate<'a> {
    pub me: &'a Me,
    pub site: &'a Site,
    pub record: Record,
    pub seats: &'a [Seat],
}

impl Candidate<'_> {
    /// With `must`, a file is about to be written.
    pub fn choose(&self, holder: &Holder, must: bool) -> Choice {
        // The same program is about to give itself a number too.
        let is_twin = || {
            holder.record.executable == Some(program::executable())
                && holder::age_of(&holder.record) < Duration::from_secs(1)
        };
        match (&self.record.group, &holder.record.group) {
            _ if self.fits(holder) => match (holder.is_living, must) {
                (true, _) => Choice::Join,
                // A process that collides with the old run may yet found a new one.
                (false, false) => Choice::PutOff,
                (false, true) if has_results(&self.site.folder, holder) => Choice::Join,
                (false, true) => Choice::Claim,
            },
            (None, Some(_)) if !must => Choice::PutOff,
            _ if holder.is_living && !must => Choice::PutOff,
            (Some(_), None) if holder.is_living && is_twin() => Choice::AwaitNumber,
            _ => Choice::Claim,
        }
    }

    /// Whether the other run is of the same group, and has none of this one's numbers.
    fn fits(&self, other: &Holder) -> bool {
        let book = layout::book(&self.site.folder, other.run);
        let is_free = |seat: &String| {
            holder::read_member(&book, seat).is_none_or(|occupant| {
                occupant.process.is_some() && occupant.process == self.me.process
            })
        };
        let numbers = || {
            let taken = holder::some_seats(&self.site.book()).into_iter();
            (taken.filter(|seat| seat.starts_with(char::is_numeric)))
                .chain(self.record.seat.clone())
        };
        self.record.group.is_some()
            && self.record.group == other.record.group
            && self.seats.iter().all(|seat| !seat.is_used)
            && numbers().all(|seat| is_free(&seat))
    }

    /// Those that find the folder in use meet through links in the book of the run that has it. The
    /// run to join, or `None` if this one is now the one that others will.
    pub fn run_beside(&self, living: RunId) -> Option<RunId> {
        self.record.group.as_ref()?;
        let (folder, own) = (&self.site.folder, self.site.run);
        let link = |number: u32| layout::book(folder, living).join(format!("beside.{number}"));
        let run_at = |number| fs::read_link(link(number)).ok()?.to_str()?.parse().ok();
        let mut next = 0;
        loop {
            let last = (next..).map_while(run_at).inspect(|_| next += 1).last();
            if last == Some(own) {
                return None;
            } else if last.is_some_and(|run| self.fits(&Holder::look_at(folder, run, self.me))) {
                return last;
            }
            match std::os::unix::fs::symlink(own.to_string(), link(next)) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => run_at(next)?,
                _ => return None,
            };
        }
    }
}

/// What the founder of a run records of its number, if it has one.
pub fn news(seat: String) -> Option<Record> {
    Some(Record {
        group: Some(identity::group()?),
        seat: Some(seat),
        ranks: identity::ranks(),
        ..Record::default()
    })
}

/// Whether the user has not yet taken the holder's files away.
fn has_results(folder: &Path, holder: &Holder) -> bool {
    let is_result = |name: &std::ffi::OsString| {
        let kind = layout::Name::of(&name.to_string_lossy());
        matches!(kind, layout::Name::Usual | layout::Name::Folder)
    };
    holder.record.side == Some(Side::Top)
        && files::list_some(folder, 16 << 10)
            .is_ok_and(|(names, is_whole)| !is_whole || names.iter().any(is_result))
}
