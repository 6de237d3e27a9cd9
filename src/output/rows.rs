//! Turns a reading into the rows of a profile.

use std::ptr;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tau_format::{Distribution, EventRow, TimerRow, Values, names};

use super::Selection;
use crate::measure::clock::Rate;
use crate::measure::{Event, Path, Reading, Rules, Spread, Summary, Timer, Totals};

/// Makes timer rows. Rows with the same groups share one string.
struct Rows {
    rows: Vec<TimerRow>,
    rate: Rate,
    groups: FxHashMap<(*const Arc<str>, &'static str, &'static str), Arc<str>>,
}

impl Rows {
    /// The timer's groups, with one more before them or after them.
    fn groups(&mut self, before: &'static str, timer: &Timer, after: &'static str) -> Arc<str> {
        let own = timer.label().groups();
        let join = || {
            let parts = [before, own, after]
                .into_iter()
                .filter(|part| !part.is_empty());
            parts.collect::<Vec<_>>().join("|").into()
        };
        (self.groups.entry((own, before, after)).or_insert_with(join)).clone()
    }

    fn push(&mut self, name: String, groups: Arc<str>, totals: Totals, spread: Option<&Spread>) {
        let per_tick = self.rate.micros_per_tick();
        let durations = spread.filter(|_| totals.calls > 1).and_then(|spread| {
            let (least, most) = spread.extremes?;
            let bins = spread
                .bins()
                .map(|(ticks, count)| (ticks * per_tick, count));
            Distribution::new(self.rate.micros(least), self.rate.micros(most), bins)
        });
        self.rows.push(TimerRow {
            name,
            groups,
            calls: totals.calls,
            child_calls: totals.child_calls,
            values: smallvec![Values {
                exclusive: self.rate.micros(totals.exclusive),
                inclusive: self.rate.micros(totals.inclusive),
            }],
            durations: durations.map(Box::new),
        });
    }
}

fn joined(timers: impl IntoIterator<Item = &'static Timer>) -> String {
    let texts: Vec<&str> = (timers.into_iter().map(|timer| timer.label().text())).collect();
    texts.join(names::PATH_SEPARATOR)
}

/// The flat rows, the root's first; then those for call paths or phases; then those for parameters.
pub fn timers(reading: &Reading, rules: Rules, selection: &Selection) -> Vec<TimerRow> {
    let flat = reading.by_timer();
    let mut rows = Rows {
        rows: Vec::with_capacity(flat.len()),
        rate: Rate::measured(),
        groups: FxHashMap::default(),
    };
    let throttled_group: Arc<str> = "TAU_DISABLE".into();
    for (index, (node, totals)) in flat.into_iter().enumerate() {
        let (timer, is_root) = (node.timer(), index == 0);
        let text = timer.label().text();
        if !is_root && !selection.has(timer) {
            continue;
        }
        if node.was_throttled() {
            let name = [text, names::THROTTLED_MARK].concat();
            rows.push(name, throttled_group.clone(), totals, None);
        } else {
            let is_phase = reading.has_phases && (is_root || timer.has_flag(Timer::PHASE));
            let groups = rows.groups("", timer, if is_phase { "TAU_PHASE" } else { "" });
            rows.push(text.into(), groups, totals, reading.spread(node));
        }
    }
    if !matches!(selection, Selection::All) {
        return rows.rows;
    }
    if reading.has_phases || rules.call_path_depth.is_some() {
        for (node, totals) in reading.by_node() {
            if totals.calls > 0 && node.prefix().length() > 0 {
                let name = joined(node.prefix().timers().into_iter().chain([node.timer()]));
                let groups = rows.groups("TAU_CALLPATH", node.timer(), "");
                rows.push(name, groups, totals, None);
            }
        }
    }
    for parameter in &reading.parameters {
        let (text, key) = (parameter.timer.label().text(), names::timer(parameter.name));
        let name = format!("{text}  [ <{key}> = <{}> ]  ", parameter.value);
        let groups = rows.groups("TAU_PARAM", parameter.timer, "");
        rows.push(name, groups, parameter.totals, None);
    }
    rows.rows
}

/// Each event's own row, then the rows of context events.
pub fn events(reading: &Reading) -> Vec<EventRow> {
    let mut whole: Vec<(&Event, Summary)> = Vec::new();
    let mut places: FxHashMap<*const Event, usize> = FxHashMap::default();
    for series in &reading.series {
        let place = *places
            .entry(ptr::from_ref(series.event))
            .or_insert_with(|| {
                whole.push((series.event, Summary::default()));
                whole.len() - 1
            });
        whole[place].1.merge(&series.summary);
    }
    let plain =
        (whole.iter()).map(|(event, summary)| event_row(event.name().into(), event, summary));
    let in_context = reading.series.iter().filter_map(|series| {
        let name = context_name(series.event, series.context?)?;
        Some(event_row(name, series.event, &series.summary))
    });
    plain
        .chain(in_context)
        .filter(|row| row.count > 0)
        .collect()
}

fn context_name(event: &Event, stack: &Path) -> Option<String> {
    match stack.length() {
        ..2 if event.has_flag(Event::ONLY_DEEP_CONTEXTS) => None,
        0 => Some(format!("{} : {}", event.name(), names::ROOT)),
        _ => Some(format!("{} : {}", event.name(), joined(stack.timers()))),
    }
}

fn event_row(name: String, event: &Event, summary: &Summary) -> EventRow {
    const ANY_DISABLED: u8 = Event::NO_MIN | Event::NO_MAX | Event::NO_MEAN | Event::NO_DEVIATION;
    let unless = |flag, value| if event.has_flag(flag) { 0.0 } else { value };
    let (count, min, max) = (summary.count(), summary.min(), summary.max());
    // A single value is its own distribution, unless the row hides it.
    let values = (count > 1 || event.has_flag(ANY_DISABLED))
        .then(|| Distribution::new(min, max, summary.bins()))
        .flatten();
    EventRow {
        name,
        count,
        max: unless(Event::NO_MAX, max),
        min: unless(Event::NO_MIN, min),
        mean: unless(Event::NO_MEAN, summary.mean()),
        sum_of_squares: unless(Event::NO_DEVIATION, summary.sum_of_squares()),
        values: values.map(Box::new),
    }
}
