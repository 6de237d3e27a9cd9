//! Waits of ranks that have no less work than the others.

use tau_format::names::calls::Call;

use super::Case;
use super::calls::{Awaited, MpiCall};
use super::culprit::EXPLAINS;
use super::finding::{Finding, Kind};
use super::long_calls::LongCalls;
use super::parts::{Part, Parts, Sum};
use super::traced;
use super::words::{self, ranks_do, time};
use crate::summary::share;

pub(super) fn findings(case: &Case, parts: &Parts) -> Vec<Finding> {
    let enough = |sum: &Sum| sum.time >= case.least_waiting();
    let of_kind = |in_groups: bool| {
        let is_it = |part: &Part| {
            part.split.waiting > 0.0 && (part.call.awaits(case) == Awaited::Group) == in_groups
        };
        let sum = parts.sum(|part| if is_it(part) { part.split.waiting } else { 0.0 });
        sum.filter(enough).map(|sum| finding(case, parts, sum))
    };
    let are_apart = |a: &Finding, b: &Finding| {
        (a.waiting_ranks.iter()).all(|it| b.waiting_ranks.binary_search(it).is_err())
    };
    match (of_kind(false), of_kind(true)) {
        // Ranks that were late with a message then wait in the next collective, for those whom they have held up.
        (Some(first), Some(echo)) if are_apart(&first, &echo) => vec![Finding {
            gain: first.gain + echo.gain,
            ..first
        }],
        (None, None) => {
            let both = parts.sum(|part| part.split.waiting).filter(enough);
            Vec::from_iter(both.map(|sum| finding(case, parts, sum)))
        }
        (first, second) => first.into_iter().chain(second).collect(),
    }
}

fn finding(case: &Case, parts: &Parts, sum: Sum) -> Finding {
    let Part { call, row, split } = sum.top;
    let (waiting_ranks, wait) = match (&parts.slow_ranks, &call.traced) {
        (Some(slow), _) => (slow.clone(), split.waiting),
        (_, Some(traced)) => (
            traced.waiting_ranks(),
            traced.mean_wait(&traced.waiting_ranks()),
        ),
        _ => {
            let (ranks, time) = sum.top.callers(case);
            (ranks, time.max(row.time) * share(split.waiting, row.time))
        }
    };
    let (kind, mut reason, next_step) = judged(case, sum.top);
    let (place, sender) = (
        call.place(case),
        sender(call, parts).filter(|_| kind == Kind::LateSender),
    );
    reason.extend(sender.map(|it| format!(", by {}", it.place(case).text)));
    let only_sender = sender
        .and_then(|it| it.site?.over_ranks[case.metric])
        .filter(|it| it.ranks == 1);
    let ranks = match &call.traced {
        Some(traced) => traced.late_ranks(),
        None => Vec::from_iter(only_sender.and_then(|it| it.max_rank)),
    };
    let whom = match &ranks[..] {
        [] => String::new(),
        late if late == waiting_ranks => " for one another".into(),
        late => format!(" for {}", words::ranks(late)),
    };
    let mut text = format!(
        "{}{} {}{}{whom} in {}{reason}",
        if parts.slow_ranks.is_some() {
            "even "
        } else {
            ""
        },
        ranks_do(&waiting_ranks, "wait"),
        if call.traced.is_none() {
            "an estimated "
        } else {
            ""
        },
        time(wait),
        place.text
    );
    if sum.time > 1.5 * sum.of_top {
        text += &format!("; other calls add {} a rank", time(sum.time - sum.of_top));
    }
    let trace = case.trace.filter(|_| parts.slow_ranks.is_none());
    text.extend(
        trace
            .and_then(|it| traced::on_critical_path(it, sum.time))
            .map(|it| format!("; {it}")),
    );
    let hint = if ranks.is_empty() && case.trace.is_none() {
        "; --trace names the late ranks"
    } else {
        ""
    };
    Finding {
        is_estimate: call.traced.is_none(),
        ranks,
        waiting_ranks,
        wait: Some(wait),
        place: Some(place),
        cause: sender.map(|it| it.place(case)),
        ..Finding::new(kind, sum.time, &text, &format!("{next_step}{hint}"))
    }
}

/// With the reason, which ends a sentence, and the next step.
fn judged(case: &Case, Part { call, split, .. }: Part) -> (Kind, String, &'static str) {
    let is_rare = |it: &LongCalls| it.excess >= EXPLAINS * split.waiting * case.ranks.len() as f64;
    if let Some(long) = call.long_calls(case).filter(is_rare) {
        let reason = format!(", since {}", long.phrase());
        return (
            Kind::RareLongCall,
            reason,
            "find what the other ranks do at that moment",
        );
    }
    let (kind, reason, next_step) = match call.awaits(case) {
        Awaited::Group => (
            Kind::MovingImbalance,
            "the totals of work are even, but not the work before each call",
            "balance each step and phase, or synchronize less often",
        ),
        Awaited::Receiver => (
            Kind::LateReceiver,
            "the receives are posted late",
            match call.kind {
                Call::Send => {
                    "post the receives earlier with MPI_Irecv, or send with MPI_Isend and go on"
                }
                _ => "post the receives earlier, or wait for the sends later",
            },
        ),
        Awaited::Sender => (
            Kind::LateSender,
            "the messages are sent late",
            "send earlier, or post the receive early and work until the data is needed",
        ),
    };
    (kind, format!(": {reason}"), next_step)
}

/// The one site that sends messages of the size that `receiver` gets, if there is only one.
fn sender<'a>(receiver: &MpiCall, parts: &Parts<'a>) -> Option<&'a MpiCall<'a>> {
    let sends = |call: &&MpiCall| {
        let name = call.site.map_or("", |site| &site.call).to_ascii_lowercase();
        (name.contains("send") || name.contains("start")) && call.shares_a_size_with(receiver)
    };
    match Vec::from_iter(parts.all.iter().map(|it| it.call).filter(sends))[..] {
        [only] if only.timer != receiver.timer => Some(only),
        _ => None,
    }
}
