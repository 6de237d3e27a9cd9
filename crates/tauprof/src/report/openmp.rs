//! The rows of the OpenMP view, and its records.

use super::{Report, Sort};
use crate::records::{Records, values};
use crate::summary::openmp::{OpenMp, Region, Worker};
use crate::summary::thread_label;
use crate::units::{Unit, percent};

/// The totals, in sentences.
pub fn headline(all: &OpenMp) -> String {
    let serial = |part: f64| {
        let time = Unit::Microseconds.show(part * all.per_rank(all.run_time));
        format!(
            "Serial: {} of the run ({time}) is outside all regions.",
            percent(part)
        )
    };
    let unknown = || "Several threads open regions, so their share of the run is not known.".into();
    let mut text = all.serial_share().map_or_else(unknown, serial);
    if let Some(waited) = all.waiting_share().map(percent) {
        text += &format!(" In them, threads wait for {waited} of their time.");
    }
    text
}

/// `rank.thread`, and OpenMP's number for it where that differs.
pub fn worker_label(worker: Worker) -> String {
    match worker.number.filter(|&number| number != worker.id.thread) {
        Some(number) => format!("{} (OpenMP's {number})", thread_label(worker.id)),
        None => thread_label(worker.id),
    }
}

impl<'a> Report<'a> {
    pub fn regions(&self) -> Vec<&'a Region> {
        let key = |region: &&Region| match self.query.sort {
            Some(Sort::Calls) => Some(region.calls as f64),
            Some(Sort::PerCall) => Some(region.time / region.calls as f64),
            Some(Sort::Imbalance) => region.imbalance().map(|part| part * region.time),
            Some(Sort::Name) => Some(0.0),
            _ => Some(region.time),
        };
        let all = self.summary.openmp.iter().flat_map(|all| &all.regions);
        let matching = all.filter(|region| self.matches(&region.name()));
        self.ordered(matching.collect(), |region| &region.place, key)
    }
}

pub fn records(report: &Report) -> Records {
    let (regions, all) = (report.regions(), report.summary.openmp.as_ref());
    let rows = report.top(&regions).iter().map(|region| {
        let slowest = region.slowest();
        values![
            region.name(),
            region.calls,
            region.threads,
            region.time,
            all.and_then(|all| all.share_of(region.time)),
            region.work,
            region.waiting,
            region.imbalance(),
            slowest.map(|it| it.id.node),
            slowest.map(|it| it.id.thread),
            slowest.and_then(|it| it.number),
            all.and_then(OpenMp::serial_share)
        ]
    });
    let fields = "name calls threads time share work waiting imbalance
        slowest_rank slowest_thread slowest_openmp_thread serial_share";
    Records::new(fields, rows)
}
