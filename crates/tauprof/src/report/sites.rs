//! The rows of the view of call sites, and its records.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Report, Sort};
use crate::diagnosis;
use crate::records::{Records, values};
use crate::summary::share;
use crate::summary::sites::Site;

impl<'a> Report<'a> {
    pub fn sites(&self) -> Vec<&'a Site> {
        let name = |site: &Site| &*site.row(self.summary).name;
        let key = |site: &Site| match self.query.sort.unwrap_or_default() {
            Sort::Imbalance => site.over_ranks[self.metric].map(|it| it.excess()),
            sort => self.key_of(site.row(self.summary), sort),
        };
        let matching = (self.summary.sites.iter()).filter(|site| self.matches(name(site)));
        let keyed = matching.map(|site| (site, name(site), key(site)));
        let ordered = self.ordered(keyed.collect(), |row| row.1, |row| row.2);
        ordered.into_iter().map(|row| row.0).collect()
    }

    /// By the place of a site's row. Only the wall clock has them.
    pub fn estimated_waits(&self) -> FxHashMap<usize, f64> {
        match self.is_wall_clock {
            true => diagnosis::estimated_waits(self.summary),
            false => FxHashMap::default(),
        }
    }
}

pub const FIELDS: &str = "name call function file line metric share mpi_share calls
    exclusive inclusive bytes bytes_min bytes_mean bytes_max
    ranks rank_min rank_mean rank_max max_rank variation call_min call_p50 call_p90 call_p99 call_max
    estimated_wait";

pub fn rows(report: &Report) -> Vec<Vec<Value>> {
    let Report {
        summary, metric, ..
    } = *report;
    let (sites, mpi_total) = (report.sites(), summary.mpi_total(metric));
    let waits = report.estimated_waits();
    let rows = report.top(&sites).iter().map(|site| {
        let (timer, frame) = (site.row(summary), site.stack.first());
        let (bytes, spread) = (site.bytes.as_ref(), site.over_ranks[metric]);
        let mut row = values![
            &*timer.name,
            &*site.call,
            frame.map(|frame| &*frame.function),
            frame.map(|frame| &*frame.file),
            frame.map(|frame| frame.line).filter(|&line| line > 0),
            &*summary.metrics[metric],
            share(site.time(summary, metric), report.total),
            site.share_of_mpi(summary, metric, mpi_total),
            timer.calls,
            site.time(summary, metric),
            timer.values[metric].inclusive.total,
            bytes.map(|bytes| bytes.total.round()),
            bytes.map(|bytes| bytes.min),
            bytes.map(|bytes| bytes.mean()),
            bytes.map(|bytes| bytes.max),
            spread.map(|it| it.ranks),
            spread.map(|it| it.min),
            spread.map(|it| it.mean),
            spread.map(|it| it.max),
            spread.and_then(|it| it.max_rank),
            spread.map(|it| it.variation)
        ];
        row.extend(super::data::durations(report, timer));
        row.push(waits.get(&site.timer).copied().into());
        row
    });
    rows.collect()
}

/// Each site's calls by their size, in wall-clock microseconds.
pub fn sizes(report: &Report) -> Records {
    let sites = report.sites();
    let rows = report.top(&sites).iter().flat_map(|site| {
        site.sizes.iter().map(|class| {
            values![
                &*site.row(report.summary).name,
                class.bytes.map(|bytes| bytes.0),
                class.bytes.map(|bytes| bytes.1),
                class.times.count,
                class.times.min,
                class.times.mean(),
                class.times.max
            ]
        })
    });
    let fields = "site bytes_from bytes_to calls call_min call_mean call_max";
    Records::new(fields, rows)
}
