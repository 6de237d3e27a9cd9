//! Whether a run's profile is whole: crashes, checkpoints, dropped probes and missing ranks.

use std::collections::BTreeMap;

use tau_format::names::mpi::{ERROR_KEY, ERROR_PLACE_KEY};
use tau_format::read::Visit;
use tau_format::runs::{keys, signal_of};
use tau_format::{Profile, ThreadId};
use tau_metrics::LEAST_PERCENT_COUNTED;

use super::{Thread, rank_count, thread_label};
use crate::units::counted;

#[derive(PartialEq)]
pub enum Cause {
    Signal(String),
    /// MPI's text, and the call with its place.
    MpiError(String, Option<String>),
}

/// The threads that met one end at one place.
pub struct Crash {
    pub cause: Cause,
    /// Innermost first. Empty if the threads were only stopped by it.
    pub backtrace: Vec<String>,
    pub threads: Vec<ThreadId>,
}

impl Crash {
    pub fn heading(&self) -> String {
        match &self.cause {
            Cause::Signal(signal) => {
                format!(
                    "Ended by a signal ({signal}) on {}",
                    thread_list(&self.threads)
                )
            }
            Cause::MpiError(error, place) => {
                let mut ranks = Vec::from_iter(self.threads.iter().map(|id| id.node.to_string()));
                ranks.dedup();
                let place = place
                    .as_ref()
                    .map_or(String::new(), |it| format!(", in {it}"));
                format!(
                    "Ended by an MPI error on {}: {error}{place}",
                    named_list("rank", &ranks)
                )
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Health {
    crashes: Vec<Crash>,
    unfinished: Vec<ThreadId>,
    terminated: Vec<ThreadId>,
    dropped_probes: u64,
    /// How many the run had, if it says.
    ranks: Option<i64>,
    /// For each counter that missed time, the least percentage that it counted on any thread.
    time_counted: BTreeMap<String, f64>,
}

impl Health {
    pub fn add(&mut self, visit: Visit) {
        let profile = visit.profile;
        let dropped = profile
            .metadata_value("TAU Dropped Probes")
            .and_then(|count| count.parse().ok());
        self.dropped_probes = self.dropped_probes.saturating_add(dropped.unwrap_or(0));
        self.ranks = (self.ranks).or_else(|| profile.metadata_value(keys::RANKS)?.parse().ok());
        for metric in &profile.metrics {
            let percent = (profile.metadata_value(&format!("TAU Time Counted: {metric}")))
                .and_then(|text| text.strip_suffix('%')?.parse::<f64>().ok());
            if let Some(percent) = percent.filter(|&percent| percent < LEAST_PERCENT_COUNTED) {
                let least = self.time_counted.entry(metric.clone()).or_insert(percent);
                *least = least.min(percent);
            }
        }
        // MPI may go on to raise a signal, which tells less.
        if let Some(error) = profile.metadata_value(ERROR_KEY) {
            let place = profile.metadata_value(ERROR_PLACE_KEY).map(String::from);
            return self.add_crash(Cause::MpiError(error.into(), place), profile);
        }
        match signal_of(profile) {
            // A pool of processes ends its workers this way.
            Some("Terminated") if profile.id.context != 0 => self.terminated.push(profile.id),
            Some(signal) => self.add_crash(Cause::Signal(signal.into()), profile),
            None if !visit.is_final() => self.unfinished.push(profile.id),
            None => {}
        }
    }

    fn add_crash(&mut self, cause: Cause, profile: &Profile) {
        /// Past this many, as when every rank is killed somewhere else, only causes are told apart.
        const MOST_BACKTRACES: usize = 64;
        let backtrace = if self.crashes.len() < MOST_BACKTRACES {
            last_backtrace(profile)
        } else {
            Vec::new()
        };
        // MPI's text may name the rank, so a large job can have as many causes.
        match (self.crashes.iter_mut().take(4 * MOST_BACKTRACES))
            .find(|crash| crash.cause == cause && crash.backtrace == backtrace)
        {
            Some(crash) => crash.threads.push(profile.id),
            None => self.crashes.push(Crash {
                cause,
                backtrace,
                threads: vec![profile.id],
            }),
        }
    }

    /// A fault comes before the signals that the launcher sent the other ranks.
    pub fn into_crashes(mut self) -> Vec<Crash> {
        self.crashes.sort_by_key(|crash| match &crash.cause {
            Cause::MpiError(..) => (false, false),
            Cause::Signal(signal) => (crash.backtrace.is_empty(), signal == "Terminated"),
        });
        self.crashes
    }

    pub fn has_mpi_error(&self) -> bool {
        (self.crashes.iter()).any(|crash| matches!(crash.cause, Cause::MpiError(..)))
    }

    pub fn is_partial(&self) -> bool {
        !self.crashes.is_empty() || !self.unfinished.is_empty()
    }

    pub fn has_all_ranks(&self, threads: &[Thread]) -> bool {
        let highest = threads.iter().map(|thread| i64::from(thread.id.node)).max();
        let expected = self.ranks.or(highest.map(|highest| highest + 1));
        expected <= Some(rank_count(threads) as i64)
    }

    pub fn notices(&self, threads: &[Thread], is_whole_run: bool) -> Vec<String> {
        let mut notices = Vec::new();
        if !self.unfinished.is_empty() {
            notices.push(format!(
                "Partial: the profile of {} was written before the program ended. It was killed, or is still running.",
                thread_list(&self.unfinished)
            ));
        }
        if !self.terminated.is_empty() {
            let count = counted(self.terminated.len() as u64, "thread");
            notices.push(format!(
                "SIGTERM ended {count} of the run's other processes."
            ));
        }
        if self.dropped_probes > 0 {
            notices.push(format!(
                "Incomplete: {} could not be recorded.",
                counted(self.dropped_probes, "probe")
            ));
        }
        notices.extend(self.time_counted.iter().map(|(metric, percent)| {
            format!("Incomplete: on some thread {metric} counted only {percent:.1}% of the time.")
        }));
        let mut ranks: Vec<i64> = threads.iter().map(|thread| thread.id.node.into()).collect();
        ranks.sort_unstable();
        ranks.dedup();
        // A program that has numbered its ranks in its own way has them all.
        ranks.extend(
            self.ranks
                .filter(|&count| count > ranks.len() as i64 && Some(&count) > ranks.last()),
        );
        if is_whole_run && ranks.len() > 1 {
            let before = std::iter::once(-1).chain(ranks.iter().copied());
            let gaps = before
                .zip(&ranks)
                .filter(|&(before, &rank)| rank > before + 1);
            let gaps: Vec<String> = gaps
                .map(|(before, rank)| match (before + 1, rank - 1) {
                    (first, last) if first == last => first.to_string(),
                    (first, last) => format!("{first}-{last}"),
                })
                .collect();
            if !gaps.is_empty() {
                notices.push(format!(
                    "Partial: there is no profile of rank {}.",
                    short_list(&gaps)
                ));
            }
        }
        notices
    }
}

/// The values of `BACKTRACE(number) frame` for the highest number, in order of frame.
fn last_backtrace(profile: &Profile) -> Vec<String> {
    let frames = profile.metadata.iter().filter_map(|pair| {
        let (trace, frame) = pair.name.strip_prefix("BACKTRACE(")?.split_once(')')?;
        Some((
            trace.trim().parse().ok()?,
            frame.trim().parse().ok()?,
            &*pair.value,
        ))
    });
    let mut frames: Vec<(u64, u64, &str)> = frames.collect();
    frames.sort_unstable();
    let last = frames.last().map(|frame| frame.0);
    (frames.iter().filter(|frame| Some(frame.0) == last))
        .map(|frame| frame.2.into())
        .collect()
}

fn thread_list(threads: &[ThreadId]) -> String {
    let labels: Vec<String> = threads.iter().map(|id| thread_label(*id)).collect();
    named_list("thread", &labels)
}

fn named_list(noun: &str, items: &[String]) -> String {
    let plural = if items.len() == 1 { "" } else { "s" };
    format!("{noun}{plural} {}", short_list(items))
}

fn short_list(items: &[String]) -> String {
    const SHOWN: usize = 6;
    match items.split_at_checked(SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => items.join(", "),
    }
}
