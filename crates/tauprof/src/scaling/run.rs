//! What is kept of one run: memory follows the names, and not the runs' ranks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;
use tau_format::names::{ROOT, mpi, waits};
use tau_format::runs::keys;

use crate::diagnosis::crowded_ranks;
use crate::diagnosis::efficiency::{Efficiencies, Factors};
use crate::diff::{Measure, Measured, Routine, Subject};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::report;
use crate::summary::accounts::Accounts;
use crate::summary::{Summary, Thread};
use crate::units::{Unit, counted};

/// A thread that works for less than this part of the run is not counted.
const BUSY_FROM: f64 = 0.1;

/// Times are microseconds.
pub struct Run {
    pub path: PathBuf,
    /// As `report` describes it in JSON.
    pub description: Value,
    pub program: String,
    pub command: Option<String>,
    pub notices: Vec<String>,
    pub ranks: u64,
    /// Those of the ranks' OpenMP teams. A rank without a team has one.
    pub threads: u64,
    pub busy_threads: u64,
    /// Of the longest thread, without MPI's start and end.
    pub time: f64,
    /// Those two, as a mean over ranks.
    pub start_and_end: f64,
    /// With the useful time of all threads together.
    pub factors: Option<(Factors, f64)>,
    /// Such as `4 ranks share 2 cores`.
    pub crowding: Option<String>,
    pub timers: Vec<Spent>,
    /// `None` if it is not sampled.
    pub functions: Option<Vec<Spent>>,
    pub sites: Vec<Spent>,
    /// It has no ending on record, and has started MPI but not finalized it.
    pub may_have_stopped: bool,
}

/// On the thread that has most of it; for a call site, on the rank.
pub struct Spent {
    pub name: String,
    pub time: f64,
    /// What sampling leaves uncertain.
    pub variance: f64,
    pub is_wait: bool,
    /// Whether throttling has left some of the time with another timer.
    pub is_partial: bool,
}

impl Spent {
    fn of(routine: &Routine) -> Self {
        Self {
            name: routine.name.clone(),
            time: routine.reading.value,
            variance: routine.reading.variance,
            is_wait: routine.subject == Subject::Wait,
            is_partial: routine.reading.is_partial,
        }
    }
}

impl Run {
    pub fn read(input: &Input, measure: Measure) -> Result<Self> {
        let measured = Measured::read(input, None, measure)?;
        let (summary, time) = (&measured.summary, measured.whole.value);
        if let Some(failure) = &measured.failure {
            return Err(refusal(&summary.path, failure));
        }
        let (metric, accounts) = (summary.wall_clock().zip(summary.accounts.as_ref()))
            .filter(|found| summary.metrics[found.0] == measured.metric)
            .ok_or_else(|| Error::at(&summary.path, "scaling needs the metric TIME"))?;
        if !(time > 0.0 && summary.total(metric).is_finite()) {
            return Err(refusal(&summary.path, "has no usable time"));
        }
        let ranks = &accounts.ranks;
        let is_busy = |thread: &&Thread| {
            let work = thread.totals[metric] - thread.role.sleep_in(metric);
            !thread.role.is_idle && !thread.role.is_folded && work >= BUSY_FROM * time
        };
        let has = |start| (measured.timers.iter()).any(|timer| timer.name.starts_with(start));
        // With samples, the root's own time is told apart by function.
        let is_shown = |timer: &&Routine| {
            timer.subject != Subject::StartUp
                && (timer.name != ROOT
                    || measured.functions.is_none() && measure == Measure::Exclusive)
        };
        let crashes = summary.crashes.iter().map(|crash| crash.heading());
        Ok(Self {
            path: summary.path.clone(),
            description: report::data::run(summary),
            program: summary
                .attribute("Executable")
                .map(|_| summary.title())
                .unwrap_or_default(),
            command: summary.attribute(keys::COMMAND).map(String::from),
            notices: crashes.chain(summary.notices.iter().cloned()).collect(),
            ranks: ranks.len() as u64,
            threads: ranks.iter().map(|rank| rank.threads() as u64).sum(),
            busy_threads: summary.threads.iter().filter(is_busy).count() as u64,
            time,
            start_and_end: (ranks.iter().map(|it| it.lead.start + it.lead.end)).sum::<f64>()
                / ranks.len() as f64,
            factors: factors(summary, accounts),
            crowding: crowding(accounts),
            timers: (measured.timers.iter().filter(is_shown).map(Spent::of)).collect(),
            functions: (measured.functions.as_ref()).map(|all| all.iter().map(Spent::of).collect()),
            sites: sites(summary, metric),
            may_have_stopped: !measured.has_ending && has("MPI_Init") && !has("MPI_Finalize"),
        })
    }
}

/// A run that stops early is fast, and would pass for one that scales. `what` follows "the run".
pub fn refusal(path: &std::path::Path, what: &str) -> Error {
    Error::at(
        path,
        format!("the run {what}, so it says nothing of scaling"),
    )
}

fn crowding(accounts: &Accounts) -> Option<String> {
    if let Some(crowd) = accounts.crowds.first() {
        let is_of_ranks = crowd.threads as usize == crowd.ranks.len();
        let noun = if is_of_ranks { "rank" } else { "thread" };
        let busy = counted(crowd.threads.into(), noun);
        return Some(format!(
            "{busy} shared {}",
            counted(crowd.cores.into(), "core")
        ));
    }
    let crowded = crowded_ranks(accounts);
    let longest = (crowded.iter().filter_map(|it| it.core_wait)).reduce(f64::max)?;
    Some(format!(
        "{} waited up to {} for a core",
        counted(crowded.len() as u64, "rank"),
        Unit::Microseconds.show(longest)
    ))
}

/// `None` unless they cover every thread that works.
fn factors(summary: &Summary, accounts: &Accounts) -> Option<(Factors, f64)> {
    let ranks = &accounts.ranks[..];
    let has_teams = ranks.iter().any(|rank| rank.threads() > 1.0);
    match ranks {
        _ if (ranks.iter()).any(|it| it.others.busy > BUSY_FROM * it.lead.elapsed) => None,
        [alone] if !has_teams => {
            let factors = Factors {
                load_balance: 1.0,
                communication: alone.lead.useful() / alone.lead.elapsed,
            };
            Some((factors, alone.lead.useful()))
        }
        _ => (Efficiencies::of_run(summary).filter(|all| all.openmp.is_some() == has_teams))
            .map(|all| (all.overall, all.useful)),
    }
}

/// The runs are of one program, so a site is known by its line. A small run may lack some.
fn sites(summary: &Summary, metric: usize) -> Vec<Spent> {
    let mut all = BTreeMap::new();
    for site in (summary.sites.iter()).filter(|site| !mpi::is_start_or_end(&site.call)) {
        let name = format!("{} in {}", site.call, site.place());
        let spent = all.entry(name).or_insert_with_key(|name| Spent {
            name: name.clone(),
            time: 0.0,
            variance: 0.0,
            is_wait: waits::is_wait(&site.call),
            is_partial: false,
        });
        spent.time += site.over_ranks[metric].map_or(0.0, |it| it.max);
    }
    all.into_values().collect()
}
