//! The one sentence that a diagnosis opens with.

use tau_format::names::openmp::WORKERS_LIFE;
use tau_format::names::samples::{base_name, is_openmp_module};

use super::words::{self, Place};
use super::{Case, Finding, largest_by};
use crate::summary::share;

pub(super) fn of(
    case: &Case,
    findings: &[Finding],
    has_shares: bool,
    efficiency: Option<f64>,
    is_incomplete: bool,
) -> String {
    const ENOUGH: f64 = 0.8;
    if let Some(first) = findings.first() {
        return format!(
            "The run is held back by {}: up to {} of its {} can be gained.",
            first.kind.names().1,
            words::percent(share(first.gain, case.elapsed)),
            words::time(case.elapsed)
        );
    }
    let opening = match efficiency {
        _ if case.elapsed < 4.0 * Case::NOISE => "The run is too short to judge",
        _ if !has_shares => "Only timers were measured, and they show no bottleneck",
        Some(it) if it < ENOUGH => "The efficiency is low, but no one cause stands out",
        _ if is_incomplete => "No bottleneck is found in what can be judged",
        _ => "No bottleneck is found",
    };
    match hottest(case) {
        Some((place, part)) => format!(
            "{opening}. The hottest place is {}, with {} of the time.",
            place.text,
            words::percent(part)
        ),
        None => format!("{opening}."),
    }
}

/// By samples, unless the functions have timers. With its share of all threads' time.
fn hottest(case: &Case) -> Option<(Place, f64)> {
    let (summary, metric) = (case.summary, case.metric);
    let apart = case
        .ranks
        .iter()
        .map(|it| it.lead.start + it.lead.end)
        .sum::<f64>();
    let sampled = summary
        .samples_in(metric)
        .filter(|_| !summary.has_timed_functions());
    if let Some(samples) = sampled {
        let work = (samples.functions.iter().enumerate()).filter(|(_, function)| {
            function.is_listed()
                && !function.is_wait()
                && !is_openmp_module(base_name(&function.file))
        });
        let (place, function) = largest_by(work, |it| it.1.own.time())?;
        let line = function.lines.first().map_or(0, |line| line.number);
        let part = share(function.own.time(), samples.whole - apart).min(1.0);
        return Some((Place::of_function(summary, place, line)?, part));
    }
    let time = |place: &usize| summary.timers[*place].values[metric].exclusive.total;
    let is_work = |place: &usize| {
        let timer = &summary.timers[*place];
        timer.kind.is_flat() && !timer.is_wait() && !timer.name.starts_with(WORKERS_LIFE)
    };
    let place = largest_by((0..summary.timers.len()).filter(is_work), time)?;
    Some((
        Place::of_timer(summary, place),
        share(time(&place), summary.total(metric) - apart).min(1.0),
    ))
}
