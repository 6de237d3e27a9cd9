//! What a trace adds: each call's waits exactly, and who caused them.

use rustc_hash::{FxHashMap, FxHashSet};
use tau_format::names;
use tau_format::names::calls::Call;

use super::calls::MpiCall;
use super::words::time;
use super::{Case, largest_by};
use crate::summary::share;
use crate::trace::waits::{Activity, Analysis, ByRank, Wait};

/// The waits in one call, of any pattern and under any timer.
#[derive(Default)]
pub(super) struct Traced<'a>(Vec<&'a Wait>);

/// Gives each call its waits. Where the profile has no sites, a function has those of all its sites.
pub(super) fn attach<'a>(case: &Case<'a>, calls: &mut [MpiCall<'a>]) {
    let Some(trace) = case.trace else {
        return;
    };
    let name = |call: &MpiCall| &*case.summary.timers[call.timer].name;
    let places = FxHashMap::from_iter(calls.iter().map(name).zip(0usize..));
    let mut all = Vec::from_iter(calls.iter().map(|_| Traced::default()));
    // Where the trace names a site otherwise, the profile's estimate is all there is.
    let mut unmatched = FxHashSet::default();
    for wait in trace.waits.iter().filter(|wait| !wait.is_doubtful) {
        let mut spellings = wait.call.site.iter().chain([&wait.call.name]);
        match spellings.find_map(|it| places.get(&*names::plain(it))) {
            Some(&place) => all[place].0.push(wait),
            None => _ = unmatched.insert(wait.call.name.trim_end()),
        }
    }
    for (call, traced) in calls.iter_mut().zip(all) {
        let is_matched = call
            .site
            .is_none_or(|site| !unmatched.contains(&*site.call));
        // A trace has no waits between polls, nor within other calls.
        let is_covered = !matches!(call.kind, Call::Poll | Call::Other) || !traced.0.is_empty();
        call.traced = (is_matched && is_covered).then_some(traced);
    }
}

impl<'a> Traced<'a> {
    pub fn longest(&self) -> Option<&'a Wait> {
        self.0.first().copied()
    }

    /// The mean of these ranks, which are in rising order.
    pub fn mean_wait(&self, ranks: &[i32]) -> f64 {
        let all = self.0.iter().flat_map(|wait| &wait.waiting);
        let theirs = all.filter(|it| ranks.binary_search(&it.0).is_ok());
        share(theirs.map(|it| it.1 as f64).sum(), ranks.len() as f64)
    }

    pub fn waiting_ranks(&self) -> Vec<i32> {
        self.chief(|wait| &wait.waiting)
    }

    pub fn late_ranks(&self) -> Vec<i32> {
        self.chief(|wait| &wait.causing)
    }

    /// Those that have about as much as any.
    fn chief(&self, side: fn(&Wait) -> &ByRank) -> Vec<i32> {
        /// Of the most.
        const LEAST: f64 = 0.3;
        let mut sums = FxHashMap::<i32, f64>::default();
        for &(rank, micros) in self.0.iter().flat_map(|wait| side(wait)) {
            *sums.entry(rank).or_default() += micros as f64;
        }
        let least = LEAST * super::most(sums.values().copied());
        let mut ranks = Vec::from_iter(sums.into_iter().filter(|it| it.1 >= least).map(|it| it.0));
        ranks.sort_unstable();
        ranks
    }
}

/// The work that lengthens the critical path most, if it explains much of `gain`.
pub(super) fn on_critical_path(trace: &Analysis, gain: f64) -> Option<String> {
    let work = (trace.path.iter()).filter(|part| !matches!(part.activity, Activity::Mpi(_)));
    let part =
        largest_by(work, |part| part.imbalance()).filter(|it| 3.0 * it.imbalance() >= gain)?;
    let what = match &part.activity {
        Activity::WorkBefore(call) => format!(
            "the work before {}",
            super::words::call(&call.name, &call.stack)
        ),
        other => super::words::timer(&other.label()),
    };
    Some(format!(
        "on the critical path, {what} takes {} more than on the mean rank",
        time(part.imbalance())
    ))
}
