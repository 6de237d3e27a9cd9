//! What each stretch between snapshots was spent on.

use rustc_hash::FxHashMap;
use tau_format::read::{Options, Run, Visit};
use tau_format::{Profile, ReadError, ThreadId, names, runs};

/// What each timer's exclusive value grew by, over all threads, up to snapshots of one label.
#[derive(Default)]
struct Stretch {
    /// Microseconds since the thread's start: the latest over threads.
    end: u64,
    /// By metric and timer.
    growth: FxHashMap<String, FxHashMap<String, f64>>,
}

#[derive(Default)]
pub struct Snapshots {
    /// By label, and how often the thread had used that label before.
    stretches: FxHashMap<(String, usize), Stretch>,
    /// Of the thread being read: the uses of each label, and the last snapshot's values.
    uses: FxHashMap<String, usize>,
    last: FxHashMap<String, Vec<f64>>,
    /// Each thread's process, to tell this run's snapshots from another's.
    processes: FxHashMap<ThreadId, [Option<u64>; 2]>,
}

fn number(profile: &Profile, key: &str) -> Option<u64> {
    profile.metadata_value(key)?.parse().ok()
}

fn process_of(profile: &Profile) -> [Option<u64>; 2] {
    [runs::pid_of(profile), number(profile, "Timestamp")]
}

impl Snapshots {
    pub fn add(&mut self, visit: Visit) {
        if let Some((label, timestamp)) = visit.snapshot {
            self.add_stretch(visit.profile, label, timestamp);
        }
        if visit.is_last {
            self.processes
                .insert(visit.profile.id, process_of(visit.profile));
            self.uses.clear();
            self.last.clear();
        }
    }

    fn add_stretch(&mut self, profile: &Profile, label: &str, timestamp: u64) {
        let uses = self.uses.entry(label.into()).or_default();
        *uses += 1;
        let stretch = self.stretches.entry((label.into(), *uses)).or_default();
        let start = number(profile, "Starting Timestamp").unwrap_or(timestamp);
        stretch.end = stretch.end.max(timestamp.saturating_sub(start));

        let mut now: FxHashMap<String, Vec<f64>> = FxHashMap::default();
        for row in profile.timers.iter().filter(|row| row.kind().is_flat()) {
            let sums =
                (now.entry(names::plain(&row.name))).or_insert_with(|| vec![0.0; row.values.len()]);
            (sums.iter_mut().zip(&row.values)).for_each(|(sum, values)| *sum += values.exclusive);
        }
        for (place, metric) in profile.metrics.iter().enumerate() {
            let growth = stretch.growth.entry(metric.clone()).or_default();
            for (name, sums) in &now {
                let before = self.last.get(name).and_then(|sums| sums.get(place));
                let grown = sums[place] - before.unwrap_or(&0.0);
                if grown > 0.0 {
                    *growth.entry(name.clone()).or_default() += grown;
                }
            }
        }
        self.last = now;
    }

    /// Adds those of the snapshot files that the run's own processes wrote.
    pub fn add_beside(
        &mut self,
        run: &Run,
        is_wanted: &(dyn Fn(ThreadId) -> bool + Sync),
    ) -> Result<(), ReadError> {
        let outcome = run.read(Options::WITHOUT_DISTRIBUTIONS, is_wanted, &mut |visit| {
            if self.processes.get(&visit.profile.id) == Some(&process_of(visit.profile)) {
                self.add(visit);
            }
            Ok(())
        });
        outcome.map(drop).inspect_err(|_| self.stretches.clear())
    }

    /// In order of time. A lone snapshot has nothing that the profile has not.
    pub fn intervals(&self, metric: &str) -> Vec<Interval<'_>> {
        let mut stretches =
            Vec::from_iter(self.stretches.iter().filter(|_| self.stretches.len() > 1));
        stretches.sort_by_key(|(key, stretch)| (stretch.end, *key));
        let intervals = stretches.into_iter().map(|((label, _), stretch)| {
            let growth = stretch.growth.get(metric).into_iter().flatten();
            Interval {
                label,
                end: stretch.end,
                growth: growth.map(|(name, value)| (&**name, *value)).collect(),
            }
        });
        intervals.collect()
    }
}

pub struct Interval<'a> {
    pub label: &'a str,
    /// Microseconds since the start.
    pub end: u64,
    /// Of each timer's exclusive value.
    pub growth: Vec<(&'a str, f64)>,
}
