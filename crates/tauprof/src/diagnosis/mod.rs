//! What holds a run back, and who is to blame. Times are wall-clock microseconds.
//!
//! A figure is either measured or called an estimate, and an estimate is withheld where its premise
//! fails. Each module below looks for one family of findings.

mod calls;
mod communication;
mod cores;
mod culprit;
pub mod efficiency;
mod finding;
mod imbalance;
mod io;
mod long_calls;
mod openmp;
mod parts;
pub mod shares;
mod slow;
mod traced;
mod verdict;
mod waiting;
mod words;

use crate::summary::accounts::{Account, Accounts};
use crate::summary::{Summary, Timer};
use crate::trace::waits::Analysis;
pub use calls::estimated_waits;
pub use cores::crowded_ranks;
use efficiency::Efficiencies;
pub use finding::Finding;
use shares::Shares;

const MOST_FINDINGS: usize = 5;

pub struct Diagnosis {
    pub verdict: String,
    /// Of the longest rank, without MPI's start and end.
    pub elapsed: f64,
    /// The means over ranks of MPI's start and of its end.
    pub start_and_end: Option<[f64; 2]>,
    pub shares: Option<Shares>,
    pub efficiencies: Option<Efficiencies>,
    /// The largest gain first.
    pub findings: Vec<Finding>,
    /// What is left out, and why.
    pub withheld: Vec<String>,
}

/// A run, as those who look for findings see it.
struct Case<'a> {
    summary: &'a Summary,
    accounts: &'a Accounts,
    ranks: &'a [Account],
    /// Only one that covers the whole run.
    trace: Option<&'a Analysis>,
    metric: usize,
    elapsed: f64,
    /// Whether threads have waited for cores, so that the time of a call tells little.
    is_crowded: bool,
}

impl<'a> Case<'a> {
    /// Less than this is noise in a run of any length.
    const NOISE: f64 = 25_000.0;

    fn of(summary: &'a Summary, trace: Option<&'a Analysis>) -> Option<Self> {
        let (accounts, metric) = (summary.accounts.as_ref()?, summary.wall_clock()?);
        // A sum keeps what is not a number, where a maximum would pass over it.
        summary.total(metric).is_finite().then_some(())?;
        let ranks = &accounts.ranks[..];
        let elapsed = most(ranks.iter().map(|it| it.lead.elapsed));
        (elapsed > 0.0).then(|| Self {
            summary,
            accounts,
            ranks,
            trace: trace.filter(|it| !it.is_partial && it.efficiency.is_some()),
            metric,
            elapsed,
            is_crowded: !cores::crowded_ranks(accounts).is_empty(),
        })
    }

    /// The least gain that is worth a finding, if it is measured.
    fn least_gain(&self) -> f64 {
        0.05 * self.elapsed + Self::NOISE
    }

    /// The same if it is estimated, or if every program has some of it.
    fn least_rough_gain(&self) -> f64 {
        0.10 * self.elapsed + Self::NOISE
    }

    /// The longest that any thread has waited for a core.
    fn core_wait(&self) -> f64 {
        most(self.ranks.iter().filter_map(|it| it.core_wait))
    }

    /// The least waiting that is worth a finding. What a wait for a core causes does not count.
    fn least_waiting(&self) -> f64 {
        self.least_rough_gain() + self.core_wait()
    }

    fn host(&self, rank: &Account) -> &'a str {
        &self.summary.threads[rank.thread].host
    }

    /// Why one rank's time outside MPI cannot be set against another's.
    fn obstacle_to_comparing(&self) -> Option<&'static str> {
        /// Of the run.
        const MOST_APART: f64 = 0.05;
        let lives = self
            .ranks
            .iter()
            .map(|it| it.lead.start + it.lead.elapsed + it.lead.end);
        let apart = most(lives.clone()) - lives.fold(f64::INFINITY, f64::min);
        let is_throttled = |timer: &Timer| {
            timer.name.starts_with("MPI_") && !timer.values[self.metric].throttlings.is_empty()
        };
        if !self.accounts.has_all_ranks {
            Some("some are missing")
        } else if self.summary.is_partial && apart > MOST_APART * self.elapsed {
            Some("their profiles end at different times")
        } else if self.ranks.iter().any(|it| it.others.overlap_mpi) {
            Some("some threads go on while another of their rank is in MPI")
        } else if self.summary.timers.iter().any(is_throttled) {
            Some("calls of MPI were throttled")
        } else {
            None
        }
    }
}

impl Diagnosis {
    /// `None` if the profiles do not say where each rank's wall-clock time went.
    pub fn of(summary: &Summary, trace: Option<&Analysis>) -> Option<Self> {
        let case = Case::of(summary, trace)?;
        let (mut findings, mut withheld) = (Vec::new(), Vec::new());
        let obstacle = case
            .obstacle_to_comparing()
            .filter(|_| case.accounts.has_mpi);
        if let Some(obstacle) = obstacle {
            withheld.push(format!("The ranks are not compared: {obstacle}."));
        } else if case.accounts.has_mpi && case.ranks.len() > 1 {
            let calls = calls::all(&case);
            let slow = slow::Slow::of(&case);
            let parts = parts::Parts::of(&case, &calls, slow.as_ref());
            findings = waiting::findings(&case, &parts);
            let explained = findings.iter().map(|it| it.gain).sum();
            findings.extend(communication::findings(&case, &parts, explained));
            findings.extend(slow.map(|slow| imbalance::finding(&case, &slow, &calls)));
            withheld.extend(calls::caveat(&case));
        }
        findings.extend(cores::finding(&case));
        findings.extend(openmp::findings(&case));
        findings.extend(io::finding(&case));
        findings.extend(long_calls::findings(&case));
        findings.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        findings.truncate(MOST_FINDINGS);
        let shares = Shares::of(&case);
        let efficiencies = Efficiencies::of(&case).filter(|_| obstacle.is_none());
        let parallel = efficiencies.as_ref().map(|it| it.overall.parallel());
        let mean_of = |part: fn(&Account) -> f64| mean(case.ranks.iter().map(part));
        Some(Self {
            verdict: verdict::of(
                &case,
                &findings,
                shares.is_some(),
                parallel,
                !withheld.is_empty(),
            ),
            elapsed: case.elapsed,
            start_and_end: Some([mean_of(|it| it.lead.start), mean_of(|it| it.lead.end)])
                .filter(|times| times != &[0.0; 2]),
            shares,
            efficiencies,
            findings,
            withheld,
        })
    }

    /// The lines between the verdict and the findings, each with its label.
    pub fn figures(&self) -> Vec<(&'static str, String)> {
        let apart = self.start_and_end.map(|times| {
            let calls = ["MPI_Init", "MPI_Finalize"]
                .into_iter()
                .zip(times)
                .filter(|it| it.1 > 0.0);
            let calls =
                Vec::from_iter(calls.map(|(call, time)| format!("{call} {}", words::time(time))));
            format!("; apart from these, {}", calls.join(" and "))
        });
        let shares = (self.shares.iter()).map(|shares| {
            (
                "Time",
                shares.sentence() + apart.as_deref().unwrap_or_default(),
            )
        });
        let efficiencies = self.efficiencies.iter().flat_map(Efficiencies::sentences);
        shares.chain(efficiencies).collect()
    }
}

/// Zero for none.
fn most(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, f64::max)
}

/// Zero for none.
fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    crate::summary::share(sum, count)
}

fn largest_by<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Option<T> {
    // The first of equals, so that ties go to the lowest rank.
    (items.into_iter()).reduce(|best, it| if key(&it) > key(&best) { it } else { best })
}
