//! The page's JSON for the run over time: what each phase, and each stretch between snapshots, was spent on.

use serde_json::{Value, json};
use tau_format::names;

use super::Page;
use super::packed::Table;
use crate::summary::call_graph::flat_timers_by_name;
use crate::summary::{Summary, phases};
use crate::units::Unit;

struct Column<'a> {
    label: String,
    /// The timer that it is.
    own: Option<&'a str>,
    parts: Vec<(&'a str, f64)>,
}

fn stacks(summary: &Summary, columns: &[Column]) -> Value {
    if columns.is_empty() {
        return Value::Null;
    }
    let by_name = flat_timers_by_name(summary);
    let id = |name: &str| Some(*by_name.get(name)? as f64);
    let parts = (columns.iter().enumerate())
        .flat_map(|(place, column)| column.parts.iter().map(move |part| (place, part)));
    let parts = Vec::from_iter(parts);
    let parts = Table::of(&parts)
        .number("column", |&(place, _)| place as f64)
        .optional("timer", |(_, part)| id(part.0))
        .number("value", |(_, part)| part.1);
    let columns = Table::of(columns)
        .with("label", |column| &*column.label)
        .optional("own", |column| id(column.own?));
    json!({ "columns": columns.done(), "parts": parts.done() })
}

pub fn phases(summary: &Summary, metric: usize) -> Value {
    let columns = phases::of(summary, metric).into_iter().map(|phase| Column {
        label: match &*phase.timer.name {
            names::ROOT => "(outside phases)".into(),
            name => name.into(),
        },
        own: Some(&phase.timer.name),
        parts: Vec::from_iter(phase.parts.iter().map(|part| (part.name, part.exclusive))),
    });
    stacks(summary, &Vec::from_iter(columns))
}

pub fn snapshots(page: &Page, metric: usize) -> Value {
    let intervals = page.snapshots.intervals(&page.summary.metrics[metric]);
    let columns = intervals.into_iter().map(|interval| {
        let end = Unit::Microseconds.show(interval.end as f64);
        Column {
            label: format!("{} at {end}", interval.label),
            own: None,
            parts: interval.growth,
        }
    });
    stacks(&page.summary, &Vec::from_iter(columns))
}
