//! The time that even the busiest ranks spend in MPI, which no even split of the work would save.

use tau_format::names::calls::Call;

use super::calls::{MpiCall, Split};
use super::culprit::EXPLAINS;
use super::finding::{Finding, Kind};
use super::imbalance::Slow;
use super::long_calls::LongCalls;
use super::traced::{self, Traced};
use super::words::{self, count, ranks_do, time};
use super::{Case, largest_by, mean, most};
use crate::summary::accounts::Row;
use crate::summary::share;
use crate::trace::waits::Pattern;
use crate::units::{Unit, bytes};

/// One call on the mean of the busiest ranks.
#[derive(Clone, Copy)]
struct Part<'a> {
    call: &'a MpiCall<'a>,
    row: Row,
    split: Split,
}

/// Some part of all calls' time, and the call that has most of it.
#[derive(Clone, Copy)]
struct Sum<'a> {
    time: f64,
    top: Part<'a>,
    of_top: f64,
}

pub(super) fn findings(case: &Case, calls: &[MpiCall], slow: Option<&Slow>) -> Vec<Finding> {
    let busiest = slow.map_or_else(
        || case.ranks.iter().map(|it| it.rank).collect(),
        Slow::numbers,
    );
    let parts = Vec::from_iter(calls.iter().map(|call| {
        let row = slow.map_or_else(|| mean_row(case, call.timer), |slow| slow.row(call.timer));
        let mut split = call.split(case, row);
        match &call.traced {
            Some(traced) if call.kind != Call::File => {
                split = split.with_waiting(traced.mean_wait(&busiest), row)
            }
            _ if case.is_crowded => split.waiting = 0.0,
            _ => {}
        }
        Part { call, row, split }
    }));
    let sum = |value: &dyn Fn(&Part) -> f64| {
        let top = largest_by(parts.iter().copied(), value)?;
        Some(Sum {
            time: parts.iter().map(value).sum(),
            top,
            of_top: value(&top),
        })
    };
    let enough = |sum: &Sum| sum.time >= case.least_rough_gain();
    let [in_collectives, for_messages] = [true, false].map(|is_wanted| {
        let sum = sum(&|it| {
            if is_collective(it.call) == is_wanted {
                it.split.waiting
            } else {
                0.0
            }
        });
        sum.filter(|sum| sum.time >= case.least_waiting())
            .map(|sum| waiting(case, sum, calls, slow.map(|_| &busiest[..])))
    });
    let mut found = without_echo(for_messages, in_collectives);
    found.extend(
        sum(&|it| it.split.small)
            .filter(enough)
            .map(|it| small(case, it, &parts)),
    );
    if case.is_crowded {
        return found;
    }
    found.extend(
        sum(&|it| it.split.large)
            .filter(enough)
            .map(|it| large(case, it)),
    );
    let explained = found.iter().map(|it| it.gain).sum::<f64>();
    let all = sum(&|it| {
        if it.call.kind == Call::File {
            0.0
        } else {
            it.row.time
        }
    });
    let unknown = sum(&|it| it.split.unknown).filter(|it| it.time >= case.least_waiting());
    // No one cause is large, but together they are.
    let mixed = all
        .filter(|it| found.is_empty() && it.time >= case.least_rough_gain() + case.least_waiting());
    if let Some(sum) = unknown.or(mixed).filter(|it| it.time > explained / 2.0) {
        found.push(unexplained(case, sum));
    }
    found
}

fn is_collective(call: &MpiCall) -> bool {
    match call.traced.as_ref().and_then(Traced::longest) {
        Some(wait) => traced::is_collective(wait.pattern),
        None => matches!(call.kind, Call::AmongAll | Call::AmongSome),
    }
}

/// Ranks that were late with a message then wait, in the next collective, for those whom they have held up.
fn without_echo(for_messages: Option<Finding>, in_collectives: Option<Finding>) -> Vec<Finding> {
    let are_apart = |a: &Finding, b: &Finding| {
        (a.waiting_ranks.iter()).all(|it| b.waiting_ranks.binary_search(it).is_err())
    };
    match (for_messages, in_collectives) {
        (Some(first), Some(echo)) if are_apart(&first, &echo) => vec![Finding {
            gain: first.gain + echo.gain,
            ..first
        }],
        (first, second) => first.into_iter().chain(second).collect(),
    }
}

