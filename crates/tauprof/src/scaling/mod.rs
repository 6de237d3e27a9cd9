//! How a program's time changes with its size, and which of its parts hold it back.
//!
//! Times are wall-clock microseconds without MPI's start and end, and medians over the repeats.

mod curve;
pub mod model;
mod run;
mod sizes;

use std::collections::BTreeSet;

use crate::error::Result;
use curve::median;
pub use curve::{Curve, Kind, can_be_modelled};
pub use run::Run;
pub use sizes::{Basis, Repeats};

/// As the POP centre of excellence has it.
pub const ENOUGH_EFFICIENCY: f64 = 0.8;

#[derive(Clone, Copy, PartialEq)]
pub enum Law {
    /// The problem is fixed.
    Strong,
    /// It grows with the size.
    Weak,
}

impl Law {
    /// The time at `size`, as a part of that at `first`.
    fn ideal(self, first: u64, size: u64) -> f64 {
        match self {
            Self::Strong => first as f64 / size as f64,
            Self::Weak => 1.0,
        }
    }
}

/// POP's, at one size.
#[derive(Clone, Copy)]
pub struct Efficiencies {
    pub load_balance: f64,
    pub communication: f64,
    /// The useful time that perfect scaling would need, as a part of what it took.
    pub computation: Option<f64>,
}

impl Efficiencies {
    pub fn parallel(self) -> f64 {
        self.load_balance * self.communication
    }

    pub fn global(self) -> Option<f64> {
        Some(self.parallel() * self.computation?)
    }
}

/// Whatever takes a size, takes its place in `sizes`.
pub struct Study {
    pub law: Law,
    pub basis: Basis,
    /// The smallest first.
    pub sizes: Vec<Repeats>,
    pub whole: Curve,
    /// Those that lose most at the largest size first.
    pub parts: Vec<Curve>,
}

impl Study {
    /// `given` has a size for each run.
    pub fn of(runs: Vec<Run>, given: Option<Vec<u64>>, law: Law) -> Result<Self> {
        let are_sampled = runs.iter().all(|run| run.functions.is_some());
        // A serial run has none to have.
        let have_sites = runs
            .iter()
            .all(|run| !run.sites.is_empty() || run.start_and_end == 0.0);
        let (basis, sizes) = sizes::group(runs, given)?;
        let whole = Curve::of_whole(&sizes, law);
        let kinds = [
            (Kind::Timer, true),
            (Kind::Function, are_sampled),
            (Kind::Site, have_sites),
        ];
        let kinds = kinds.into_iter().filter(|kind| kind.1);
        let mut parts =
            Vec::from_iter(kinds.flat_map(|kind| Curve::of_parts(kind.0, &whole, &sizes, law)));
        let last = sizes.len() - 1;
        parts.sort_by(|a, b| b.lost(last).total_cmp(&a.lost(last)));
        Ok(Self {
            law,
            basis,
            sizes,
            whole,
            parts,
        })
    }

    pub fn last(&self) -> usize {
        self.sizes.len() - 1
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run> + Clone {
        self.sizes.iter().flat_map(|at| &at.runs)
    }

    /// How many times the smallest it is.
    pub fn growth(&self, size: usize) -> f64 {
        self.sizes[size].size as f64 / self.sizes[0].size as f64
    }

    /// Of the work done in a given time, and so for a growing problem the scaled speed-up.
    pub fn speed_up(&self, curve: &Curve, size: usize) -> Option<f64> {
        Some(curve.efficiency(size)? * self.growth(size))
    }

    pub fn start_and_end(&self, size: usize) -> f64 {
        median(self.sizes[size].runs.iter().map(|run| run.start_and_end))
    }

    pub fn efficiencies(&self, size: usize) -> Option<Efficiencies> {
        let medians = |at: &Repeats| {
            let of_run = |run: &Run| {
                let (factors, useful) = run.factors?;
                let of_each = useful / run.threads as f64;
                Some([factors.load_balance, factors.communication, of_each])
            };
            let all: Vec<_> = at.runs.iter().map(of_run).collect::<Option<_>>()?;
            Some([0, 1, 2].map(|figure| median(all.iter().map(|run| run[figure]))))
        };
        let (first, at) = (&self.sizes[0], &self.sizes[size]);
        let [load_balance, communication, useful] = medians(at)?;
        let ideal = medians(first).map(|[.., useful]| useful * self.law.ideal(first.size, at.size));
        Some(Efficiencies {
            load_balance,
            communication,
            computation: ideal
                .map(|ideal| ideal / useful)
                .filter(|it| it.is_finite()),
        })
    }

    /// What may make the figures mislead.
    pub fn warnings(&self) -> Vec<String> {
        /// Of the median.
        const WIDE: f64 = 0.2;
        let counted = |at: &Repeats| self.basis.counted(at.size);
        let of_runs = self.runs().flat_map(|run| {
            (run.notices.iter()).map(|notice| format!("{}: {notice}", run.path.display()))
        });
        let mut all = Vec::from_iter(of_runs);
        let crowded = Vec::from_iter(self.sizes.iter().filter_map(Repeats::crowding));
        all.extend((!crowded.is_empty()).then(|| {
            let crowded = crowded.join(", ");
            format!("{crowded}. Those runs show the machine's limit, and not the program's.")
        }));
        let programs = self.runs().map(|run| &*run.program);
        let programs = BTreeSet::from_iter(programs.filter(|name| !name.is_empty()));
        let commands = BTreeSet::from_iter(self.runs().filter_map(|run| run.command.as_ref()));
        if programs.len() > 1 {
            let programs = Vec::from_iter(programs).join(", ");
            all.push(format!("The runs are of different programs: {programs}."));
        } else if commands.len() > 1 && self.law == Law::Strong {
            let cure = "If the problem grows with the size, give --weak.";
            all.push(format!("The runs' command lines differ. {cure}"));
        }
        for (at, times) in self.sizes.iter().zip(&self.whole.times) {
            all.extend((times.max - times.min > WIDE * times.median).then(|| {
                let (size, apart) = (counted(at), 100.0 * (times.max / times.min - 1.0));
                format!("The repeats at {size} differ by up to {apart:.0}%.")
            }));
        }
        let has_samples = |has| self.runs().any(|run| run.functions.is_some() == has);
        if has_samples(true) && has_samples(false) {
            all.push("Not every run has samples, so functions are left out.".into());
        }
        if (self.parts.iter()).all(|part| part.kind != Kind::Site)
            && self.runs().any(|run| !run.sites.is_empty())
        {
            all.push("Not every run has call sites, so they are left out.".into());
        }
        let throttled = self.parts.iter().filter(|part| part.is_partial).count();
        if throttled > 0 {
            let timers = crate::units::counted(throttled as u64, "timer");
            all.push(format!(
                "Throttling has changed the time of {timers}, which get no verdict."
            ));
        }
        all
    }
}
