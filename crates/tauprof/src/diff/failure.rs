//! Whether a run has failed. One that stops early is fast, and must not pass for an improvement.

use tau_format::Profile;
use tau_format::runs::{Ending, Outcome, keys};

use super::slowest::Routine;
use super::{Comparison, Subject};
use crate::history;
use crate::input::Input;
use crate::summary::Summary;

/// A run has skipped its work if timers with the first part of the earlier runs' time are missing,
/// and others have gained less than the second part of that.
const SKIPPED: [f64; 2] = [0.5, 0.1];
/// The same for a run whose status is 0, as it is after Fortran's `stop`.
const SKIPPED_IN_SPITE_OF_STATUS: [f64; 2] = [0.9, 0.01];

/// What the profiles say. Unlike a folder's books, that survives a copy.
#[derive(Default)]
pub struct Endings {
    context: Option<i32>,
    worst: Option<Ending>,
    ranks: Option<usize>,
}

impl Endings {
    pub fn add(&mut self, profile: &Profile) {
        self.ranks = (self.ranks).or_else(|| profile.metadata_value(keys::RANKS)?.parse().ok());
        // How a helper that the program started has ended says nothing of the run.
        if *self.context.get_or_insert(profile.id.context) == profile.id.context {
            let ending = profile.metadata_value(keys::ENDING);
            self.worst = (self.worst.take()).max(ending.and_then(|text| text.parse().ok()));
        }
    }

    pub fn are_known(&self, input: &Input) -> bool {
        self.worst.is_some() || input.standing.ending.is_some()
    }

    /// What follows "the run".
    pub fn failure(&self, input: &Input, summary: &Summary, timers: &[Routine]) -> Option<String> {
        let mut endings = input.standing.ending.iter().chain(&self.worst).cloned();
        let aborted =
            (timers.iter().any(|timer| timer.name == "MPI_Abort()")).then_some(Ending::MpiAbort);
        if let Some(ending) = endings.find(Ending::is_failure).or(aborted) {
            return Some(history::verdict(&Outcome::Ended(ending)));
        } else if summary.is_partial {
            return Some("did not finish".into());
        }
        let is_mpi = timers.iter().any(|timer| timer.subject == Subject::StartUp);
        let last_rank = summary.threads.iter().map(|thread| thread.id.node).max();
        let ranks = (self.ranks).or_else(|| Some(usize::try_from(last_rank?).ok()? + 1))?;
        let found = summary.rank_count();
        (is_mpi && input.is_whole_run() && found < ranks)
            .then(|| format!("has profiles of only {found} of its {ranks} ranks"))
    }
}

impl Comparison {
    /// What an after-run has not got to, if by its timers it has stopped early.
    pub fn left_undone(&self, run: usize, has_ending: bool) -> Option<&str> {
        let [most, hardly_any] = if has_ending {
            SKIPPED_IN_SPITE_OF_STATUS
        } else {
            SKIPPED
        };
        let (mut missing, mut lost, mut gained) = (Vec::new(), 0.0, 0.0);
        for timer in &self.timers {
            let before = timer.values()[0];
            match timer.readings[1][run] {
                Some(after) if timer.subject == Subject::StartUp || after.value <= before => {}
                Some(after) => gained += after.value - before,
                None if timer.name == "MPI_Finalize()" && !has_ending && self.starts_mpi(run) => {
                    return Some(&timer.name);
                }
                None if timer.subject == Subject::StartUp => {}
                None => {
                    lost += before;
                    missing.push(timer);
                }
            }
        }
        let largest =
            (missing.into_iter()).max_by(|a, b| a.values()[0].total_cmp(&b.values()[0]))?;
        (lost > most * self.whole.values()[0] && gained < hardly_any * lost)
            .then_some(&largest.name)
    }

    fn starts_mpi(&self, run: usize) -> bool {
        (self.timers.iter())
            .any(|it| it.name.starts_with("MPI_Init") && it.readings[1][run].is_some())
    }
}