fn mean_row(case: &Case, timer: usize) -> Row {
    let sum = case
        .accounts
        .details
        .rows
        .get(timer)
        .copied()
        .unwrap_or_default();
    let ranks = case.ranks.len() as f64;
    Row {
        timer,
        calls: sum.calls / ranks,
        time: sum.time / ranks,
    }
}

/// Those that spend about as long in the call as any, and their mean time there.
fn callers(case: &Case, timer: usize) -> (Vec<i32>, f64) {
    /// Of the longest.
    const LEAST: f64 = 0.3;
    let longest = most(case.ranks.iter().map(|it| it.time_in(timer)));
    let ranks = (case.ranks.iter()).filter(|it| it.time_in(timer) >= LEAST * longest);
    (
        ranks.clone().map(|it| it.rank).collect(),
        mean(ranks.map(|it| it.time_in(timer))),
    )
}

fn within(case: &Case, sum: Sum) -> String {
    words::within(sum.time, sum.of_top, &sum.top.call.place(case))
}

fn small(case: &Case, sum: Sum, parts: &[Part]) -> Finding {
    let Part { call, row, .. } = sum.top;
    // A wait for many requests is one call, and the sends tell how many messages there are.
    let is_counted =
        |it: &&Part| it.split.small > 0.0 && it.call.site.is_some_and(|it| it.bytes.is_some());
    let busiest = largest_by(parts.iter().filter(is_counted), |it| it.row.calls);
    let named = busiest
        .filter(|it| it.row.calls > 2.0 * row.calls)
        .map_or(call, |it| it.call);
    let timer = &case.summary.timers[named.timer];
    let size = (named.site.and_then(|site| site.bytes.as_ref())).map_or(String::new(), |it| {
        format!(" with {}", bytes(it.mean().round() as u64))
    });
    let ranks = callers(case, call.timer).0;
    let text = format!(
        "{} {} on short calls of MPI; {} is called {} times a rank{size}",
        ranks_do(&ranks, "spend"),
        time(sum.time),
        named.place(case).text,
        count(share(timer.calls as f64, timer.ranks.into())),
    );
    let next_step = match named.kind {
        Call::AmongAll | Call::AmongSome => {
            "combine several values in one call, or call it less often"
        }
        _ => "gather what goes to one rank into fewer, larger messages",
    };
    Finding {
        ranks,
        place: Some(named.place(case)),
        ..Finding::new(Kind::SmallMessages, sum.time, &text, next_step)
    }
}

fn large(case: &Case, sum: Sum) -> Finding {
    let call = sum.top.call;
    let ranks = callers(case, call.timer).0;
    let size = call.site.and_then(|site| site.bytes.as_ref()).map(|moved| {
        let micros = case.summary.timers[call.timer].values[case.metric]
            .exclusive
            .total;
        let rate = Unit::MegabytesPerSecond.show(share(moved.total, micros));
        format!(
            ", where a call moves {} at {rate}",
            bytes(moved.mean().round() as u64)
        )
    });
    let text = format!(
        "{} an estimated {} on moving data{}{}",
        ranks_do(&ranks, "spend"),
        time(sum.time),
        within(case, sum),
        size.unwrap_or_default()
    );
    let next_step = "send less, or compute while a non-blocking call moves the data";
    Finding {
        is_estimate: true,
        ranks,
        place: Some(call.place(case)),
        ..Finding::new(Kind::LargeTransfers, sum.time, &text, next_step)
    }
}

