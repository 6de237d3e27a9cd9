//! The page's JSON. Each field is made when it is written, so that only one is in memory.

use std::io::{self, Write};

use serde_json::{Value, json};
use tau_format::EventKind;
use tau_format::names::heap::parse_holder;

use super::packed::{Table, histogram};
use super::threads_data::Columns;
use super::{
    Page, calls_data, diagnosis_data, heap_data, io_data, mpi_data, openmp_data, overview_data,
    threads_data, timeline_data, timers_data, trace_data,
};
use crate::summary::{Summary, call_graph};
use crate::units::{Unit, digits_for, is_wall_clock};

type Field<'a> = (&'a str, &'a dyn Fn() -> Value);

pub fn write(page: &Page, out: &mut dyn Write) -> io::Result<()> {
    let summary = &page.summary;
    let columns = Columns::of(summary);
    let timeline = page.timeline.as_ref();
    let analysis = timeline.and_then(|timeline| timeline.analysis.as_ref());
    write!(out, "{{")?;
    write_fields(
        out,
        &[
            ("run", &|| run(page)),
            ("diagnosis", &|| {
                let diagnosis = page.diagnosis.as_ref();
                diagnosis.map(|it| diagnosis_data::of(summary, it)).into()
            }),
            ("units", &|| units(summary)),
            ("threads", &|| threads_data::threads(summary, &columns)),
            ("timers", &|| timers_data::timers(summary)),
            ("sampled", &|| timers_data::sampled(summary).into()),
            ("sites", &|| mpi_data::sites(summary)),
            ("matrix", &|| mpi_data::matrix(&page.traffic).into()),
            ("timeline", &|| {
                timeline
                    .filter(|it| !it.rows.is_empty())
                    .map(trace_data::timeline)
                    .into()
            }),
            ("waits", &|| analysis.map(trace_data::waits).into()),
            ("openmp", &|| {
                summary.openmp.as_ref().map(openmp_data::of).into()
            }),
            ("io", &|| io_data::of(summary).into()),
            ("heap", &|| heap_data::of(summary).into()),
            ("events", &|| events(summary)),
            ("metadata", &|| metadata(page)),
        ],
    )?;
    write!(out, ",\"metrics\":[")?;
    for (metric, name) in summary.metrics.iter().enumerate() {
        write!(out, "{}{{", if metric > 0 { "," } else { "" })?;
        write_fields(
            out,
            &[
                ("name", &|| json!(name)),
                ("unit", &|| unit_name(summary.unit(metric)).into()),
                ("isWallClock", &|| is_wall_clock(name).into()),
                ("total", &|| summary.total(metric).into()),
                ("tiles", &|| overview_data::tiles(summary, metric)),
                ("timers", &|| timers_data::values(summary, metric, &columns)),
                ("parts", &|| timers_data::parts(summary, metric)),
                ("flame", &|| calls_data::flame(summary, metric)),
                ("edges", &|| calls_data::edges(summary, metric)),
                ("byThread", &|| threads_data::values(page, metric, &columns)),
                ("sites", &|| mpi_data::site_values(summary, metric)),
                ("phases", &|| timeline_data::phases(summary, metric)),
                ("snapshots", &|| timeline_data::snapshots(page, metric)),
            ],
        )?;
        write!(out, "}}")?;
    }
    write!(out, "]}}")
}

fn write_fields(out: &mut dyn Write, fields: &[Field]) -> io::Result<()> {
    for (place, (name, value)) in fields.iter().enumerate() {
        write!(out, "{}\"{name}\":", if place > 0 { "," } else { "" })?;
        serde_json::to_writer(&mut *out, &value())?;
    }
    Ok(())
}

fn unit_name(unit: Unit) -> String {
    format!("{unit:?}")
}

/// The scale of each that the page needs.
fn units(summary: &Summary) -> Value {
    let metrics = (0..summary.metrics.len()).map(|metric| summary.unit(metric));
    let events = summary.events.iter().map(|it| Unit::of_event(&it.name));
    let mut units = vec![Unit::Microseconds, Unit::Count, Unit::Bytes];
    for unit in metrics.chain(events) {
        if !units.contains(&unit) {
            units.push(unit);
        }
    }
    (units
        .into_iter()
        .map(|unit| (unit_name(unit), json!(unit.scale()))))
    .collect()
}

fn run(page: &Page) -> Value {
    let summary = &page.summary;
    let crashes = (summary.crashes.iter())
        .map(|crash| json!({ "heading": crash.heading(), "backtrace": crash.backtrace }));
    json!({
        "title": summary.title(),
        "facts": overview_data::facts(summary),
        "part": (!page.is_everything).then(|| overview_data::chosen_threads(summary)),
        "hasTimedFunctions": summary.has_timed_functions(),
        "isByPhase": call_graph::is_by_phase(summary),
        "rankCount": summary.rank_count(),
        "notices": summary.notices,
        "crashes": crashes.collect::<Value>(),
    })
}

fn events(summary: &Summary) -> Value {
    let (elsewhere, events): (Vec<_>, Vec<_>) = summary.events.iter().partition(|event| {
        matches!(event.kind, EventKind::SentTo(_) | EventKind::FetchedFrom(_))
            || parse_holder(&event.name).is_some()
    });
    let rows = Table::of(&events)
        .with("name", |event| &*event.name)
        .with("unit", |event| unit_name(Unit::of_event(&event.name)))
        .number("digits", |event| digits_for(event.min..=event.max) as f64)
        .number("count", |event| event.count as f64)
        .number("mean", |event| event.mean())
        .number("deviation", |event| event.deviation())
        .number("min", |event| event.min)
        .number("max", |event| event.max)
        .number("total", |event| event.total)
        .with("histogram", |event| event.values.as_ref().map(histogram));
    json!({ "rows": rows.done(), "elsewhere": elsewhere.len() })
}

fn metadata(page: &Page) -> Value {
    let keys = page.metadata.listed(&page.summary).into_iter();
    keys.map(|key| json!([key.name, key.values])).collect()
}
