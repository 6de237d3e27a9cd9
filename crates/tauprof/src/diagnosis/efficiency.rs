//! The efficiencies of the POP centre of excellence. Each is a fraction, and 0.8 is thought enough.

use super::{Case, mean, most};
use crate::summary::accounts::Account;
use crate::summary::{Summary, share};

#[derive(Clone, Copy)]
pub struct Factors {
    /// The mean useful time, as a part of the largest.
    pub load_balance: f64,
    /// The largest useful time, as a part of the run.
    pub communication: f64,
}

impl Factors {
    fn of(mean: f64, most: f64, elapsed: f64) -> Self {
        Self {
            load_balance: if most > 0.0 { mean / most } else { 1.0 },
            communication: most / elapsed,
        }
    }

    pub fn parallel(self) -> f64 {
        self.load_balance * self.communication
    }

    fn product(self) -> String {
        format!(
            "{:.2} = load balance {:.2} × communication {:.2}",
            self.parallel(),
            self.load_balance,
            self.communication
        )
    }
}

pub struct Efficiencies {
    /// Over all threads, with the time outside both MPI and OpenMP as useful.
    pub overall: Factors,
    /// Over ranks, with OpenMP's time as useful. `None` for a single rank.
    pub mpi: Option<Factors>,
    /// The overall factors divided by MPI's. `None` without teams that can be compared.
    pub openmp: Option<Factors>,
    /// From a trace, the two factors of MPI's communication: serialization and transfer.
    pub replayed: Option<[f64; 2]>,
    /// Of all threads together.
    pub useful: f64,
}

/// The useful time of a rank's lead and team: in all, and of the thread that has most.
pub(super) fn work_of_threads(rank: &Account) -> (f64, f64) {
    let team = &rank.team;
    let of_lead = (rank.lead.useful() - team.in_regions + team.leads_work).max(0.0);
    (
        of_lead + team.helpers_work,
        of_lead.max(team.most_helpers_work),
    )
}

impl Efficiencies {
    /// Those of the diagnosis, without the search for findings.
    pub fn of_run(summary: &Summary) -> Option<Self> {
        let case = Case::of(summary, None)?;
        Self::of(&case).filter(|_| !case.accounts.has_mpi || case.obstacle_to_comparing().is_none())
    }

    /// `None` for a run that is not parallel in a way that is measured.
    pub(super) fn of(case: &Case) -> Option<Self> {
        let useful = case.ranks.iter().map(|rank| rank.lead.useful());
        let of_ranks = Factors::of(mean(useful.clone()), most(useful.clone()), case.elapsed);
        let has_ranks = case.ranks.len() > 1;
        let mpi = (case.accounts.has_mpi && has_ranks).then_some(of_ranks);
        let has_teams = case.ranks.iter().any(|rank| rank.team.threads > 1)
            && case
                .summary
                .openmp
                .as_ref()
                .is_some_and(|it| it.has_one_team())
            && (mpi.is_some() || !has_ranks);
        let replayed = case
            .trace
            .and_then(|trace| trace.efficiency)
            .filter(|_| mpi.is_some());
        let replayed = replayed.map(|it| [it.serialization(), it.transfer()]);
        if !has_teams {
            return mpi.map(|overall| Self {
                overall,
                mpi,
                openmp: None,
                replayed,
                useful: useful.sum(),
            });
        }
        let works = case.ranks.iter().map(work_of_threads);
        let (useful, most) = (
            works.clone().map(|it| it.0).sum(),
            most(works.map(|it| it.1)),
        );
        let threads = case.ranks.iter().map(Account::threads).sum::<f64>();
        let overall = Factors::of(useful / threads, most.min(case.elapsed), case.elapsed);
        Some(Self {
            overall,
            mpi,
            openmp: Some(Factors {
                load_balance: share(overall.load_balance, of_ranks.load_balance),
                communication: share(overall.communication, of_ranks.communication),
            }),
            replayed,
            useful,
        })
    }

    /// Each with its label.
    pub(super) fn sentences(&self) -> Vec<(&'static str, String)> {
        let mut all = vec![("Parallel efficiency", self.overall.product())];
        if let Some((mpi, openmp)) = self.mpi.zip(self.openmp) {
            let parts = format!("MPI {}; OpenMP {}", mpi.product(), openmp.product());
            all.push(("Of that", parts));
        }
        all.extend(self.replayed.map(|[serialization, transfer]| {
            let factors = format!("serialization {serialization:.2} × transfer {transfer:.2}");
            ("MPI's communication, by the trace", factors)
        }));
        all
    }
}
