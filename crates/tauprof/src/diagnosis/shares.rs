//! The parts of the cores' time. MPI's start and end are in none.

use super::Case;
use super::words::percent;
use crate::summary::accounts::IoSource;
use crate::summary::share;

/// Fractions that add up to one. `None` is for what the run has not measured, or does not have.
pub struct Shares {
    pub compute: f64,
    /// The part of `compute` in which threads slept.
    pub asleep: f64,
    pub mpi: Option<f64>,
    pub openmp_idle: Option<f64>,
    pub io: Option<f64>,
    pub is_io_sampled: bool,
}

impl Shares {
    /// `None` if nothing tells one part from another.
    pub(super) fn of(case: &Case) -> Option<Self> {
        let (accounts, openmp) = (case.accounts, case.summary.openmp.as_ref());
        let [mut whole, mut mpi, mut idle, mut io, mut asleep] = [0.0; 5];
        for rank in case.ranks {
            let (lead, team, others) = (&rank.lead, &rank.team, &rank.others);
            // A lead that sleeps while other threads work is waiting for them.
            let (left_out, slept) = match 2.0 * others.busy >= lead.asleep {
                true => (lead.asleep, 0.0),
                false => (0.0, lead.asleep),
            };
            // While the lead is in MPI, so is its whole team.
            let unused = match team.threads {
                0 => lead.mpi + lead.openmp_waits,
                _ => rank.threads() * lead.elapsed - super::efficiency::work_of_threads(rank).0,
            };
            let in_mpi = (rank.threads() * lead.mpi).min(unused);
            let in_mpi_io = in_mpi * share(lead.mpi_io, lead.mpi);
            whole += rank.threads() * lead.elapsed - left_out + others.busy;
            mpi += in_mpi - in_mpi_io + others.mpi;
            idle += unused - in_mpi + others.openmp_waits;
            io += in_mpi_io + lead.io + team.helpers_io + others.io;
            asleep += slept;
        }
        let part = |time: f64| share(time, whole).clamp(0.0, 1.0);
        let is_io_known = accounts.io_source != IoSource::Unknown;
        let compute = part(whole - mpi - idle - io);
        (accounts.has_mpi || openmp.is_some() || is_io_known).then(|| Self {
            compute,
            asleep: part(asleep).min(compute),
            mpi: accounts.has_mpi.then(|| part(mpi)),
            openmp_idle: openmp.map(|_| part(idle)),
            io: (is_io_known || io > 0.0).then(|| part(io)),
            is_io_sampled: accounts.io_source == IoSource::Samples,
        })
    }

    pub(super) fn sentence(&self) -> String {
        /// Less sleep is not worth a word.
        const NOTABLE: f64 = 0.05;
        let mut parts = vec![format!("compute {}", percent(self.compute))];
        if self.asleep >= NOTABLE {
            parts[0] += &format!(" ({} asleep)", percent(self.asleep));
        }
        parts.extend(self.mpi.map(|it| format!("MPI {}", percent(it))));
        parts.extend((self.openmp_idle).map(|it| format!("OpenMP idling {}", percent(it))));
        parts.push(match self.io {
            Some(io) if self.is_io_sampled => format!("I/O {} (sampled)", percent(io)),
            Some(io) => format!("I/O {}", percent(io)),
            None => "I/O not measured".into(),
        });
        parts.join(", ")
    }
}
