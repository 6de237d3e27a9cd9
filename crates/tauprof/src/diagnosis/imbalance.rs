//! The finding about ranks that have more work than the others, over the whole run.

use rustc_hash::FxHashMap;
use tau_format::names::calls::Call;

use super::calls::MpiCall;
use super::culprit::{Culprit, EXPLAINS};
use super::finding::{Finding, Kind};
use super::long_calls::LongCalls;
use super::slow::Slow;
use super::words::{self, Place, ranks_do, time};
use super::{Case, largest_by, mean, most};
use crate::summary::accounts::Account;

/// How long the other ranks wait, the main place of that, and the words for the place.
struct Wait {
    time: f64,
    place: Option<Place>,
    phrase: String,
}

pub(super) fn finding(case: &Case, slow: &Slow, calls: &[MpiCall]) -> Finding {
    /// Of the slow ranks' work.
    const IDLE_BELOW: f64 = 0.1;
    let (ranks, waiting_ranks) = (
        slow.numbers(),
        Vec::from_iter(slow.others.iter().map(|it| it.rank)),
    );
    let (mut culprits, wait) = (slow.culprits(case), wait(case, slow, calls));
    let is_alone = matches!(&culprits[..], [(_, only)] if only.is_alone);
    // Ranks that run other code are not slow for their host.
    let hosts = hosts(case, slow).filter(|_| !is_alone && culprits.len() < 2);
    let work = |ranks: &[&Account]| mean(ranks.iter().map(|it| it.net_work()));
    let are_few_idle =
        waiting_ranks.len() < ranks.len() && work(&slow.others) < IDLE_BELOW * work(&slow.ranks);
    let (kind, next_step) = match &hosts {
        _ if are_few_idle => (
            Kind::IdleRanks,
            "give such a rank a share of the work; if it only hands out tasks, this is its price",
        ),
        Some(_) => (
            Kind::SlowHost,
            "if its ranks have the same work as the rest, the host is slow or busy: run without it",
        ),
        None if is_alone && ranks.len() == 1 => (
            Kind::LoneWork,
            "share that work among the ranks, do it less often, or let the others go on meanwhile",
        ),
        None if culprits.is_empty() && case.summary.samples.is_none() => (
            Kind::SlowRank,
            "divide the work more evenly; samples, which `tauprof run` takes by default, would name the code",
        ),
        None => (
            Kind::SlowRank,
            "divide the work more evenly; if it is even already, look for a slow core or slow memory",
        ),
    };
    let than = match waiting_ranks[..] {
        [only] => format!("rank {only}"),
        _ => "the others".into(),
    };
    let clause = |(who, culprit): &(Vec<i32>, Culprit)| {
        let (spend, place) = (ranks_do(who, "spend"), &culprit.place.text);
        // Samples may overshoot what the timers have measured.
        let excess = if *who == ranks {
            culprit.excess.min(slow.gap())
        } else {
            culprit.excess
        };
        let amount = format!(
            "{}{}",
            if culprit.is_sampled { "about " } else { "" },
            time(excess)
        );
        match kind {
            Kind::LoneWork => format!("only {spend} time in {place}: {amount}"),
            _ => format!("{spend} {amount} more than {than} in {place}"),
        }
    };
    let cause = match &culprits[..] {
        _ if are_few_idle => format!(
            "{} almost no time outside MPI",
            ranks_do(&waiting_ranks, "spend")
        ),
        [] => format!(
            "{} {} more than {than} outside MPI",
            ranks_do(&ranks, "spend"),
            time(slow.gap())
        ),
        all => Vec::from_iter(all.iter().map(clause)).join(", and "),
    };
    let text = format!(
        "{} {} for {}{}{}; {cause}",
        ranks_do(&waiting_ranks, "wait"),
        time(wait.time),
        words::ranks(&ranks),
        hosts.filter(|_| kind == Kind::SlowHost).unwrap_or_default(),
        wait.phrase
    );
    Finding {
        ranks,
        waiting_ranks,
        wait: Some(wait.time),
        place: wait.place,
        cause: culprits
            .drain(..)
            .next()
            .filter(|_| !are_few_idle)
            .map(|it| it.1.place),
        ..Finding::new(kind, slow.gain, &text, next_step)
    }
}

fn wait(case: &Case, slow: &Slow, calls: &[MpiCall]) -> Wait {
    let gap = slow.gap();
    let more = |call: &&MpiCall| slow.others_time(case, call.timer) - slow.row(call.timer).time;
    let outside_calls = slow.difference(|it| it.lead.elapsed).max(0.0);
    let Some(call) = largest_by(calls, more).filter(|it| more(it) > outside_calls) else {
        let is_in = |part: fn(&Account) -> f64| -2.0 * slow.difference(part) >= gap;
        let phrase = if is_in(|it| it.lead.end) {
            " at the end, in MPI_Finalize"
        } else if is_in(|it| it.lead.start) {
            " at the start, in MPI_Init"
        } else {
            " after finishing"
        };
        return Wait {
            time: gap,
            place: None,
            phrase: phrase.into(),
        };
    };
    let (place, there) = (call.place(case), more(&call).min(gap));
    let mut phrase = words::within(gap, there, &place);
    if call.kind == Call::Receive && slow.ranks.len() <= slow.others.len() {
        phrase += " (late sender)";
    }
    let long = LongCalls::of(&case.summary.timers[call.timer], case.metric);
    if let Some(long) = long.filter(|it| it.excess >= EXPLAINS * there * slow.others.len() as f64) {
        phrase += &format!(", in a rare long call ({})", long.how_many());
    }
    Wait {
        time: if there >= words::NEARLY_ALL * gap {
            there
        } else {
            gap
        },
        place: Some(place),
        phrase,
    }
}

/// ` on host n17`, if the slow ranks are nearly all those of a few hosts, which stand apart from the rest.
fn hosts(case: &Case, slow: &Slow) -> Option<String> {
    const MOST_OF_HOST: f64 = 0.75;
    const MOST_NAMED: usize = 3;
    #[derive(Default)]
    struct Host {
        ranks: f64,
        slow_ranks: f64,
        work: f64,
    }
    let mut all = FxHashMap::<&str, Host>::default();
    for (ranks, are_slow) in [(&slow.ranks, 1.0), (&slow.others, 0.0)] {
        for rank in ranks {
            let host = all.entry(case.host(rank)).or_default();
            host.ranks += 1.0;
            host.slow_ranks += are_slow;
            host.work += rank.net_work();
        }
    }
    let (mut hosts, others): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| it.1.slow_ranks > 0.0);
    let next = most(others.iter().map(|it| it.1.work / it.1.ranks));
    // One slow rank says nothing of its host.
    let is_slow = |(name, host): &(&str, Host)| {
        let stands_apart = 2.0 * (host.work / host.ranks - next) >= slow.gap();
        !name.is_empty() && host.slow_ranks >= (MOST_OF_HOST * host.ranks).max(2.0) && stands_apart
    };
    (hosts.len() <= MOST_NAMED.min(others.len()) && hosts.iter().all(is_slow)).then_some(())?;
    hosts.sort_by_key(|it| it.0);
    let names = Vec::from_iter(hosts.iter().map(|it| it.0)).join(", ");
    Some(format!(
        " on host{} {names}",
        if hosts.len() == 1 { "" } else { "s" }
    ))
}
