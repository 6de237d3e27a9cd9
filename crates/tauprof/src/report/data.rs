//! A report for programs. Times are in microseconds, and shares are fractions.

use serde_json::{Value, json};
use tau_format::TimerKind;
use tau_format::names::PATH_SEPARATOR;

use super::{Report, Sort, View};
use crate::records::{Records, values};
use crate::summary::tree::Tree;
use crate::summary::{Spread, Summary, Timer, share};

const QUANTILES: [f64; 3] = [0.5, 0.9, 0.99];

pub fn everything(reports: &[Report]) -> Value {
    let summary = reports[0].summary;
    let mut all = run(summary);
    let views = [
        ("timers", View::Timers),
        ("tree", View::Tree),
        ("phases", View::Phases),
        ("threads", View::Threads),
        ("events", View::Events),
        ("metadata", View::Metadata),
    ];
    for (key, view) in views {
        all[key] = of_view(view, reports).into_json();
    }
    all
}

/// What is known of the run as a whole.
pub fn run(summary: &Summary) -> Value {
    let crashes = summary.crashes.iter().map(|crash| {
        let threads: Vec<String> = crash.threads.iter().map(ToString::to_string).collect();
        json!({ "signal": crash.signal, "threads": threads, "backtrace": crash.backtrace })
    });
    json!({
        "path": summary.path.to_string_lossy(),
        "metrics": summary.metrics,
        "rank_count": summary.rank_count(),
        "thread_count": summary.threads.len(),
        "partial": summary.is_partial,
        "notices": summary.notices,
        "crashes": crashes.collect::<Value>(),
    })
}

pub fn of_view(view: View, reports: &[Report]) -> Records {
    let each = |rows: fn(&Report) -> Vec<Vec<Value>>| reports.iter().flat_map(rows);
    match view {
        View::Summary | View::Timers | View::Imbalance => Records::new(TIMER_FIELDS, each(timers)),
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
        View::Metadata => {
            let pairs = reports[0].metadata();
            let rows = (reports[0].top(&pairs).iter())
                .map(|pair| values![&*pair.name, &*pair.value, pair.varies]);
            Records::new("name value varies", rows)
        }
    }
}

const TIMER_FIELDS: &str = "name kind groups metric share calls child_calls threads
    exclusive exclusive_min exclusive_mean exclusive_max exclusive_min_thread exclusive_max_thread
    inclusive inclusive_min inclusive_mean inclusive_max inclusive_min_thread inclusive_max_thread
    call_min call_p50 call_p90 call_p99 call_max sampled throttled mostly_probe";

fn timers(report: &Report) -> Vec<Vec<Value>> {
    let metric = &*report.summary.metrics[report.metric];
    let spread = |s: &Spread| {
        values![
            s.total,
            s.min,
            s.mean(),
            s.max,
            s.min_thread.to_string(),
            s.max_thread.to_string()
        ]
    };
    let row = |timer: &&Timer| {
        let values = &timer.values[report.metric];
        let kind = match timer.kind {
            TimerKind::Timer | TimerKind::Phase => "timer",
            TimerKind::Path => "path",
            TimerKind::Parameter | TimerKind::CallSite | TimerKind::Sample => "detail",
        };
        let share = share(values.exclusive.total, report.total);
        let fractions = [0.0].into_iter().chain(QUANTILES).chain([1.0]);
        [
            values![
                &*timer.name,
                kind,
                &*timer.groups,
                metric,
                share,
                timer.calls,
                timer.child_calls,
                timer.threads
            ],
            spread(&values.exclusive),
            spread(&values.inclusive),
            fractions
                .map(|fraction| timer.quantile(fraction).filter(|_| metric == "TIME").into())
                .collect(),
            values![timer.is_sampled, timer.is_cut_off, timer.is_mostly_probe],
        ]
        .concat()
    };
    let default = if report.query.view == View::Imbalance {
        Sort::Imbalance
    } else {
        Sort::Exclusive
    };
    // Paths count the same time again, so they follow the flat rows.
    let timers = [TimerKind::is_flat, TimerKind::is_detail, TimerKind::is_path]
        .map(|is_of_kind| report.timers(is_of_kind, default))
        .concat();
    report.top(&timers).iter().map(row).collect()
}

fn nodes(report: &Report) -> Vec<Vec<Value>> {
    let (tree, mut path) = (Tree::of(report.summary, report.metric), Vec::new());
    let metric = &*report.summary.metrics[report.metric];
    let rows = report.nodes(&tree).into_iter().map(|node| {
        path.truncate(node.depth);
        path.push(&*node.name);
        values![
            path.join(PATH_SEPARATOR),
            &*node.name,
            metric,
            node.depth,
            node.calls,
            node.exclusive,
            node.inclusive
        ]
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
