//! The time of the whole run, or of a part of it, at each size.

use std::collections::BTreeMap;

use statrs::statistics::{Data, Median};

use super::model::{LEAST_SIZES, Model, Point};
use super::run::{Run, Spent};
use super::sizes::Repeats;
use super::{ENOUGH_EFFICIENCY, Law};
use crate::diff::matches;

/// A part that takes or loses less than this of the run is not worth a word or a model.
const LEAST_SHARE: f64 = 0.01;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Run,
    Timer,
    Function,
    Site,
}

/// Over the repeats of one size.
#[derive(Clone, Copy)]
pub struct Times {
    pub median: f64,
    pub min: f64,
    pub max: f64,
    /// What sampling leaves uncertain of the median.
    variance: f64,
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    Data::new(Vec::from_iter(values)).median()
}

impl Times {
    /// Each repeat's time and variance.
    fn of(repeats: &[[f64; 2]]) -> Self {
        let times = || repeats.iter().map(|it| it[0]);
        Self {
            median: median(times()),
            min: times().fold(f64::INFINITY, f64::min),
            max: times().fold(0.0, f64::max),
            variance: median(repeats.iter().map(|it| it[1])) / repeats.len() as f64,
        }
    }
}

/// Whatever takes a size, takes its place among the study's.
pub struct Curve {
    pub kind: Kind,
    pub name: String,
    pub is_wait: bool,
    pub is_partial: bool,
    pub times: Vec<Times>,
    /// What the times would be if it scaled perfectly from the smallest size.
    pub ideal: Vec<f64>,
    /// The size from which its efficiency stays too low, if that matters and is no noise.
    pub stops_at: Option<usize>,
    pub model: Option<Model>,
}

impl Curve {
    fn new(kind: Kind, name: String, times: Vec<Times>, sizes: &[Repeats], law: Law) -> Self {
        let ideal = |at: &Repeats| times[0].median * law.ideal(sizes[0].size, at.size);
        Self {
            kind,
            name,
            is_wait: false,
            is_partial: false,
            ideal: sizes.iter().map(ideal).collect(),
            times,
            stops_at: None,
            model: None,
        }
    }

    pub(super) fn of_whole(sizes: &[Repeats], law: Law) -> Self {
        let times =
            |at: &Repeats| Times::of(&Vec::from_iter(at.runs.iter().map(|it| [it.time, 0.0])));
        let times = Vec::from_iter(sizes.iter().map(times));
        Self::new(Kind::Run, "(whole run)".into(), times.clone(), sizes, law)
            .judged(&times, sizes, law)
    }

    /// A run that lacks a part counts, with no time.
    pub(super) fn of_parts(kind: Kind, whole: &Self, sizes: &[Repeats], law: Law) -> Vec<Self> {
        let runs = sizes.iter().flat_map(|at| &at.runs);
        let runs = Vec::from_iter(runs.map(|run| parts_of(run, kind)));
        let names = runs
            .iter()
            .map(|run| run.iter().map(|it| &*it.name).collect());
        let curve = |(name, members): (String, Vec<(usize, usize)>)| {
            let mut of_runs = vec![[0.0; 2]; runs.len()];
            let members = Vec::from_iter(members.into_iter().map(|(run, place)| {
                let (spent, [time, variance]) = (&runs[run][place], of_runs[run]);
                of_runs[run] = [time + spent.time, variance + spent.variance];
                spent
            }));
            let mut rest = &of_runs[..];
            let times = (sizes.iter()).filter_map(|at| rest.split_off(..at.runs.len()));
            let curve = Self {
                is_wait: members.iter().any(|it| it.is_wait),
                is_partial: members.iter().any(|it| it.is_partial),
                ..Self::new(kind, name, times.map(Times::of).collect(), sizes, law)
            };
            curve.judged(&whole.times, sizes, law)
        };
        (matched(kind, &Vec::from_iter(names)).into_iter().map(curve)).collect()
    }

    fn judged(mut self, whole: &[Times], sizes: &[Repeats], law: Law) -> Self {
        let floor = |size: usize| LEAST_SHARE * whole[size].median;
        let (all, last) = (0..sizes.len(), sizes.len() - 1);
        if self.is_partial || all.clone().all(|it| self.times[it].median < floor(it)) {
            return self;
        }
        let is_poor = |&size: &usize| {
            let (now, first) = (self.times[size], self.times[0]);
            let scale = law.ideal(sizes[0].size, sizes[size].size);
            let deviation = (now.variance + first.variance * scale * scale).sqrt();
            // The largest of many sampled values is this many deviations too large, by chance.
            let by_chance = 2.0 + (2.0 * (sizes[size].runs[0].threads as f64).ln()).sqrt();
            self.ideal[size] < ENOUGH_EFFICIENCY * now.median
                && self.lost(size) >= floor(size).max(by_chance * deviation)
                && now.min > first.max * scale
        };
        self.stops_at = (1..=last).rev().take_while(is_poor).last();
        // A rank that is alone waits for nobody, which follows no law of the larger sizes.
        let is_alone = self.is_wait && sizes[0].runs[0].threads == 1 && last >= LEAST_SIZES;
        let points = all.skip(is_alone.into()).map(|size| Point {
            size: sizes[size].size as f64,
            time: self.times[size].median,
            floor: floor(size),
        });
        if can_be_modelled(sizes) {
            self.model = Model::fit(&Vec::from_iter(points), law == Law::Strong);
        }
        self
    }

    /// `None` where it takes no time.
    pub fn efficiency(&self, size: usize) -> Option<f64> {
        Some(self.ideal[size] / self.times[size].median).filter(|it| it.is_finite())
    }

    pub fn lost(&self, size: usize) -> f64 {
        self.times[size].median - self.ideal[size]
    }
}

pub fn can_be_modelled(sizes: &[Repeats]) -> bool {
    sizes.len() >= LEAST_SIZES && !sizes.iter().any(|at| at.crowding().is_some())
}

fn parts_of(run: &Run, kind: Kind) -> &[Spent] {
    match kind {
        Kind::Run => &[],
        Kind::Timer => &run.timers,
        Kind::Function => run.functions.as_deref().unwrap_or_default(),
        Kind::Site => &run.sites,
    }
}

/// Each part's name, and its runs with its places among their names.
fn matched(kind: Kind, runs: &[Vec<&str>]) -> Vec<(String, Vec<(usize, usize)>)> {
    let mut by_name: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    if kind != Kind::Site {
        return (matches(runs).into_iter().map(|it| (it.name, it.members))).collect();
    }
    for (run, names) in runs.iter().enumerate() {
        for (place, name) in names.iter().enumerate() {
            by_name.entry(name).or_default().push((run, place));
        }
    }
    (by_name.into_iter().map(|(name, all)| (name.into(), all))).collect()
}
