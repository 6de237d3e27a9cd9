//! What changed between two runs, timer by timer.

use rustc_hash::FxHashMap;

use crate::summary::Summary;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Measure {
    #[default]
    Exclusive,
    Inclusive,
}

/// Means over all the run's threads, so that runs of different sizes compare.
#[derive(Clone, Copy, Default)]
pub struct Side {
    pub value: f64,
    pub calls: f64,
}

pub struct Change {
    pub name: String,
    pub before: Option<Side>,
    pub after: Option<Side>,
}

impl Change {
    pub fn values(&self) -> [f64; 2] {
        [self.before, self.after].map(|side| side.unwrap_or_default().value)
    }

    pub fn difference(&self) -> f64 {
        let [before, after] = self.values();
        after - before
    }

    /// Infinite for what took nothing before.
    pub fn percent(&self) -> f64 {
        match self.difference() {
            0.0 => 0.0,
            difference => 100.0 * difference / self.values()[0],
        }
    }
}

pub struct Comparison {
    /// Of the longest thread.
    pub whole: Change,
    /// The largest difference first.
    pub timers: Vec<Change>,
    /// The mean thread's total, in each run.
    totals: [f64; 2],
}

impl Comparison {
    /// Each run comes with the place of the metric.
    pub fn new(runs: [(&Summary, usize); 2], measure: Measure) -> Self {
        let (mut timers, mut places) = (Vec::new(), FxHashMap::default());
        for (is_after, (summary, metric)) in [false, true].into_iter().zip(runs) {
            let threads = summary.threads.len() as f64;
            for timer in summary.timers.iter().filter(|timer| timer.kind.is_flat()) {
                let place = *places
                    .entry(without_lines(&timer.name))
                    .or_insert_with_key(|name| {
                        timers.push(Change {
                            name: name.clone(),
                            before: None,
                            after: None,
                        });
                        timers.len() - 1
                    });
                let Change { before, after, .. } = &mut timers[place];
                let side = if is_after { after } else { before }.get_or_insert_default();
                let values = &timer.values[metric];
                let spread = if measure == Measure::Exclusive {
                    values.exclusive
                } else {
                    values.inclusive
                };
                side.value += spread.total / threads;
                side.calls += timer.calls as f64 / threads;
            }
        }
        timers.sort_by(|a, b| b.difference().abs().total_cmp(&a.difference().abs()));
        let [before, after] = runs.map(|(summary, metric)| {
            Some(Side {
                value: summary.longest_thread(metric),
                calls: 1.0,
            })
        });
        Self {
            whole: Change {
                name: "(whole run)".into(),
                before,
                after,
            },
            timers,
            totals: runs
                .map(|(summary, metric)| summary.total(metric) / summary.threads.len() as f64),
        }
    }

    /// Whether it takes at least this share of either run. Smaller timers are mostly noise.
    pub fn matters(&self, change: &Change, least_percent: f64) -> bool {
        (change.values().iter().zip(self.totals))
            .any(|(value, total)| 100.0 * value >= least_percent * total)
    }
}

/// `f [{a.c} {13,1}-{16,1}]` becomes `f [{a.c}]`: an edit above a function does not make it another.
fn without_lines(name: &str) -> String {
    let shortened = || {
        let (before, rest) = name.split_once(" [{")?;
        let (file, rest) = rest.split_once("} {")?;
        Some(format!("{before} [{{{file}}}]{}", rest.split_once("}]")?.1))
    };
    shortened().unwrap_or_else(|| name.into())
}
