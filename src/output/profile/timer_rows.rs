//! Turns a reading into a profile's timer rows.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tau_format::names::mpi;
use tau_format::{Distribution, TimerRow, Values, names};

use super::Selection;
use crate::measure::clock::Rate;
use crate::measure::{Node, Reading, Spread, Timer, Totals, metrics};
use crate::settings::{Metric, Rules};

/// A row's totals in each metric.
type Figures = SmallVec<[Totals; 1]>;

/// Makes timer rows. Rows with the same groups share one string.
struct Rows<'a> {
    rows: Vec<TimerRow>,
    metrics: &'a [Metric],
    rate: Rate,
    groups: FxHashMap<(*const Arc<str>, &'static str, &'static str), Arc<str>>,
}

impl Rows<'_> {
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

    fn push(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        groups: Arc<str>,
        figures: &Figures,
        spread: Option<&Spread>,
    ) {
        let (
            rate,
            Totals {
                calls, child_calls, ..
            },
        ) = (self.rate, figures[0]);
        let durations = spread.filter(|_| calls > 1).and_then(|spread| {
            let (least, most) = spread.extremes?;
            let bins = spread
                .bins()
                .map(|(ticks, count)| (ticks * rate.micros_per_tick(), count));
            Distribution::new(rate.micros(least), rate.micros(most), bins)
        });
        let values = |(metric, totals): (&Metric, &Totals)| Values {
            exclusive: metrics::value(metric, totals.exclusive, rate),
            inclusive: metrics::value(metric, totals.inclusive, rate),
        };
        self.rows.push(TimerRow {
            name: name.into(),
            groups,
            calls,
            child_calls,
            values: self.metrics.iter().zip(figures).map(values).collect(),
            durations: durations.map(Box::new),
        });
    }
}

/// Each node with its totals in every metric. The lists shrink as they are used up, so that they
/// and the rows made from them are not both whole at once.
fn across_metrics(
    metrics: &[Metric],
    totals: &dyn Fn(usize) -> Vec<(&'static Node, Totals)>,
) -> impl ExactSizeIterator<Item = (&'static Node, Figures)> + use<> {
    let mut lists: Vec<Vec<_>> = metrics.iter().map(|metric| totals(metric.column)).collect();
    lists.iter_mut().for_each(|list| list.reverse());
    (0..lists[0].len()).rev().map(move |place| {
        let node = lists[0][place].0;
        let take = |list: &mut Vec<(&Node, Totals)>| {
            if list.len() < list.capacity() / 2 {
                list.shrink_to_fit();
            }
            list.swap_remove(place).1
        };
        (node, lists.iter_mut().map(take).collect())
    })
}

pub(super) fn joined(timers: impl IntoIterator<Item = &'static Timer>) -> String {
    let texts: Vec<&str> = (timers.into_iter().map(|timer| timer.label().text())).collect();
    texts.join(names::PATH_SEPARATOR)
}

/// The flat rows, the root's first; then those for call paths or phases; then those for parameters
/// and call sites.
/// `is_sampled` tells whether throttled calls have their time.
pub fn timer_rows(
    mut reading: Reading,
    rules: Rules,
    metrics: &[Metric],
    selection: &Selection,
    is_sampled: bool,
) -> Vec<TimerRow> {
    let everything = matches!(selection, Selection::All);
    let has_paths = everything && (reading.has_phases || rules.call_path_depth.is_some());
    let flat = across_metrics(metrics, &|column| reading.by_timer_in(column));
    let paths = has_paths.then(|| across_metrics(metrics, &|column| reading.by_node(column)));
    reading.release_edges();
    let mut rows = Rows {
        rows: Vec::with_capacity(flat.len()),
        metrics,
        rate: Rate::measured(),
        groups: FxHashMap::default(),
    };
    let throttled_group: Arc<str> = match is_sampled {
        true => "TAU_DISABLE".into(),
        false => "TAU_DISABLE|TAU_UNTIMED".into(),
    };
    for (index, (node, figures)) in flat.enumerate() {
        let (timer, is_root) = (node.timer(), index == 0);
        let text = timer.label().text();
        if !is_root && !selection.has(timer) {
            continue;
        }
        if node.was_throttled() {
            let name = [text, names::THROTTLED_MARK].concat();
            rows.push(name, throttled_group.clone(), &figures, None);
        } else {
            let is_phase = reading.has_phases && (is_root || timer.has_flag(Timer::PHASE));
            let groups = rows.groups("", timer, if is_phase { "TAU_PHASE" } else { "" });
            rows.push(text, groups, &figures, reading.spread(node));
        }
    }
    for (node, figures) in paths.into_iter().flatten() {
        let is_used = figures[0].calls > 0 || figures[0].inclusive > 0;
        if is_used && node.prefix.length() > 0 {
            let name = joined(node.prefix.timers().into_iter().chain([node.timer()]));
            let groups = rows.groups("TAU_CALLPATH", node.timer(), "");
            rows.push(name, groups, &figures, None);
        }
    }
    for (index, parameter) in reading.parameters.iter().enumerate().filter(|_| everything) {
        let (text, key) = (parameter.timer.label().text(), names::timer(parameter.name));
        let (name, group) = match &parameter.site {
            Some(site) => (mpi::site(text, site.site.frames()), mpi::SITE_GROUP),
            None => (
                format!("{text}  [ <{key}> = <{}> ]  ", parameter.value),
                "TAU_PARAM",
            ),
        };
        let groups = rows.groups(group, parameter.timer, "");
        let figures = metrics
            .iter()
            .map(|metric| reading.by_parameter(metric.column)[index]);
        let durations = parameter.site.as_ref().map(|site| &site.durations);
        rows.push(name, groups, &figures.collect(), durations);
    }
    rows.rows
}
