//! The page's JSON for timers and sampled functions.

use serde_json::{Value, json};
use tau_format::names::ROOT;

use super::id_of;
use super::packed::{Table, histogram};
use super::threads_data::Columns;
use crate::report::coverage;
use crate::short_names;
use crate::summary::by_thread::Subject;
use crate::summary::imbalance::Imbalance;
use crate::summary::parts::{self, Part};
use crate::summary::samples::{Function, bare};
use crate::summary::{Summary, Timer};

/// The letters of a name in a table. The panel has the whole name.
const ROOM: usize = 90;

/// With their places. Paths are in the flame graph.
fn listed(summary: &Summary) -> Vec<(usize, &Timer)> {
    let timers = summary.timers.iter().enumerate();
    timers.filter(|(_, timer)| !timer.kind.is_path()).collect()
}

/// Each name's short form in turn, if it has another.
fn shortener<Row>(names: Vec<&str>) -> impl FnMut(&Row) -> Option<String> {
    let mut pairs = short_names::distinct(&names, ROOM).into_iter().zip(names);
    move |_| {
        let (short, name) = pairs.next()?;
        (short != name).then(|| short.into())
    }
}

fn marks(caveats: impl Iterator<Item = (&'static str, &'static str)>) -> Option<Value> {
    let marks = Vec::from_iter(caveats);
    (!marks.is_empty()).then(|| json!(marks))
}

pub fn timers(summary: &Summary) -> Value {
    let timers = listed(summary);
    let names = timers.iter().map(|(_, timer)| &*timer.name).collect();
    Table::of(&timers)
        .number("id", |&(place, _)| id_of(summary, Subject::Timer(place)))
        .with("name", |(_, timer)| &*timer.name)
        .with("short", shortener(names))
        .flag("isDetail", |(_, timer)| !timer.kind.is_flat())
        .flag("isWait", |(_, timer)| timer.is_wait())
        .number("calls", |(_, timer)| timer.calls as f64)
        .number("threads", |(_, timer)| timer.threads.into())
        .with("histogram", |(_, timer)| {
            timer.durations.as_ref().map(histogram)
        })
        .done()
}

/// How unevenly each timer is spread. The root's extremes have the sleep of idle threads, which the
/// page leaves out everywhere else.
pub fn imbalance(summary: &Summary, metric: usize) -> impl Fn(&Timer) -> Option<Imbalance> {
    let has_sleep =
        (summary.threads.iter()).any(|it| !it.role.is_helper && it.role.sleep_in(metric) > 0.0);
    let ranks = summary.ranks_to_compare();
    move |timer| Imbalance::of(timer, metric, ranks).filter(|_| !(has_sleep && timer.name == ROOT))
}

/// In the order of `timers`.
pub fn values(summary: &Summary, metric: usize, columns: &Columns) -> Value {
    let timers = Vec::from_iter(listed(summary).into_iter().map(|(_, timer)| timer));
    let spread = imbalance(summary, metric);
    Table::of(&timers)
        .number("exclusive", |timer| timer.values[metric].exclusive.total)
        .number("inclusive", |timer| timer.values[metric].inclusive.total)
        .optional("perCall", |timer| timer.per_call(metric))
        .optional("min", |timer| Some(spread(timer)?.min))
        .optional("mean", |timer| Some(spread(timer)?.mean))
        .optional("max", |timer| Some(spread(timer)?.max))
        .optional("ratio", |timer| Some(spread(timer)?.ratio()))
        .optional("maxThread", |timer| columns.find(spread(timer)?.max_thread))
        .with("caveats", |timer| marks(timer.caveats(metric)))
        .done()
}

/// By the id of their timer.
pub fn parts(summary: &Summary, metric: usize) -> Value {
    let all = parts::of(summary, metric);
    let part = |part: &Part| {
        json!({
            "name": part.name(),
            "file": part.function().map(|function| &function.file),
            "time": part.time,
            "margin": summary.samples.as_ref().map(|all| all.margin(&part.samples)),
            "caveats": marks(part.samples.caveats()),
        })
    };
    let of_timer = |(id, timer): (usize, &Timer)| {
        let parts = all.get(&*timer.name)?;
        Some((id.to_string(), parts.iter().map(part).collect::<Value>()))
    };
    let timers = summary.timers.iter().enumerate();
    timers.filter_map(of_timer).collect()
}

pub fn sampled(summary: &Summary) -> Option<Value> {
    let samples = summary.samples.as_ref()?;
    let timer_of: rustc_hash::FxHashMap<&str, usize> = (listed(summary).into_iter())
        .filter(|(_, timer)| timer.kind.is_flat())
        .map(|(place, timer)| (bare(&timer.name), place))
        .collect();
    let functions = Vec::from_iter(samples.functions.iter().enumerate());
    let names = samples.functions.iter().map(|it| &*it.name).collect();
    let lines = |function: &Function| {
        let lines = function.lines.iter();
        Value::from_iter(lines.map(|line| json!([line.number, line.own.time(), line.total.time()])))
    };
    let functions = Table::of(&functions)
        .number("id", |&(place, _)| id_of(summary, Subject::Function(place)))
        .with("name", |(_, it)| &*it.name)
        .with("short", shortener(names))
        .with("file", |(_, it)| &*it.file)
        .with("fileName", |(_, it)| it.file_name())
        .flag("isListed", |(_, it)| it.is_listed())
        .optional("timer", |(_, it)| {
            Some(*timer_of.get(bare(&it.name))? as f64)
        })
        .number("exclusive", |(_, it)| it.own.time())
        .number("inclusive", |(_, it)| it.total.time())
        .number("blocked", |(_, it)| it.own.blocked.time)
        .flag("isWait", |(_, it)| it.is_wait())
        .number("samples", |(_, it)| it.own.both().count as f64)
        .number("margin", |(_, it)| samples.margin(&it.own))
        .optional("min", |(_, it)| Some(it.over_ranks?.min))
        .optional("mean", |(_, it)| Some(it.over_ranks?.mean))
        .optional("max", |(_, it)| Some(it.over_ranks?.max))
        .optional("maxRank", |(_, it)| it.over_ranks?.max_rank.map(f64::from))
        .with("caveats", |(_, it)| marks(it.own.caveats()))
        .with("lines", |(_, it)| lines(it));
    Some(json!({
        "metric": samples.metric,
        "whole": samples.whole,
        "coverage": coverage(samples, summary.unit(samples.metric)),
        "functions": functions.done(),
    }))
}
