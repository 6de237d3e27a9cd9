//! A report for programs. Times are in microseconds, and shares are fractions.

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};
use tau_format::TimerKind;
use tau_format::names::PATH_SEPARATOR;
use tau_format::throttling::Throttling;

use super::source::Listing;
use super::{Report, Sort, View};
use crate::records::{Records, values};
use crate::summary::parts::Owner;
use crate::summary::samples::{Amount, Function, Samples};
use crate::summary::tree::{MOST_FRAMES, Tree};
use crate::summary::{Cause, Spread, Summary, Timer, share};

const QUANTILES: [f64; 3] = [0.5, 0.9, 0.99];

/// Every view, as one object. Only one view's rows are held at a time.
pub struct Everything<'a>(pub &'a [Report<'a>]);

impl Serialize for Everything<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const VIEWS: [(&str, View); 10] = [
            ("timers", View::Timers),
            ("tree", View::Tree),
            ("phases", View::Phases),
            ("threads", View::Threads),
            ("events", View::Events),
            ("openmp", View::Openmp),
            ("io", View::Io),
            ("memory", View::Memory),
            ("metadata", View::Metadata),
            ("sites", View::Sites),
        ];
        let (reports, summary) = (self.0, self.0[0].summary);
        let mut all = serializer.serialize_map(None)?;
        for (key, value) in run(summary).as_object().into_iter().flatten() {
            all.serialize_entry(key, value)?;
        }
        all.serialize_entry(
            "diagnosis",
            &reports[0].diagnosis.map(super::diagnosis::whole),
        )?;
        for (key, view) in VIEWS {
            all.serialize_entry(key, &of_view(view, reports))?;
        }
        all.serialize_entry("site_sizes", &super::sites::sizes(&reports[0]))?;
        if let Some(analysis) = reports[0].analysis {
            all.serialize_entry("trace", &super::waits::figures(analysis))?;
            all.serialize_entry("waits", &of_view(View::Waits, reports))?;
        }
        if let Some(samples) = reports.iter().find_map(Report::samples) {
            let each = |rows: fn(&Report) -> Vec<Vec<Value>>| reports.iter().flat_map(rows);
            all.serialize_entry("functions", &of_view(View::Functions, reports))?;
            all.serialize_entry("lines", &Records::new(LINE_FIELDS, each(lines)))?;
            all.serialize_entry("parts", &Records::new(PART_FIELDS, each(parts)))?;
            all.serialize_entry("sampling", &sampling(summary, samples))?;
        }
        all.end()
    }
}

fn sampling(summary: &Summary, samples: &Samples) -> Value {
    json!({
        "metric": summary.metrics[samples.metric],
        "whole": samples.whole,
        "samples": samples.sampled.running.count,
        "running": samples.sampled.running.time,
        "blocked": samples.sampled.blocked.time,
        "uncovered": samples.uncovered(),
        "incomplete_stacks": samples.broken(),
        "idle_threads": samples.idle_threads,
        "idle": samples.idle_time,
    })
}

/// What is known of the run as a whole.
pub fn run(summary: &Summary) -> Value {
    let crashes = summary.crashes.iter().map(|crash| {
        let threads: Vec<String> = crash.threads.iter().map(ToString::to_string).collect();
        let (signal, error, place) = match &crash.cause {
            Cause::Signal(signal) => (Some(signal), None, None),
            Cause::MpiError(error, place) => (None, Some(error), place.as_ref()),
        };
        json!({
            "signal": signal,
            "mpi_error": error,
            "place": place,
            "threads": threads,
            "backtrace": crash.backtrace,
        })
    });
    json!({
        "path": summary.path.to_string_lossy(),
        "metrics": summary.metrics,
        "rank_count": summary.summed.is_none().then(|| summary.rank_count()),
        "thread_count": summary.thread_count(),
        "partial": summary.is_partial,
        "notices": summary.notices,
        "crashes": crashes.collect::<Value>(),
    })
}

