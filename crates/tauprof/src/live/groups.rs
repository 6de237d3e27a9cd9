//! The processes, grouped by where they stand. The smallest groups are the odd ones, and come first.

use std::time::Duration;

use rustc_hash::FxHashMap;
use tau_format::runs::Outcome;
use tau_format::status::Status;

use super::ranks::{self, Members};
pub use super::stand::Namer;
use super::stand::{Kind, NOTICEABLE, Stand};
use super::{Job, span};
use crate::history;

/// A group with no more ranks than this gets a line for each set of partners.
const SMALL_GROUP: usize = 8;

/// A job, with the stand of each of its statuses.
pub struct Survey<'a> {
    pub job: &'a Job,
    pub members: Members,
    pub stands: Vec<Stand>,
}

pub struct Group<'a> {
    /// In order. Empty for processes that are no ranks.
    pub ranks: Vec<u32>,
    /// Empty for ranks without any.
    pub statuses: Vec<&'a Status>,
    /// That of the first.
    pub stand: Stand,
    /// The shortest and the longest.
    lasted: [Duration; 2],
    have_same_partners: bool,
}

impl<'a> Survey<'a> {
    pub fn of(job: &'a Job, namer: &mut Namer) -> Self {
        let members = Members::of(job.ranks());
        let stand = |status| {
            let stand = Stand::of(status, &members, namer);
            match job.silence_of(status) {
                Some(time) => Stand::unheard(format!(
                    "has been silent for {}, after {}",
                    span(time),
                    stand.what_and_where()
                )),
                None => stand,
            }
        };
        let stands = job.statuses.iter().map(stand).collect();
        Self {
            job,
            members,
            stands,
        }
    }

    /// Its place among the statuses.
    pub fn place_of(&self, rank: u32) -> Option<usize> {
        (self
            .job
            .ranks()
            .binary_search_by_key(&Some(rank), |it| it.rank))
        .ok()
    }

    pub fn stand_of(&self, rank: u32) -> Stand {
        if let Some(place) = self.place_of(rank) {
            return self.stands[place].clone();
        }
        let absent = &self.job.absent;
        let place = absent.binary_search_by_key(&rank, |it| it.0).ok();
        Stand::unheard(match place.and_then(|place| absent[place].1.clone()) {
            Some(ending) => format!("has {}", history::verdict(&Outcome::Ended(ending))),
            None => "has written no status".into(),
        })
    }

    pub fn groups(&self) -> Vec<Group<'a>> {
        let absent = Vec::from_iter(self.job.absent.iter().map(|it| (it.0, self.stand_of(it.0))));
        let present =
            (self.job.statuses.iter().zip(&self.stands)).map(|it| (it.0.rank, Some(it.0), it.1));
        let all = Vec::from_iter(present.chain(absent.iter().map(|it| (Some(it.0), None, &it.1))));
        // The line of a thread that runs changes from one moment to the next.
        fn key(is_rank: bool, stand: &Stand) -> (bool, Kind, &str, &str) {
            let place = if stand.kind == Kind::Running {
                ""
            } else {
                &stand.place
            };
            (is_rank, stand.kind, &stand.what, place)
        }
        let mut sizes = FxHashMap::<_, usize>::default();
        all.iter()
            .for_each(|it| *sizes.entry(key(it.0.is_some(), it.2)).or_default() += 1);
        let mut groups = FxHashMap::<_, Group>::default();
        for &(rank, status, stand) in &all {
            let key = key(rank.is_some(), stand);
            let partners = (sizes[&key] <= SMALL_GROUP).then_some(&stand.partners);
            let group = groups.entry((key, partners)).or_insert_with(|| Group {
                ranks: Vec::new(),
                statuses: Vec::new(),
                stand: stand.clone(),
                lasted: [stand.lasted; 2],
                have_same_partners: true,
            });
            group.ranks.extend(rank);
            group.statuses.extend(status);
            group.lasted = [
                group.lasted[0].min(stand.lasted),
                group.lasted[1].max(stand.lasted),
            ];
            group.have_same_partners &= group.stand.partners == stand.partners;
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|((key, _), group)| {
            let pid = group.statuses.first().map(|it| it.pid);
            (!key.0, sizes[key], key.1, group.ranks.first().copied(), pid)
        });
        groups.into_iter().map(|group| group.1).collect()
    }
}

impl Group<'_> {
    /// Who, in which function, where, and the rest.
    pub fn cells(&self) -> [String; 4] {
        let who = match (&self.ranks[..], &self.statuses[..]) {
            ([], [only]) => format!("{} (pid {})", only.program, only.pid),
            ([], all) => format!("{} processes", all.len()),
            (ranks, _) => ranks::listed(ranks),
        };
        let mut stand = self.stand.clone();
        if let Some(first) = self.ranks.first().filter(|_| !self.have_same_partners) {
            stand.partners = (
                format!("rank {first} {}, the others otherwise", stand.partners.0),
                String::new(),
            );
        }
        match stand.kind {
            Kind::Unheard => [who, String::new(), String::new(), stand.what],
            _ => [
                who,
                stand.what.clone(),
                stand.place.clone(),
                remark(&stand, self.lasted),
            ],
        }
    }
}

/// Such as `from rank 1, for 64 s (tag 7, MPI_COMM_WORLD)`.
pub fn remark(stand: &Stand, lasted: [Duration; 2]) -> String {
    let time = match lasted.map(span) {
        _ if lasted[1] < NOTICEABLE => String::new(),
        [least, most] if least == most => format!("for {most}"),
        [least, most] => format!("for {least} to {most}"),
    };
    let (first, note) = match stand.kind {
        Kind::Asleep => ("asleep", ""),
        Kind::Running | Kind::Unheard => ("running", ""),
        Kind::Polling => ("polling, with no other MPI call", ""),
        Kind::InMpi => (&*stand.partners.0, &*stand.partners.1),
    };
    let text = Vec::from_iter([first, &time].into_iter().filter(|it| !it.is_empty())).join(", ");
    match note {
        "" => text,
        _ => format!("{text} ({note})").trim_start().into(),
    }
}
