//! The events of call sites: their bytes, and their times by size.

use tau_format::EventRow;
use tau_format::names::mpi::{self, SiteEvent};

use super::event_rows::moments_row;
use crate::measure::Reading;
use crate::measure::clock::Rate;

pub fn of(reading: &Reading) -> Vec<EventRow> {
    let mut rows = Vec::new();
    for parameter in &reading.parameters {
        let Some(site) = &parameter.site else {
            continue;
        };
        let name = mpi::site(parameter.timer.label().text(), site.site.frames());
        let micros = Rate::measured().micros_per_tick();
        let times = (site.ticks_by_size.iter()).map(|it| (SiteEvent::Time(it.0), &it.1, micros));
        for (event, moments, unit) in times.chain([(SiteEvent::Bytes, &site.bytes, 1.0)]) {
            rows.extend((moments.count > 0).then(|| moments_row(event.name(&name), moments, unit)));
        }
    }
    rows
}