/// `slow` are the ranks that have more work than the rest, if there are such.
fn waiting(case: &Case, sum: Sum, calls: &[MpiCall], slow: Option<&[i32]>) -> Finding {
    let Part { call, row, split } = sum.top;
    let (waiting_ranks, wait) = match (slow, &call.traced, callers(case, call.timer)) {
        (Some(slow), ..) => (slow.into(), split.waiting),
        (_, Some(traced), _) => (
            traced.waiting_ranks(),
            traced.mean_wait(&traced.waiting_ranks()),
        ),
        (_, None, (ranks, time)) => (ranks, time.max(row.time) * share(split.waiting, row.time)),
    };
    let (place, sender) = (call.place(case), sender(call, calls));
    let pattern = call
        .traced
        .as_ref()
        .and_then(Traced::longest)
        .map(|it| it.pattern);
    let is_rare = |it: &LongCalls| it.excess >= EXPLAINS * split.waiting * case.ranks.len() as f64;
    let (kind, reason, mut next_step) = match call.long_calls(case).filter(is_rare) {
        Some(long) => (
            Kind::RareLongCall,
            format!(", since {}", long.phrase()),
            String::from("find what the other ranks do at that moment"),
        ),
        None if is_collective(call) => (
            Kind::MovingImbalance,
            ": the late rank changes from call to call, or from phase to phase".into(),
            "balance each step and not only the totals, or synchronize less often".into(),
        ),
        None if pattern.map_or(call.kind == Call::Send, |it| it == Pattern::LateReceiver) => (
            Kind::LateReceiver,
            ": the receives are posted late".into(),
            "post the receives earlier with MPI_Irecv, or send with MPI_Isend and go on".into(),
        ),
        None => (
            Kind::LateSender,
            format!(
                ": the messages are sent late{}",
                sender.map_or(String::new(), |it| format!(", by {}", it.place(case).text))
            ),
            "send earlier, or post the receive early and work until the data is needed".into(),
        ),
    };
    let sender = sender.filter(|_| kind == Kind::LateSender);
    let only_sender = sender
        .and_then(|it| it.site?.over_ranks[case.metric])
        .filter(|it| it.ranks == 1);
    let ranks = match &call.traced {
        Some(traced) => traced.late_ranks(),
        None => Vec::from_iter(only_sender.and_then(|it| it.max_rank)),
    };
    let mut text = format!(
        "{}{} {}{}{} in {}{reason}",
        if slow.is_some() { "even " } else { "" },
        ranks_do(&waiting_ranks, "wait"),
        if call.traced.is_none() {
            "an estimated "
        } else {
            ""
        },
        time(wait),
        match &ranks[..] {
            [] => String::new(),
            late if late == waiting_ranks => " for one another".into(),
            late => format!(" for {}", words::ranks(late)),
        },
        place.text
    );
    if sum.time > 1.5 * sum.of_top {
        text += &format!("; other calls wait {} more", time(sum.time - sum.of_top));
    }
    match case.trace.filter(|_| slow.is_none()) {
        Some(trace) => {
            text.extend(traced::on_critical_path(trace, sum.time).map(|it| format!("; {it}")))
        }
        None if ranks.is_empty() && case.trace.is_none() => {
            next_step += "; --trace names the late ranks"
        }
        None => {}
    }
    Finding {
        is_estimate: call.traced.is_none(),
        ranks,
        waiting_ranks,
        wait: Some(wait),
        place: Some(place),
        cause: sender.map(|it| it.place(case)),
        ..Finding::new(kind, sum.time, &text, &next_step)
    }
}

/// The one site that sends messages of the size that `receiver` gets, if there is only one.
fn sender<'a>(receiver: &MpiCall, calls: &'a [MpiCall<'a>]) -> Option<&'a MpiCall<'a>> {
    let sends = |call: &&MpiCall| {
        let name = call.site.map_or("", |site| &site.call).to_ascii_lowercase();
        (name.contains("send") || name.contains("start")) && call.shares_a_size_with(receiver)
    };
    match Vec::from_iter(calls.iter().filter(sends))[..] {
        [only] if only.timer != receiver.timer => Some(only),
        _ => None,
    }
}

fn unexplained(case: &Case, sum: Sum) -> Finding {
    let text = format!(
        "even the busiest ranks spend {} on MPI{}",
        time(sum.time),
        within(case, sum)
    );
    let next_step = match sum.top.call.site.is_some_and(|site| !site.sizes.is_empty()) {
        _ if case.trace.is_some() => {
            "call it less often; --view waits shows how much of it is waiting"
        }
        true => "record it with --trace, which tells waiting from transfer exactly",
        false => {
            "profile it under `tauprof run`, whose call sites and sizes tell waiting from transfer"
        }
    };
    Finding {
        place: Some(sum.top.call.place(case)),
        ..Finding::new(Kind::Communication, sum.time, &text, next_step)
    }
}
