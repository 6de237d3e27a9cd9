//! Names the code in which some ranks spend more time than the others, or in which a sum of stacks lies.

use super::largest_by;
use super::words::Place;
use crate::summary::accounts::StackSums;
use crate::summary::{Summary, share};

/// A function explains a difference if it has this part of it. Over a half, so that those which do
/// lie on one path.
pub const EXPLAINS: f64 = 0.6;
/// A rank does a thing alone if the others have less than this part of its time there.
pub const ALONE_BELOW: f64 = 0.03;

/// The counts of ranks: those of a group whose values were summed, the whole group, and all.
#[derive(Clone, Copy)]
pub struct Groups {
    pub summed: f64,
    pub inside: f64,
    pub all: f64,
}

impl Groups {
    /// From the sum over those of the group, and that over all ranks.
    pub fn mean_outside(self, of_some: f64, of_all: f64) -> f64 {
        share(
            of_all - of_some / self.summed * self.inside,
            self.all - self.inside,
        )
        .max(0.0)
    }
}

pub struct Culprit {
    pub place: Place,
    /// The time there, above that of the others.
    pub excess: f64,
    pub is_alone: bool,
    pub is_sampled: bool,
}

pub struct Contrast<'a> {
    pub summary: &'a Summary,
    pub sums: &'a StackSums,
    /// How many those are of.
    pub ranks: f64,
    /// The ranks outside a group, by the sums over that and over all.
    pub against: Option<(Groups, &'a StackSums, &'a StackSums)>,
}

impl<'a> Contrast<'a> {
    /// Against nothing.
    pub fn of_sums(summary: &'a Summary, sums: &'a StackSums) -> Self {
        Self {
            summary,
            sums,
            ranks: 1.0,
            against: None,
        }
    }

    fn means(&self, value: impl Fn(&StackSums) -> f64) -> [f64; 2] {
        let outside =
            |(groups, some, all): (Groups, _, _)| groups.mean_outside(value(some), value(all));
        [
            value(self.sums) / self.ranks,
            self.against.map_or(0.0, outside),
        ]
    }

    fn excess(&self, value: impl Fn(&StackSums) -> f64) -> f64 {
        let [inside, outside] = self.means(value);
        inside - outside
    }

    pub fn whole(&self) -> f64 {
        self.excess(|sums| sums.time)
    }

    /// How many samples that is.
    pub fn samples(&self) -> f64 {
        let period = share(self.sums.time, self.sums.samples as f64);
        share(self.whole() * self.ranks, period)
    }

    pub fn total(&self, function: usize) -> f64 {
        self.excess(|sums| sums.of(function).total)
    }

    /// The part of the group's time in the function that is excess.
    fn purity(&self, function: usize) -> f64 {
        share(
            self.total(function),
            self.means(|sums| sums.of(function).total)[0],
        )
    }

    fn place(&self, function: usize) -> Option<Place> {
        let mut lines = Vec::from_iter(self.sums.lines.keys().filter(|it| it.0 == function));
        lines.sort_unstable();
        let excess = |key: &&_| self.excess(|sums| sums.lines.get(*key).copied().unwrap_or(0.0));
        let line = largest_by(lines, excess).map_or(0, |key| key.1);
        Place::of_function(self.summary, function, line)
    }

    pub fn culprit(&self) -> Option<Culprit> {
        /// A callee of this part is worth naming in place of a caller that only passes it on.
        const NOTABLE: f64 = 0.2;
        /// With fewer samples, the others may lack one by chance.
        const TO_BE_SURE: f64 = 15.0;
        let whole = Some(self.whole()).filter(|&whole| whole > 0.0)?;
        let met = (0..self.sums.functions.len()).filter(|&it| self.sums.of(it).total > 0.0);
        let mut path = Vec::from_iter(met.clone().filter(|&it| self.total(it) >= EXPLAINS * whole));
        path.sort_by(|&a, &b| (self.sums.of(a).depth()).total_cmp(&self.sums.of(b).depth()));
        let is_alone = self.samples() >= TO_BE_SURE
            && path.iter().any(|&it| self.purity(it) > 1.0 - ALONE_BELOW);
        let own = |function: &usize| self.excess(|sums| sums.of(*function).own);
        let mut leaves = Vec::from_iter(met.filter(|it| own(it) >= NOTABLE * whole));
        leaves.sort_by(|a, b| own(b).total_cmp(&own(a)));
        leaves.truncate(2);
        let telling = self.telling(&path);
        let is_vague = telling
            .last()
            .is_none_or(|&it| self.is_main(it) && own(&it) < NOTABLE * whole);
        let (named, joint, excess) = match is_vague && !leaves.is_empty() {
            true => (&leaves, " and ", leaves.iter().map(own).sum()),
            false => (&telling, " > ", self.total(*telling.last()?)),
        };
        let places = Vec::from_iter(named.iter().filter_map(|&it| self.place(it)));
        Some(Culprit {
            place: Place {
                text: Vec::from_iter(places.iter().map(|it| &*it.text)).join(joint),
                subject: if is_vague {
                    places.first()
                } else {
                    places.last()
                }?
                .subject,
            },
            excess,
            is_alone,
            is_sampled: true,
        })
    }

    fn is_main(&self, function: usize) -> bool {
        let samples = self.summary.samples.as_ref();
        samples.is_some_and(|it| ["main", "MAIN__"].contains(&&*it.functions[function].name))
    }

    /// Of a path: the function in which the group begins to differ from the rest, and the innermost.
    /// If there is no such beginning, the last few.
    fn telling(&self, path: &[usize]) -> Vec<usize> {
        /// The rise in purity from a caller to its callee that singles the callee out.
        const RISE: f64 = 1.25;
        /// The letters of names that a sentence can bear.
        const ROOM: usize = 48;
        const MOST: usize = 3;
        let Some((&innermost, callers)) = path.split_last() else {
            return Vec::new();
        };
        let rise = |pair: &&[usize]| share(self.purity(pair[1]), self.purity(pair[0]));
        if let Some(pair) = largest_by(path.windows(2), rise).filter(|pair| rise(pair) >= RISE) {
            let mut kept = vec![pair[1], innermost];
            kept.dedup();
            return kept;
        }
        let functions = self
            .summary
            .samples
            .as_ref()
            .map_or(&[][..], |it| &it.functions);
        let (mut kept, mut letters) = (vec![innermost], functions[innermost].name.len());
        for &caller in callers.iter().rev().take(MOST - 1) {
            letters += functions[caller].name.len();
            if letters > ROOM || self.is_main(caller) {
                break;
            }
            kept.insert(0, caller);
        }
        kept
    }
}
