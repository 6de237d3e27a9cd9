//! Where each rank's wall-clock time went, in microseconds.
//!
//! A rank's *lead* is its first thread that calls MPI, or else its first thread. Only the few ranks
//! with the most work keep their rows and stacks, so memory does not follow ranks times timers.

mod cores;
mod details;
mod spent;

use rustc_hash::FxHashMap;
use tau_format::Profile;

use super::openmp::Member;
use super::samples::Sampling;
use super::{Thread, Timers};
pub use cores::Crowd;
pub use details::{Detail, Details, Row, StackSums};
pub use spent::{IoSource, Spent};

/// So many of a rank's MPI calls are remembered.
const LONGEST_CALLS: usize = 3;
/// A thread that runs for less than this part of its life needs no core of its own.
const BUSY_FROM: f64 = 0.1;

pub struct Accounts {
    /// In the order of the threads.
    pub ranks: Vec<Account>,
    pub has_all_ranks: bool,
    pub has_mpi: bool,
    pub io_source: IoSource,
    pub details: Details,
    /// Where busy threads outnumber the cores that they may use.
    pub crowds: Vec<Crowd>,
}

#[derive(Clone, Default)]
pub struct Account {
    pub rank: i32,
    /// The lead's place among the summary's threads.
    pub thread: usize,
    pub lead: Spent,
    pub team: Team,
    pub others: Others,
    /// The longest that the lead or any busy thread has waited for a core, if that is known.
    pub core_wait: Option<f64>,
    /// The places of the MPI sites that took longest, or of the timers if it has none, with their times.
    pub longest_calls: [(u32, f32); LONGEST_CALLS],
}

/// The threads of its OpenMP regions, with the lead. All zeros if it has none.
#[derive(Clone, Copy, Default)]
pub struct Team {
    pub threads: u32,
    pub in_regions: f64,
    pub leads_work: f64,
    /// Of the other members: in all, and of the one that has most.
    pub helpers_work: f64,
    pub most_helpers_work: f64,
    pub helpers_io: f64,
}

/// The threads that are neither lead nor team.
#[derive(Clone, Copy, Default)]
pub struct Others {
    /// Without their sleep, unless that is in I/O or MPI.
    pub busy: f64,
    pub io: f64,
    pub mpi: f64,
    pub openmp_waits: f64,
    /// Whether some thread, of the team too, computes or calls MPI while the lead may be in MPI.
    pub overlap_mpi: bool,
}

impl Account {
    pub fn threads(&self) -> f64 {
        self.team.threads.max(1).into()
    }

    /// Without what it has waited for a core.
    pub fn net_work(&self) -> f64 {
        self.lead.work() - self.lead.delay
    }

    pub fn time_in(&self, call: usize) -> f64 {
        let found = (self.longest_calls.iter()).find(|it| it.0 as usize == call);
        found.map_or(0.0, |it| it.1.into())
    }
}

impl Others {
    fn add(&mut self, spent: &Spent) {
        self.busy += (spent.elapsed - spent.asleep).min(spent.seen.unwrap_or(f64::MAX));
        self.io += spent.io + spent.mpi_io;
        self.mpi += spent.mpi - spent.mpi_io;
        self.openmp_waits += spent.openmp_waits;
    }
}

#[derive(Default)]
pub(super) struct Collector {
    closed: Vec<Account>,
    open: Option<Account>,
    /// The open rank's, by OpenMP's number: threads that follow each other have the same.
    helpers: FxHashMap<u32, f64>,
    detail: Detail,
    details: Details,
    kinds: spent::Kinds,
    cores: cores::Collector,
}

impl Collector {
    /// The profile is that of the last of `threads`.
    pub fn add(
        &mut self,
        profile: &Profile,
        threads: &[Thread],
        timers: &Timers,
        sampling: &Sampling,
        member: Option<Member>,
    ) {
        /// Of a thread's life. Less time in MPI changes no conclusion.
        const NOTABLE: f64 = 0.05;
        let Some((thread, metric)) = threads.last().zip(timers.wall_clock()) else {
            return;
        };
        if (self.open.as_ref()).is_some_and(|open| open.rank != profile.id.node) {
            self.close();
        }
        let stretches = &sampling.activities.of_last_thread;
        let spent = (self.kinds).spent(profile, thread.totals[metric], timers, stretches);
        let is_lead = (self.open.as_ref()).is_none_or(|it| spent.has_mpi && !it.lead.has_mpi);
        let earlier = is_lead.then(|| self.open.take()).flatten();
        let account = self.open.get_or_insert_default();
        let wanted_core = spent.seen.unwrap_or(0.0) + spent.core_wait.unwrap_or(0.0);
        if is_lead || wanted_core >= BUSY_FROM * account.lead.elapsed {
            self.cores.add(profile, &thread.host, is_lead);
            account.core_wait = [account.core_wait, spent.core_wait]
                .into_iter()
                .flatten()
                .reduce(f64::max);
        }
        if is_lead {
            (account.rank, account.thread) = (profile.id.node, threads.len() - 1);
            account.lead = spent;
            // A script's other steps are not the rank's.
            if let Some(earlier) =
                earlier.filter(|it| threads[it.thread].id.context == thread.id.context)
            {
                account.others = earlier.others;
                account.others.add(&earlier.lead);
                account.others.overlap_mpi = 2.0 * account.others.busy > spent.elapsed;
            }
            self.helpers.clear();
            if let Some(member) = member.filter(|member| member.in_regions > 0.0) {
                (account.team.in_regions, account.team.leads_work) =
                    (member.in_regions, member.work);
            }
            self.detail.fill(timers, metric, stretches);
            account.longest_calls = self.kinds.longest_calls(&self.detail.rows);
            return;
        }
        account.others.overlap_mpi |= spent.mpi > NOTABLE * account.lead.elapsed;
        match member.filter(|it| it.in_regions == 0.0 && account.team.in_regions > 0.0) {
            Some(member) => {
                *self.helpers.entry(member.number).or_default() += member.work;
                account.team.helpers_io += spent.io;
            }
            None => account.others.add(&spent),
        }
    }

    fn close(&mut self) {
        let Some(mut account) = self.open.take() else {
            return;
        };
        let team = &mut account.team;
        team.threads = self.helpers.len() as u32 + u32::from(team.in_regions > 0.0);
        for (_, work) in self.helpers.drain() {
            team.helpers_work += work;
            team.most_helpers_work = team.most_helpers_work.max(work);
        }
        self.details.add(&account, &mut self.detail);
        self.closed.push(account);
    }

    pub fn finish(mut self, has_all_ranks: bool) -> Option<Accounts> {
        self.close();
        let count = self.closed.len();
        let with_mpi = self.closed.iter().filter(|it| it.lead.has_mpi).count();
        (count > 0).then(|| Accounts {
            has_all_ranks: has_all_ranks && [0, count].contains(&with_mpi),
            has_mpi: with_mpi > 0,
            ranks: self.closed,
            io_source: self.kinds.io_source,
            details: self.details,
            crowds: self.cores.finish(),
        })
    }
}
