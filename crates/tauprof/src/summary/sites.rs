//! Call sites: a timer's calls from one line of the program. They count the timers' time again.

use rustc_hash::FxHashMap;
use tau_format::names::mpi::{self, SiteEvent};
use tau_format::{EventKind, ThreadId, TimerKind};

use super::callers::Caller;
use super::ranks::{ByRank, OverRanks};
use super::{Event, Summary, Timer, Timers, share};

pub struct Site {
    /// The place in the summary of its row, which has its calls, totals and durations.
    pub timer: usize,
    /// Such as `MPI_Allreduce()`.
    pub call: String,
    /// Innermost first. Empty where TAU could not find the place.
    pub stack: Vec<Caller>,
    pub is_mpi: bool,
    /// Its exclusive value, for each metric.
    pub over_ranks: Vec<Option<OverRanks>>,
    /// What each call moved, if it has a size.
    pub bytes: Option<Event>,
    /// The smallest first.
    pub sizes: Vec<SizeClass>,
}

/// A site's calls of about one size.
pub struct SizeClass {
    /// The least and the most. `None` for calls that have no size.
    pub bytes: Option<(u64, u64)>,
    /// The calls' microseconds, on all ranks. The least is that of a call that did not wait.
    pub times: Event,
}

impl Site {
    /// `solve [heat.c:88]`, and then any callers of that.
    pub fn place(&self) -> String {
        match self.stack.is_empty() {
            true => "(unknown places)".into(),
            false => Vec::from_iter(self.stack.iter().map(Caller::label)).join(" < "),
        }
    }

    pub fn row<'a>(&self, summary: &'a Summary) -> &'a Timer {
        &summary.timers[self.timer]
    }

    pub fn time(&self, summary: &Summary, metric: usize) -> f64 {
        self.row(summary).values[metric].exclusive.total
    }

    /// `mpi_total` is the summary's. `None` for a call that is not MPI's.
    pub fn share_of_mpi(&self, summary: &Summary, metric: usize, mpi_total: f64) -> Option<f64> {
        (self.is_mpi).then(|| share(self.time(summary, metric), mpi_total))
    }
}

impl Summary {
    /// The exclusive value of all MPI calls, on all threads.
    pub fn mpi_total(&self, metric: usize) -> f64 {
        (self.timers.iter())
            .filter(|timer| timer.kind.is_flat() && is_mpi(timer))
            .map(|timer| timer.values[metric].exclusive.total)
            .sum()
    }
}

fn is_mpi(timer: &Timer) -> bool {
    timer.groups.split('|').any(|group| group.trim() == "MPI")
}

/// By a timer's place, and then by metric.
#[derive(Default)]
pub(super) struct Collector(Vec<Vec<ByRank>>);

impl Collector {
    pub fn add(&mut self, thread: ThreadId, timers: &Timers) {
        for (place, values) in timers.values_of_last_thread(|kind| kind == TimerKind::CallSite) {
            if self.0.len() <= place {
                self.0.resize_with(place + 1, Vec::new);
            }
            let sums = &mut self.0[place];
            sums.resize_with(values.len(), ByRank::default);
            for (sum, values) in sums.iter_mut().zip(values) {
                sum.add(thread.node, values.exclusive);
            }
        }
    }

    /// Takes the sites' own out of the events.
    pub fn finish(self, timers: &[Timer], events: &mut Vec<Event>, ranks: usize) -> Vec<Site> {
        let rows = (self.0.into_iter().enumerate()).filter(|(_, sums)| !sums.is_empty());
        let sites = rows.filter_map(|(place, sums)| {
            let (call, frames) = mpi::parse_site(&timers[place].name)?;
            let caller = |frame: mpi::Frame| Caller {
                function: frame.function.into(),
                file: frame.file.into(),
                line: frame.line,
            };
            Some(Site {
                timer: place,
                call: call.into(),
                stack: frames.map(caller).collect(),
                is_mpi: is_mpi(&timers[place]),
                over_ranks: sums.into_iter().map(|sum| sum.finish(ranks)).collect(),
                bytes: None,
                sizes: Vec::new(),
            })
        });
        let mut sites = Vec::from_iter(sites);
        let by_name: FxHashMap<&str, usize> = (sites.iter().enumerate())
            .map(|(place, site)| (&*timers[site.timer].name, place))
            .collect();
        for event in events.extract_if(.., |event| matches!(event.kind, EventKind::OfSite(_))) {
            let found = SiteEvent::parse(&event.name)
                .and_then(|(what, site)| Some((what, *by_name.get(site)?)));
            match found {
                Some((SiteEvent::Bytes, place)) => sites[place].bytes = Some(event),
                Some((SiteEvent::Time(least), place)) => sites[place].sizes.push(SizeClass {
                    bytes: least.map(|least| (least, mpi::most_of_class(least))),
                    times: event,
                }),
                None => {}
            }
        }
        for site in &mut sites {
            site.sizes.sort_by_key(|class| class.bytes);
        }
        sites
    }
}
