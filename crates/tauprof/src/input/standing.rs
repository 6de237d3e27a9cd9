//! What a folder's books add to the files of a run: how it ended, and whether it is the latest.

use tau_format::runs::{Book, Ending, Outcome};

use super::location::Location;
use crate::history;

#[derive(Default)]
pub struct Standing {
    pub notices: Vec<String>,
    pub is_unfinished: bool,
    /// Whether all of a folder is read, and not only some files of it.
    pub is_folder: bool,
}

impl Standing {
    pub fn of(location: &Location) -> Self {
        let Some(folder) = &location.folder else {
            return Self::default();
        };
        let own = location.run.and_then(|run| Book::of(folder, run));
        let outcome = (own.as_ref()).map(|book| Book::outcome(&book.members(), history::machine()));
        let mut notices = Vec::from_iter(outcome.as_ref().and_then(|outcome| match outcome {
            Outcome::Ended(Ending::Signal(_)) => None,
            Outcome::Ended(ending) if !ending.is_failure() => None,
            Outcome::Ended(_) => Some(format!("The run {}.", history::verdict(outcome))),
            _ => Some(format!("Partial: the run {}.", history::verdict(outcome))),
        }));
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
            is_unfinished: outcome.is_some_and(|outcome| !matches!(outcome, Outcome::Ended(_))),
            is_folder: true,
        }
    }
}
