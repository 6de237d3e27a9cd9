//! Tables for people, for the program to print while it runs.

use std::fmt::Write;

use tau_format::{Distribution, EventRow, Profile, TimerRow, names};

use super::unsampled_profile_of;
use crate::measure::{Timer, threads};
use crate::sys::process;

/// The timers and events of all threads together, and before that of each if asked.
pub fn statistics(each_thread: bool) -> String {
    let mut text = String::new();
    let mut whole = Profile::default();
    let recorders = threads::all();
    for recorder in &recorders {
        let mut profile = unsampled_profile_of(recorder);
        if each_thread {
            let title = format!("node {}, thread {}", process::node(), recorder.thread());
            write_tables(&mut text, &title, &profile);
        }
        whole.metrics = profile.metrics;
        whole.timers.append(&mut profile.timers);
        whole.events.append(&mut profile.events);
        whole.normalize();
    }
    let title = format!(
        "node {}, all threads ({})",
        process::node(),
        recorders.len()
    );
    write_tables(&mut text, &title, &whole);
    text
}

pub fn call_stack(thread: u32, outermost_first: &[&Timer]) -> String {
    let mut text = format!(
        "TAU call stack of node {}, thread {thread}:\n",
        process::node()
    );
    for (level, timer) in outermost_first.iter().rev().enumerate() {
        _ = writeln!(text, "  #{level} {}", timer.label().text());
    }
    text
}

fn write_tables(text: &mut String, title: &str, profile: &Profile) {
    const SPREAD: [&str; 5] = ["min", "p50", "p90", "p99", "max"];
    _ = writeln!(text, "TAU statistics of {title}");
    let mut flat: Vec<&TimerRow> = (profile.timers.iter())
        .filter(|row| !row.name.contains(names::PATH_SEPARATOR))
        .collect();
    flat.sort_by(|a, b| b.values[0].exclusive.total_cmp(&a.values[0].exclusive));
    write_line(
        text,
        ["calls", "exclusive", "inclusive"]
            .into_iter()
            .chain(SPREAD),
        "timer",
    );
    for row in flat {
        let times = [row.values[0].exclusive, row.values[0].inclusive].map(duration);
        let spread = spread(row.distribution(profile.wall_clock()).as_deref(), duration);
        write_line(
            text,
            [row.calls.to_string()]
                .into_iter()
                .chain(times)
                .chain(spread),
            &row.name,
        );
    }
    if !profile.events.is_empty() {
        text.push('\n');
        write_line(
            text,
            ["samples", "mean", "std. dev."].into_iter().chain(SPREAD),
            "event",
        );
    }
    for row in &profile.events {
        let moments = [row.mean, deviation(row)].map(number);
        let spread = spread(row.distribution().as_deref(), number);
        write_line(
            text,
            [row.count.to_string()]
                .into_iter()
                .chain(moments)
                .chain(spread),
            &row.name,
        );
    }
    text.push('\n');
}

fn write_line(text: &mut String, cells: impl Iterator<Item = impl std::fmt::Display>, name: &str) {
    for cell in cells {
        _ = write!(text, "{cell:>9} ");
    }
    _ = writeln!(text, " {name}");
}

fn spread(distribution: Option<&Distribution>, show: fn(f64) -> String) -> [String; 5] {
    match distribution {
        Some(d) => [
            d.min(),
            d.quantile(0.5),
            d.quantile(0.9),
            d.quantile(0.99),
            d.max(),
        ]
        .map(show),
        None => std::array::from_fn(|_| "-".into()),
    }
}

fn deviation(row: &EventRow) -> f64 {
    if row.count < 2 {
        return 0.0;
    }
    (row.sum_of_squares / row.count as f64 - row.mean * row.mean)
        .max(0.0)
        .sqrt()
}

/// Three significant digits.
fn duration(micros: f64) -> String {
    let (value, unit) = match micros {
        ..0.9995 => return format!("{:.0} ns", micros * 1e3),
        ..999.5 => (micros, "us"),
        ..999_500.0 => (micros / 1e3, "ms"),
        _ => (micros / 1e6, "s"),
    };
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$} {unit}")
}

/// At most nine characters, for most values.
fn number(value: f64) -> String {
    match value.abs() {
        0.0 | 1.0..1e8 if value as i64 as f64 == value => format!("{value}"),
        0.01..100.0 => format!("{value:.4}"),
        100.0..1e6 => format!("{value:.1}"),
        _ => format!("{value:.2e}"),
    }
}