pub fn of_view(view: View, reports: &[Report]) -> Records {
    let each = |rows: fn(&Report) -> Vec<Vec<Value>>| reports.iter().flat_map(rows);
    match view {
        View::Summary | View::Timers | View::Imbalance => Records::new(TIMER_FIELDS, each(timers)),
        View::Diagnosis => super::diagnosis::findings(reports[0].diagnosis),
        View::Sites => Records::new(super::sites::FIELDS, each(super::sites::rows)),
        View::Waits => super::waits::records(&reports[0]),
        View::Functions => Records::new(FUNCTION_FIELDS, each(functions)),
        View::Tree if reports[0].summary.samples.is_some() => Records::new(
            "path name metric depth calls exclusive inclusive samples",
            each(nodes),
        ),
        View::Tree => Records::new(
            "path name metric depth calls exclusive inclusive",
            each(nodes),
        ),
        View::Phases => Records::new(
            "phase name metric calls exclusive phase_inclusive",
            each(phases),
        ),
        View::Threads => Records::new("rank context thread host metric total", each(threads)),
        View::Events => Records::new(
            "name count total mean deviation min max p50 p90 p99",
            events(&reports[0]),
        ),
        View::Openmp => super::openmp::records(&reports[0]),
        View::Io => super::io::records(&reports[0]),
        View::Memory => super::heap::records(&reports[0]),
        View::Metadata => {
            let pairs = reports[0].metadata();
            let rows = (reports[0].top(&pairs).iter())
                .map(|pair| values![&*pair.name, &*pair.value, pair.varies]);
            Records::new("name value varies", rows)
        }
    }
}

const FUNCTION_FIELDS: &str = "name file share share_margin own total blocked samples
    rank_min rank_mean rank_max max_rank";
const LINE_FIELDS: &str = "name file share share_margin own total blocked samples line";
const SOURCE_FIELDS: &str = "name file share share_margin own total blocked samples line text";

/// The fields that functions and lines start with.
fn sampled(samples: &Samples, function: &Function, own: &Amount, total: &Amount) -> Vec<Value> {
    values![
        &*function.name,
        &*function.file,
        samples.share(own.time()),
        samples.margin(own),
        own.time(),
        total.time(),
        own.blocked.time,
        own.both().count
    ]
}

fn functions(report: &Report) -> Vec<Vec<Value>> {
    let functions = report.functions(Sort::Exclusive);
    let rows = report.top(&functions).iter().filter_map(|function| {
        let mut row = sampled(report.samples()?, function, &function.own, &function.total);
        let spread = function.over_ranks;
        row.extend(values![
            spread.map(|it| it.min),
            spread.map(|it| it.mean),
            spread.map(|it| it.max),
            spread.and_then(|it| it.max_rank)
        ]);
        Some(row)
    });
    rows.collect()
}

fn lines(report: &Report) -> Vec<Vec<Value>> {
    let functions = report.functions(Sort::Exclusive);
    let rows = report.top(&functions).iter().flat_map(|function| {
        function.lines.iter().filter_map(|line| {
            let mut row = sampled(report.samples()?, function, &line.own, &line.total);
            row.push(line.number.into());
            Some(row)
        })
    });
    rows.collect()
}

pub fn source(listing: &Listing) -> Records {
    let rows = listing.rows.iter().map(|line| {
        let (own, total) = (line.times.map(|times| (times.own, times.total))).unwrap_or_default();
        let mut row = sampled(listing.samples, listing.function, &own, &total);
        row.extend(values![line.number, line.text.as_deref()]);
        row
    });
    Records::new(SOURCE_FIELDS, rows)
}

const PART_FIELDS: &str = "timer kind name file share share_margin exclusive blocked samples";

fn parts(report: &Report) -> Vec<Vec<Value>> {
    let (parts, timers) = (
        report.parts(),
        report.timers(TimerKind::is_flat, Sort::Exclusive),
    );
    let rows = report.top(&timers).iter().flat_map(|timer| {
        let parts = parts.get(&*timer.name).into_iter().flatten();
        parts.map(|part| {
            let kind = match part.owner {
                Owner::Function(_) => "function",
                Owner::Timer => "own",
                Owner::Unsampled => "unsampled",
            };
            values![
                &*timer.name,
                kind,
                part.name(),
                part.function().map(|function| &*function.file),
                share(part.time, report.total),
                report.samples().map(|all| all.margin(&part.samples)),
                part.time,
                part.blocked(),
                part.samples.both().count
            ]
        })
    });
    rows.collect()
}

const TIMER_FIELDS: &str = "name kind groups metric share calls child_calls threads
    exclusive exclusive_min exclusive_mean exclusive_max exclusive_min_thread exclusive_max_thread
    inclusive inclusive_min inclusive_mean inclusive_max inclusive_min_thread inclusive_max_thread
    call_min call_p50 call_p90 call_p99 call_max sampled throttled mostly_probe untimed estimated
    ranks imbalance wait";

