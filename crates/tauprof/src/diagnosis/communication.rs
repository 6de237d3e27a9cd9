//! Time in MPI that is no waiting, or is not known to be.

use tau_format::names::calls::Call;

use super::Case;
use super::finding::{Finding, Kind};
use super::largest_by;
use super::parts::{Part, Parts, Sum};
use super::words::{count, time};
use crate::summary::share;
use crate::units::{Unit, bytes};

/// `explained` is the gain of the findings about waiting.
pub(super) fn findings(case: &Case, parts: &Parts, explained: f64) -> Vec<Finding> {
    let enough = |sum: &Sum| sum.time >= case.least_rough_gain();
    let short = parts.sum(|it| it.split.small).filter(enough);
    let mut found = Vec::from_iter(short.map(|it| small(case, parts, it)));
    if case.is_crowded {
        return found;
    }
    found.extend(
        parts
            .sum(|it| it.split.large)
            .filter(enough)
            .map(|it| large(case, parts, it)),
    );
    let explained = explained + found.iter().map(|it| it.gain).sum::<f64>();
    let unknown = parts
        .sum(|it| it.split.unknown)
        .filter(|it| it.time >= case.least_waiting());
    // No one cause is large, but together they are.
    let mixed = (parts.sum(|it| it.row.time))
        .filter(|it| explained == 0.0 && it.time >= 2.0 * case.least_rough_gain());
    let rest = unknown.or(mixed).filter(|it| it.time > explained / 2.0);
    found.extend(rest.map(|it| unexplained(case, parts, it)));
    found
}

fn small(case: &Case, parts: &Parts, sum: Sum) -> Finding {
    // A wait for many requests is one call, and the sends tell how many messages there are.
    let is_counted =
        |it: &&Part| it.split.small > 0.0 && it.call.site.is_some_and(|it| it.bytes.is_some());
    let busiest = largest_by(parts.all.iter().filter(is_counted), |it| it.row.calls);
    let named = busiest
        .filter(|it| it.row.calls > 2.0 * sum.top.row.calls)
        .unwrap_or(&sum.top)
        .call;
    let timer = &case.summary.timers[named.timer];
    let moved = named.site.and_then(|site| site.bytes.as_ref());
    let text = format!(
        "{} {} on short calls of MPI; {} is called {} times a rank{}",
        parts.they_spend(),
        time(sum.time),
        named.place(case).text,
        count(share(timer.calls as f64, timer.ranks.into())),
        moved.map_or(String::new(), |it| format!(
            ", and moves {} each time",
            bytes(it.mean().round() as u64)
        ))
    );
    let next_step = match named.kind {
        Call::AmongAll | Call::AmongSome => {
            "combine several values in one call, or call it less often"
        }
        Call::Other if moved.is_none() && !timer.name.starts_with("MPI_I") => "call it less often",
        _ => "gather what goes to one rank into fewer, larger messages",
    };
    Finding {
        ranks: sum.top.callers(case).0,
        place: Some(named.place(case)),
        ..Finding::new(Kind::SmallMessages, sum.time, &text, next_step)
    }
}

fn large(case: &Case, parts: &Parts, sum: Sum) -> Finding {
    let call = sum.top.call;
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
        "to move data, {} {}{}{}{}",
        parts.they_spend(),
        if call.traced.is_none() {
            "an estimated "
        } else {
            ""
        },
        time(sum.time),
        sum.within(case),
        size.unwrap_or_default()
    );
    let next_step = "send less, or compute while a non-blocking call moves the data";
    Finding {
        is_estimate: call.traced.is_none(),
        ranks: sum.top.callers(case).0,
        place: Some(call.place(case)),
        ..Finding::new(Kind::LargeTransfers, sum.time, &text, next_step)
    }
}

fn unexplained(case: &Case, parts: &Parts, sum: Sum) -> Finding {
    let call = sum.top.call;
    let text = format!(
        "{} {}{}",
        parts.they_spend(),
        time(sum.time),
        sum.within(case)
    );
    let next_step = match call.site.is_some_and(|site| !site.sizes.is_empty()) {
        _ if call.kind == Call::Poll => {
            "poll less often, or wait in a blocking call, whose time shows who is late"
        }
        _ if call.kind == Call::Other => "call it less often",
        _ if case.trace.is_some() => "--view waits shows how much of it is waiting, and for whom",
        true => "record it with --trace, which tells waiting from transfer exactly",
        false => {
            "profile it under `tauprof run`, whose call sites and sizes tell waiting from transfer"
        }
    };
    Finding {
        place: Some(call.place(case)),
        ..Finding::new(Kind::Communication, sum.time, &text, next_step)
    }
}
