//! What `TAU_SUMMARY=1` leaves of a run: no thread's profile, only statistics over all of them.

use rustc_hash::FxHashMap;

use super::tables::{Entry, Scope, Tag, for_each_row};
use crate::read::Fault;
use crate::read::tree::Element;
use crate::{EventRow, Profile, ThreadId, TimerRow, Values};

/// How the threads differed, of which a profile has only the sums.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statistics {
    /// `None` if the file does not tell.
    pub threads: Option<u32>,
    /// By the timer's name.
    pub timers: FxHashMap<&'static str, TimerStatistics>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TimerStatistics {
    /// How many have it.
    pub threads: u32,
    /// Among those, for each metric.
    pub least: Vec<Values>,
    pub most: Vec<Values>,
}

/// A row's name and numbers, in the order of the file.
#[derive(Default)]
struct Table {
    rows: Vec<(u64, Entry, Vec<f64>)>,
    places: FxHashMap<u64, usize>,
}

impl Table {
    fn read(element: &Element, scope: Scope, tag: Tag, width: usize) -> Result<Self, Fault> {
        let mut table = Self::default();
        for_each_row(element.text.as_bytes(), |index, fields| {
            let (id, entry) = scope.look_up(tag, fields)?;
            let numbers = (0..width).map(|_| fields.number("value"));
            (table.rows).push((id, entry.clone(), numbers.collect::<Result<_, _>>()?));
            table.places.insert(id, index);
            Ok(())
        })
        .map_err(|fault| fault.after(element.line))?;
        Ok(table)
    }
}

/// The tables of timers and of events, by their statistic: `total`, `mean_all` and so on.
#[derive(Default)]
pub(super) struct Derived {
    metrics: Vec<String>,
    timers: FxHashMap<String, Table>,
    events: FxHashMap<String, Table>,
}

fn row<'a>(tables: &'a FxHashMap<String, Table>, statistic: &str, id: u64) -> Option<&'a [f64]> {
    let table = tables.get(statistic)?;
    Some(&table.rows[*table.places.get(&id)?].2)
}

/// Those after the calls and the child calls.
fn values(numbers: &[f64]) -> impl Iterator<Item = Values> {
    (numbers[2..].as_chunks().0.iter()).map(|&[exclusive, inclusive]| Values {
        exclusive,
        inclusive,
    })
}

impl Derived {
    /// Takes in a `<derivedprofile>`.
    pub fn add(&mut self, element: &Element, scope: Scope) -> Result<(), Fault> {
        let statistic = element.attribute("derivedentity")?;
        if let Some(table) = element.child("derivedinterval_data") {
            let mut metrics = Vec::new();
            (scope.read_metrics(table.attribute("metrics")?.as_bytes(), &mut metrics))
                .map_err(|cause| table.fault(cause))?;
            if !self.timers.is_empty() && metrics != self.metrics {
                return Err(table.fault("these statistics are of other metrics than the last"));
            }
            let table = Table::read(table, scope, Tag::Timer, 2 + 2 * metrics.len())?;
            self.timers.insert(statistic.into(), table);
            self.metrics = metrics;
        }
        if let Some(table) = element.child("derivedatomic_data") {
            let table = Table::read(table, scope, Tag::Event, 5)?;
            self.events.insert(statistic.into(), table);
        }
        Ok(())
    }

    /// The file does not count its threads, but a total divided by its mean does.
    fn divisor(&self, mean: &str, id: u64) -> Option<u32> {
        let (total, mean) = (
            row(&self.timers, "total", id)?,
            row(&self.timers, mean, id)?,
        );
        let (total, mean) = total.iter().zip(mean).find(|pair| *pair.1 > 0.0)?;
        Some((total / mean).round() as u32)
    }

    /// `None` if there are no totals.
    pub fn finish(self) -> Option<(Profile, Statistics)> {
        let totals = &self.timers.get("total")?.rows;
        let threads = (totals.iter()).find_map(|row| self.divisor("mean_all", row.0));
        let of_timer = |(id, (name, _), _): &(u64, Entry, _)| {
            let extreme = |statistic| Some(values(row(&self.timers, statistic, *id)?).collect());
            let statistics = TimerStatistics {
                threads: self.divisor("mean_no_null", *id)?,
                least: extreme("min_no_null")?,
                most: extreme("max_no_null")?,
            };
            Some((*name, statistics))
        };
        let timer = |(_, (name, groups), numbers): &(u64, Entry, Vec<f64>)| TimerRow {
            name: (*name).into(),
            groups: groups.clone(),
            calls: numbers[0] as u64,
            child_calls: numbers[1] as u64,
            values: values(numbers).collect(),
            durations: None,
        };
        let means = self.events.get("mean_all").map_or(&[][..], |all| &all.rows);
        let event = |(id, (name, _), means): &(u64, Entry, Vec<f64>)| {
            self.event(*id, name, means, threads?.into())
        };
        let profile = Profile {
            id: ThreadId::ALL,
            metrics: self.metrics.clone(),
            metadata: Vec::new(),
            timers: totals.iter().map(timer).collect(),
            events: means.iter().filter_map(event).collect(),
        };
        let timers = totals.iter().filter_map(of_timer).collect();
        Some((profile, Statistics { threads, timers }))
    }

    /// TAU averages the threads' means without weighing them. That is the mean of all values only
    /// if the threads agree in their counts or in their means; otherwise that mean is lost.
    fn event(&self, id: u64, name: &str, means: &[f64], threads: f64) -> Option<EventRow> {
        const COUNT: usize = 0;
        const MEAN: usize = 3;
        let [least, most, mean] = ["min_no_null", "max_no_null", "mean_no_null"]
            .map(|statistic| row(&self.events, statistic, id));
        let (least, most) = (least?, most?);
        let is_known = least[COUNT] == most[COUNT] || least[MEAN] == most[MEAN];
        Some(EventRow {
            name: name.into(),
            count: (means[COUNT] * threads).round() as u64,
            max: most[1],
            min: least[2],
            mean: if is_known { mean?[MEAN] } else { f64::NAN },
            sum_of_squares: means[4] * threads,
            values: None,
        })
    }
}