/// The shortest call, the percentiles and the longest.
pub(super) fn durations(report: &Report, timer: &Timer) -> Vec<Value> {
    ([0.0].into_iter().chain(QUANTILES).chain([1.0]))
        .map(|fraction| report.duration(timer, fraction).into())
        .collect()
}

fn timers(report: &Report) -> Vec<Vec<Value>> {
    let metric = &*report.summary.metrics[report.metric];
    let is_summed = report.summary.summed.is_some();
    let row = |timer: &&Timer| {
        let is_spread_known = !is_summed || timer.threads > 0;
        let spread = |s: &Spread| {
            let [min, mean, max] = [s.min, s.mean(), s.max].map(|it| is_spread_known.then_some(it));
            let [min_thread, max_thread] =
                [s.min_thread, s.max_thread].map(|id| (!is_summed).then(|| id.to_string()));
            values![s.total, min, mean, max, min_thread, max_thread]
        };
        let values = &timer.values[report.metric];
        let share = share(values.exclusive.total, report.total);
        [
            values![
                &*timer.name,
                timer.kind.label(&timer.name),
                &*timer.groups,
                metric,
                share,
                timer.calls,
                timer.child_calls,
                is_spread_known.then_some(timer.threads)
            ],
            spread(&values.exclusive),
            spread(&values.inclusive),
            durations(report, timer),
            values![
                values.has(Throttling::Sampled) || values.has(Throttling::Estimated),
                values.has(Throttling::CutOff),
                timer.is_mostly_probe,
                values.has(Throttling::InCallers),
                values.has(Throttling::Estimated),
                (!is_summed).then_some(timer.ranks),
                report.imbalance(timer).map(|it| it.excess()),
                timer.is_wait()
            ],
        ]
        .concat()
    };
    let default = if report.query.view == View::Imbalance {
        Sort::Imbalance
    } else {
        Sort::Exclusive
    };
    // Paths count the same time again, so they follow the flat rows.
    let is_parameter = |kind| kind == TimerKind::Parameter;
    let mut timers = [TimerKind::is_flat, is_parameter, TimerKind::is_path]
        .map(|is_of_kind| report.timers(is_of_kind, default));
    // The cause comes before the waiting that it causes.
    if report.query.view == View::Imbalance {
        timers[0].sort_by_key(|timer| timer.is_wait());
    }
    let timers = timers.concat();
    report.top(&timers).iter().map(row).collect()
}

fn nodes(report: &Report) -> Vec<Vec<Value>> {
    let (tree, mut path) = (Tree::of(report.summary, report.metric), Vec::new());
    let metric = &*report.summary.metrics[report.metric];
    let rows = report.nodes(&tree).into_iter().map(|node| {
        path.truncate(node.depth);
        path.push(&*node.name);
        let mut row = values![
            match &path[..] {
                [.., caller, own] if node.depth > MOST_FRAMES =>
                    ["…", caller, own].join(PATH_SEPARATOR),
                whole => whole.join(PATH_SEPARATOR),
            },
            &*node.name,
            metric,
            node.depth,
            node.samples.is_none().then_some(node.calls),
            node.exclusive,
            node.inclusive
        ];
        row.extend(report.summary.samples.as_ref().map(|_| node.samples.into()));
        row
    });
    rows.collect()
}

fn phases(report: &Report) -> Vec<Vec<Value>> {
    let (metric, mut rows) = (&*report.summary.metrics[report.metric], Vec::new());
    for phase in report.phases() {
        let (name, inclusive) = (
            &*phase.timer.name,
            phase.timer.values[report.metric].inclusive.total,
        );
        rows.extend((report.top(&phase.parts).iter()).map(|part| {
            values![
                name,
                part.name,
                metric,
                part.calls,
                part.exclusive,
                inclusive
            ]
        }));
    }
    rows
}

fn threads(report: &Report) -> Vec<Vec<Value>> {
    let (metric, threads) = (&*report.summary.metrics[report.metric], report.threads());
    (report.top(&threads).iter())
        .map(|thread| {
            values![
                thread.id.node,
                thread.id.context,
                thread.id.thread,
                &*thread.host,
                metric,
                thread.totals[report.metric]
            ]
        })
        .collect()
}

fn events(report: &Report) -> Vec<Vec<Value>> {
    let events = report.events();
    let rows = report.top(&events).iter().map(|event| {
        let mut row = values![
            &*event.name,
            event.count,
            event.total,
            event.mean(),
            event.deviation(),
            event.min,
            event.max
        ];
        row.extend(QUANTILES.map(|fraction| event.quantile(fraction).into()));
        row
    });
    rows.collect()
}
