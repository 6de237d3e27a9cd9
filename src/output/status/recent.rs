//! What has happened between two statuses: the difference of two sets of totals.

use std::cmp::Reverse;
use std::hash::Hash;
use std::ptr;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tau_format::status::Call;

use super::mpi;
use crate::measure::clock::Rate;
use crate::measure::{Detail, Recorder};
use crate::settings::WALL_CLOCK;
use crate::symbols::walk::Code;

/// What time is charged to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Spot {
    Code(Code),
    /// An MPI call, whose samples would name only MPI's own functions; or, without samples, any timer.
    Timer(&'static str),
}

/// Since the process's start. Times are in nanoseconds.
#[derive(Default)]
pub struct Totals {
    pub taken_at: u64,
    pub spots: FxHashMap<Spot, u64>,
    /// By the kernel's number for the thread.
    pub cpu: FxHashMap<u32, u64>,
    /// By the recorder's.
    pub mpi: FxHashMap<u32, MpiTotals>,
}

#[derive(Default)]
pub struct MpiTotals {
    pub nanos: u64,
    /// Of all but tests.
    calls: u64,
    /// By the addresses of the timer and of the site, with zero for all its sites together.
    tests: FxHashMap<(usize, usize), u64>,
    /// When the first totals were taken since which it has only tested.
    polling_since: Option<u64>,
}

impl Totals {
    /// Tells of a thread that has called tests since the `earlier` totals, and nothing else of MPI.
    pub fn add_timers(
        &mut self,
        recorder: &Recorder,
        is_sampled: bool,
        earlier: &Self,
    ) -> Option<Call> {
        let (rate, mut own, mut tests) = (Rate::measured(), MpiTotals::default(), Vec::new());
        for (node, totals) in recorder.read(Detail::Totals).by_timer_in(WALL_CLOCK) {
            let (timer, name) = (node.timer(), mpi::name_of(node.timer()));
            if !is_sampled {
                let spot = Spot::Timer(name.unwrap_or(timer.label().text().trim_end()));
                *self.spots.entry(spot).or_default() += rate.nanos(totals.exclusive);
            }
            own.nanos += name.map_or(0, |_| rate.nanos(totals.inclusive));
            match name {
                Some(name) if mpi::is_test(name) => tests.push((timer, None, totals.calls)),
                Some(_) => own.calls += totals.calls,
                None => {}
            }
        }
        let sites = recorder.calls_by_site().map(|it| (it.0, Some(it.1), it.2));
        tests.extend(sites.filter(|it| mpi::name_of(it.0).is_some_and(mpi::is_test)));

        let before = earlier.mpi.get(&recorder.thread());
        let grown = tests.into_iter().filter_map(|(timer, site, calls)| {
            let site_address = site.map_or(0, |site| ptr::from_ref(site).addr());
            let key = (ptr::from_ref(timer).addr(), site_address);
            own.tests.insert(key, calls);
            let growth = calls.saturating_sub(*before?.tests.get(&key).unwrap_or(&0));
            (growth > 0).then_some(((site.is_some(), growth), timer, site))
        });
        let busiest = grown.max_by_key(|test| test.0);
        own.polling_since = (before.filter(|it| it.calls == own.calls && busiest.is_some()))
            .map(|before| before.polling_since.unwrap_or(earlier.taken_at));
        let since = own.polling_since;
        self.mpi.insert(recorder.thread(), own);
        let (_, timer, site) = busiest?;
        Some(Call {
            lasted: Duration::from_nanos(self.taken_at.saturating_sub(since?)),
            is_polling: true,
            ..mpi::call(timer, site)?
        })
    }

    pub fn most_in_mpi_since(&self, earlier: &Self) -> Duration {
        let growth = |(thread, now): (&u32, &MpiTotals)| {
            (now.nanos).saturating_sub(earlier.mpi.get(thread).map_or(0, |it| it.nanos))
        };
        Duration::from_nanos(self.mpi.iter().map(growth).max().unwrap_or(0))
    }

    pub fn spots_since(&self, earlier: &Self) -> Vec<(Spot, u64)> {
        let growth = |(&spot, now): (&Spot, &u64)| {
            let nanos = now.saturating_sub(*earlier.spots.get(&spot).unwrap_or(&0));
            (nanos > 0).then_some((spot, nanos))
        };
        self.spots.iter().filter_map(growth).collect()
    }
}

/// The sums for each name, the greatest first.
pub fn hottest<K: Hash + Ord>(times: impl Iterator<Item = (K, u64)>, most: usize) -> Vec<(K, u64)> {
    let mut sums = FxHashMap::<K, u64>::default();
    times.for_each(|(name, nanos)| *sums.entry(name).or_default() += nanos);
    let mut sums = Vec::from_iter(sums);
    sums.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
    sums.truncate(most);
    sums
}
