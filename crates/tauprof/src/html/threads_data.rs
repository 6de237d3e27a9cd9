//! The page's JSON for threads, and for each one's values: as many as a page can carry.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use tau_format::ThreadId;

use super::packed::{Table, packed};
use super::{Page, id_of};
use crate::summary::Summary;
use crate::summary::by_thread::{Departure, Measure, Subject};

/// Over all metrics. About 20 MB of page, which the script decodes a timer at a time.
const MOST_VALUES: usize = 3_000_000;
/// Past that, this many more go to the threads that a reader will look at.
const VALUES_OF_NOTABLE_THREADS: usize = 500_000;
/// The stacked chart needs these timers and these functions, whatever they take.
const HOTTEST: usize = 9;

/// The page lists threads in order of id.
pub struct Columns {
    /// Each with its place in the summary.
    threads: Vec<(ThreadId, usize)>,
    by_place: Vec<usize>,
}

impl Columns {
    pub fn of(summary: &Summary) -> Self {
        let mut threads = Vec::from_iter(summary.threads.iter().map(|it| it.id).zip(0..));
        threads.sort_unstable();
        let mut by_place = vec![0; threads.len()];
        for (column, &(_, place)) in threads.iter().enumerate() {
            by_place[place] = column;
        }
        Self { threads, by_place }
    }

    pub fn find(&self, id: ThreadId) -> Option<f64> {
        let found = self.threads.binary_search_by_key(&id, |thread| thread.0);
        Some(found.ok()? as f64)
    }
}

pub fn threads(summary: &Summary, columns: &Columns) -> Value {
    let mut hosts = Vec::from_iter(summary.threads.iter().map(|thread| &*thread.host));
    hosts.sort_unstable();
    hosts.dedup();
    let host = |place: usize| hosts.partition_point(|&host| host < &*summary.threads[place].host);
    let rows = Table::of(&columns.threads)
        .number("rank", |(id, _)| id.node.into())
        .number("context", |(id, _)| id.context.into())
        .number("thread", |(id, _)| id.thread.into())
        .number("host", |&(_, place)| host(place) as f64);
    json!({ "rows": rows.done(), "hosts": hosts })
}

pub fn values(page: &Page, metric: usize, columns: &Columns) -> Value {
    let Page {
        summary, by_thread, ..
    } = page;
    if summary.threads.len() < 2 {
        return Value::Null;
    }
    let is_function = |subject: &Subject| matches!(subject, Subject::Function(_));
    let subjects = Vec::from_iter(
        (by_thread.subjects())
            .filter(|subject| !is_function(subject) || summary.samples_in(metric).is_some()),
    );
    let is_flat =
        |it: &Subject| matches!(*it, Subject::Timer(place) if summary.timers[place].kind.is_flat());
    let [timers, functions] = [&is_flat as &dyn Fn(&Subject) -> bool, &is_function]
        .map(|is_of_kind| Vec::from_iter(subjects.iter().copied().filter(is_of_kind)));
    let departures =
        [&timers, &functions].map(|all| by_thread.departures(summary, all.iter().copied(), metric));
    let described = |departures: &[Departure]| {
        let most = |place: usize| departures[place].most_above;
        Table::of(&columns.threads)
            .number("distance", |&(_, place)| {
                (departures[place].distance as f32).into()
            })
            .optional("above", |&(_, place)| Some(id_of(summary, most(place)?.0)))
            .optional("excess", |&(_, place)| Some((most(place)?.1 as f32).into()))
            .done()
    };
    let totals = columns.threads.iter().map(|&(_, place)| {
        let thread = &summary.threads[place];
        thread.totals[metric] - thread.role.sleep_in(metric)
    });

    let whole = carried_whole(page, metric, &subjects, [&timers, &functions]);
    let is_notable = notable(
        &departures,
        VALUES_OF_NOTABLE_THREADS / summary.metrics.len() / subjects.len().max(1),
    );
    let thread_count = summary.threads.len();
    let column = |&subject: &Subject, measure| {
        let mut values = by_thread.values(summary, subject, measure);
        values.retain(|value| whole[&subject] || is_notable[value.0]);
        (values.iter_mut()).for_each(|value| value.0 = columns.by_place[value.0]);
        series(&values, thread_count)
    };
    let detail = |subject: &Subject, measure| {
        (by_thread.has_details() && !is_function(subject)).then(|| column(subject, measure))
    };
    let series = Table::of(&subjects)
        .number("subject", |&subject| id_of(summary, subject))
        .flag("isWhole", |subject| whole[subject])
        .with("exclusive", |it| column(it, Measure::Exclusive(metric)))
        .with("inclusive", |it| detail(it, Measure::Inclusive(metric)))
        .with("calls", |it| detail(it, Measure::Calls));
    let notable = (columns.threads.iter()).map(|&(_, place)| f64::from(is_notable[place]));
    json!({
        "totals": packed(&Vec::from_iter(totals)),
        "timers": described(&departures[0]),
        "functions": (!functions.is_empty()).then(|| described(&departures[1])),
        "isNotable": packed(&Vec::from_iter(notable)),
        "hasDetails": by_thread.has_details(),
        "series": series.done(),
    })
}

/// Whether there is room for a subject's value on every thread. What is large on any one goes first.
fn carried_whole(
    page: &Page,
    metric: usize,
    subjects: &[Subject],
    kinds: [&[Subject]; 2],
) -> FxHashMap<Subject, bool> {
    let figures = FxHashMap::from_iter(subjects.iter().map(|&subject| {
        let values = (page.by_thread).values(&page.summary, subject, Measure::Exclusive(metric));
        let (sum, most) = (values.iter()).fold((0.0, 0.0), |(sum, most), &(_, value)| {
            (sum + value, value.max(most))
        });
        let size = page.summary.threads.len().min(2 * values.len());
        (subject, (sum, most, size))
    }));
    let mut by_most = subjects.to_vec();
    by_most.sort_by(|a, b| figures[b].1.total_cmp(&figures[a].1));
    let mut room = MOST_VALUES / page.summary.metrics.len();
    let mut whole = FxHashMap::from_iter(by_most.into_iter().map(|subject| {
        let left = room.checked_sub(figures[&subject].2);
        room = left.unwrap_or(room);
        (subject, left.is_some())
    }));
    for mut kind in kinds.map(<[_]>::to_vec) {
        kind.sort_by(|a, b| figures[b].0.total_cmp(&figures[a].0));
        whole.extend(kind.into_iter().take(HOTTEST).map(|it| (it, true)));
    }
    whole
}

/// About `count` threads: those most and those least like their peers.
fn notable(departures: &[Vec<Departure>; 2], count: usize) -> Vec<bool> {
    let mut is_notable = vec![false; departures[0].len()];
    for all in departures {
        let mut order = Vec::from_iter(0..all.len());
        order.sort_by(|&a, &b| all[a].distance.total_cmp(&all[b].distance));
        let each = (count / 4).max(1);
        for &place in order.iter().take(each).chain(order.iter().rev().take(each)) {
            is_notable[place] = true;
        }
    }
    is_notable
}

/// A value for each column; or if few have one, the values, a blank, and their columns.
fn series(values: &[(usize, f64)], count: usize) -> String {
    if 2 * values.len() < count {
        let (columns, values): (Vec<_>, Vec<_>) =
            values.iter().map(|it| (it.0 as f64, it.1)).unzip();
        return format!("{} {}", packed(&values), packed(&columns));
    }
    let mut all = vec![0.0; count];
    values
        .iter()
        .for_each(|&(column, value)| all[column] = value);
    packed(&all)
}
