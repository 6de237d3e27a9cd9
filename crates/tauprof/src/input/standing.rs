//! What a folder's books add to the files of a run: how it ended, which other processes it had, and
//! whether it is the latest.

use std::collections::BTreeSet;
use std::path::Path;

use tau_format::read::{Kind, Run};
use tau_format::runs::{Book, Ending, Member, Outcome, layout};

use super::location::Location;
use crate::history;
use crate::live::{self, Job};

#[derive(Default)]
pub struct Standing {
    pub notices: Vec<String>,
    pub is_unfinished: bool,
    pub ending: Option<Ending>,
    /// Whether all of a run is read, and not only some files of it.
    pub is_whole: bool,
}

impl Standing {
    /// A run of nothing but samples has no main program, so all its processes are added to `profiles`.
    pub fn of(location: &Location, profiles: Option<&mut Run>) -> Self {
        let Some(folder) = &location.folder else {
            let has_all = |run: &mut Run| matches!(run.kind(), Kind::Merged | Kind::Packed);
            return Self {
                is_whole: profiles.is_some_and(has_all),
                ..Self::default()
            };
        };
        let own = location.run.and_then(|run| Book::of(folder, run));
        let members = own.as_ref().map(Book::members);
        let outcome = (members.as_ref()).map(|all| Book::outcome(all, history::machine()));
        let mut notices = Vec::from_iter(outcome.as_ref().and_then(|outcome| match outcome {
            Outcome::Ended(Ending::Signal(_)) => None,
            Outcome::Ended(ending) if !ending.is_failure() => None,
            Outcome::Ended(_) => Some(notice_of_failure(outcome)),
            _ => Some(format!("Partial: the run {}.", history::verdict(outcome))),
        }));
        let members = members.unwrap_or_default();
        if let Some(book) = own
            .as_ref()
            .filter(|_| outcome != Some(Outcome::Ended(Ending::Status(0))))
        {
            let statuses = live::statuses_of(folder, book.run);
            let job = (!statuses.is_empty()).then(|| Job::new(book, &members, statuses));
            notices.extend(job.iter().flat_map(live::text::notices));
        }
        let mut others = other_processes(&members, &location.path);
        if let Some(profiles) =
            profiles.filter(|_| members.iter().all(|member| member.1.measures.is_none()))
        {
            let added = BTreeSet::from_iter(profiles.add_processes(&location.path, &others));
            others.retain(|prefix| !added.contains(prefix));
            notices.extend(added.first().map(|first| {
                let (count, example) = (added.len(), location.path.join(first));
format!("The run's other processes ({count}) are added in; to read one alone, name it, as {}",
                    example.display()
                )
            }));
        }
        notices.extend(notice_of_others(&others, &location.path));
        let rescued_to = own
            .as_ref()
            .and_then(|book| book.record.rescued_to.as_ref());
        notices.extend(rescued_to.map(|to| format!("Some of the run's files are in {to}.")));
        let started = own.and_then(|book| book.record.started);
        let is_later =
            |book: &Book| book.record.started > started && Some(book.run) != location.run;
        if !location.is_named && Book::all(folder).first().is_some_and(is_later) {
            let latest = history::of(folder).into_iter().next();
            notices.extend(latest.filter(|entry| entry.run != location.run).map(|entry| {
                let (name, command) = (entry.name(folder, true), &entry.command);
                match entry.files.is_empty() {
                    true => format!(
                        "This is not the latest run. That one ({command}) has left no profile: it {}.",
                        entry.verdict()
                    ),
                    false => format!("This is not the latest run. To read that one ({command}), name {name}"),
                }
            }));
        }
        Self {
            notices,
            ending: match &outcome {
                Some(Outcome::Ended(ending)) => Some(ending.clone()),
                _ => None,
            },
            is_unfinished: outcome.is_some_and(|outcome| !matches!(outcome, Outcome::Ended(_))),
            is_whole: true,
        }
    }

    /// Takes its word on the ending out of `notices`, where a crash tells more.
    pub fn withdraw_ending(&self, notices: &mut Vec<String>) {
        let said = (self.ending.clone()).map(|it| notice_of_failure(&Outcome::Ended(it)));
        notices.retain(|notice| Some(notice) != said.as_ref());
    }
}

fn notice_of_failure(outcome: &Outcome) -> String {
    format!("The run {}.", history::verdict(outcome))
}

/// Those that could not have the usual names. A script's own time is of no interest.
fn other_processes<'a>(members: &'a [(String, Member)], place: &Path) -> Vec<&'a str> {
    let has_checkpoint = |seat: &str| place.join(format!("{seat}.0")).exists();
    let prefixes = (members
        .iter()
        .filter(|member| member.1.ending().is_some() || has_checkpoint(&member.0)))
    .filter_map(|(seat, member)| {
        let (prefix, _) = seat.split_once('.')?;
        let is_busy = member.sampled_millis.is_some() && prefix.starts_with(layout::LAUNCHER);
        let is_program =
            prefix.starts_with(layout::CHILD) || prefix.starts_with(layout::BEFORE_EXEC);
        (is_busy || is_program).then_some(prefix)
    });
    BTreeSet::from_iter(prefixes).into_iter().collect()
}

fn notice_of_others(prefixes: &[&str], place: &Path) -> Option<String> {
    let example = place.join(prefixes.first()?);
    Some(match prefixes.len() {
        1 => format!(
            "Another process of this run has a profile; to read it, name {}",
            example.display()
        ),
        count => format!(
            "{count} other processes of this run have profiles; to read one, name it, as {}",
            example.display()
        ),
    })
}
