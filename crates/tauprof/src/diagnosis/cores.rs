//! Ranks and threads that share a core.

use super::finding::{Finding, Kind};
use super::words::{self, time};
use super::{Case, largest_by, most};
use crate::summary::accounts::{Account, Accounts, Crowd};
use crate::units::counted;

/// Those with a thread that has waited long for a core. Where the kernel has not said, those that
/// outnumber the cores which they may use.
pub fn crowded_ranks(accounts: &Accounts) -> Vec<&Account> {
    /// Of a rank's time.
    const LONG: f64 = 0.1;
    let mut in_crowds = Vec::from_iter(accounts.crowds.iter().flat_map(|it| &it.ranks));
    in_crowds.sort_unstable();
    let is_crowded = |rank: &&Account| match rank.core_wait {
        Some(wait) => wait >= LONG * rank.lead.elapsed + Case::NOISE,
        None => in_crowds.binary_search(&&rank.rank).is_ok(),
    };
    accounts.ranks.iter().filter(is_crowded).collect()
}

pub(super) fn finding(case: &Case) -> Option<Finding> {
    let crowded = crowded_ranks(case.accounts);
    let ranks = Vec::from_iter(crowded.iter().map(|it| it.rank));
    let is_of_them = |crowd: &&Crowd| crowd.ranks.iter().any(|it| ranks.binary_search(it).is_ok());
    let crowd = largest_by(case.accounts.crowds.iter().filter(is_of_them), |it| {
        f64::from(it.threads) / f64::from(it.cores)
    });
    // A rank that only waits for others loses nothing while it has no core.
    let busiest = most(case.ranks.iter().map(Account::net_work));
    let loss = |rank: &&Account| Some(rank.core_wait? - (busiest - rank.net_work()));
    let measured = crowded.iter().filter_map(loss).reduce(f64::max);
    let implied = |it: &Crowd| case.elapsed * (1.0 - f64::from(it.cores) / f64::from(it.threads));
    let gain = measured
        .or(crowd.map(implied))
        .filter(|&gain| gain >= case.least_gain())?;
    let has_threads = crowded
        .iter()
        .any(|it| it.team.threads > 1 || it.others.busy > Case::NOISE);
    let longest = time(most(crowded.iter().filter_map(|it| it.core_wait)));
    let waited = measured.map(|_| match has_threads {
        true => format!(
            "threads of {} wait up to {longest} for a core",
            words::ranks(&ranks)
        ),
        false => format!(
            "{} up to {longest} for a core",
            words::ranks_do(&ranks, "wait")
        ),
    });
    let reason = match crowd {
        Some(it) => {
            let noun = if it.threads as usize > it.ranks.len() {
                "thread"
            } else {
                "rank"
            };
            let (busy, cores) = (
                counted(it.threads.into(), noun),
                counted(it.cores.into(), "core"),
            );
            let more = if case.accounts.crowds.len() > 1 {
                ", and others share theirs"
            } else {
                ""
            };
            format!("{busy} share {cores} ({}) of {}{more}", it.list, it.host)
        }
        None if has_threads => {
            "they outnumber the cores, other work runs there, or CPU time is limited".into()
        }
        None => "other work runs on the same cores, or CPU time is limited".into(),
    };
    let next_step = match (crowd, has_threads) {
        (None, false) => "give the job its cores alone, and bind each rank to its own",
        (Some(_), false) => "start fewer ranks on a host, or bind each to its own core",
        (_, true) => {
            "give each rank as many cores as it has threads (--map-by slot:PE=N, --cpus-per-task), or use fewer threads"
        }
    };
    let text = Vec::from_iter(waited.into_iter().chain([reason])).join(": ");
    Some(Finding {
        is_estimate: measured.is_none(),
        ranks,
        ..Finding::new(Kind::SharedCores, gain, &text, next_step)
    })
}
