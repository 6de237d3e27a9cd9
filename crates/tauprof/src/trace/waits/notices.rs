//! What a trace cannot tell, in sentences, and the figures that are withheld for it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use tau_format::trace::record;

use super::Analysis;
use super::messages::MOST_UNDER_WAY;
use super::names::{Name, Names};
use super::replay::Replay;
use super::setup::Setup;
use crate::units::{Unit, counted, grouped};

/// Parts of all ranks' time: less than the first goes unsaid, and more than the second would
/// move an efficiency too far.
const NOTABLE: f64 = 0.01;
const TOO_MUCH: f64 = 0.02;
const WITHHELD: &str = " The efficiencies are left out, and the critical path may be wrong.";

fn time(micros: u64) -> String {
    Unit::Microseconds.show(micros as f64)
}

pub fn qualify(analysis: &mut Analysis, setup: &Setup, replay: &Replay) {
    let whole = analysis.elapsed as f64 * analysis.ranks as f64;
    let is_over = |micros: u64, part: f64| micros as f64 > part * whole;
    let (mut notices, mut withholds) = (setup.trace.warnings(), analysis.elapsed == 0);
    let mut say = |text: String, is_grave: bool| {
        withholds |= is_grave;
        notices.push(text + if is_grave { WITHHELD } else { "" });
    };

    if analysis.is_partial {
        let covered = time(analysis.elapsed);
        say(
            format!(
                "Partial: the waits are those of the first {covered}, which all ranks' traces cover."
            ),
            false,
        );
    }
    let hosts = BTreeSet::from_iter(setup.ranks().filter_map(|it| it.definitions.host.as_ref()));
    if analysis.clock_error > 0 {
        let doubtful = analysis.waits.iter().filter(|wait| wait.is_doubtful);
        let shifted = analysis.clock_error.saturating_mul(analysis.ranks as u64);
        say(
            format!(
                "Calls end up to {} before what they waited for: the hosts' clocks differ by at least \
                 that, and shorter waits mean nothing. TAU_SYNCHRONIZE_CLOCKS=1 corrects them as the \
                 trace is recorded.",
                time(analysis.clock_error)
            ),
            is_over(shifted.max(doubtful.map(|it| it.micros).sum()), TOO_MUCH),
        );
    } else if hosts.len() > 1 {
        say(
            format!(
                "The ranks ran on {} hosts: a wait that is shorter than the error of their clocks means nothing.",
                grouped(hosts.len() as u64)
            ),
            false,
        );
    }
    if (replay.lanes.iter()).any(|lane| lane.has_communicated && !lane.is_main) {
        let text = "Several threads of a rank call MPI. The trace does not say when they wait for \
                    each other, so that counts as work.";
        say(text.into(), true);
    }
    if replay.exchanges.messages.has_given_up {
        let most = grouped(MOST_UNDER_WAY as u64);
        say(
            format!("More than {most} messages were under way at once; later ones are left out."),
            false,
        );
    }
    let mut calls = replay.totals.unexamined.clone();
    if replay.exchanges.unposted > 0 && !setup.has_records_of(record::REQUEST) {
        for (&call, micros) in &replay.totals.unmet_sends {
            *calls.entry(call).or_default() += micros;
        }
    }
    let unexamined = calls.values().sum();
    if is_over(unexamined, NOTABLE) {
        say(
            describe_unexamined(&replay.shared.names, &calls),
            is_over(unexamined, TOO_MUCH),
        );
    }
    if replay.exchanges.unposted > 0 {
        let why = match setup.has_records_of(record::REQUEST) {
            true => "posted on another thread or too long before",
            false => "since TAU and our earlier releases do not record their posting",
        };
        let receives = counted(replay.exchanges.unposted, "nonblocking receive");
        say(
            format!("Late receivers are not found for {receives}, {why}."),
            false,
        );
    }
    if is_over(replay.shared.stalled, NOTABLE) {
        let stalled = time(replay.shared.stalled);
        say(
            format!(
                "Threads stood still for {stalled} while the trace was written, and others may have waited for that."
            ),
            false,
        );
    }
    analysis.notices = notices;
    analysis.efficiency.take_if(|_| withholds);
}

fn describe_unexamined(names: &Names, calls: &FxHashMap<Name, u64>) -> String {
    const NAMED: usize = 3;
    let name = |name| names[name].text.trim_end_matches("()");
    let (total, calls) = (calls.values().sum::<u64>(), calls.iter());
    let mut calls = Vec::from_iter(calls.map(|(&call, &micros)| (Reverse(micros), name(call))));
    calls.sort_unstable();
    let notable = calls
        .iter()
        .take(NAMED)
        .filter(|call| call.0.0 >= total / 20);
    let named = notable.map(|(micros, name)| format!(", {} in {name}", time(micros.0)));
    format!(
        "The trace does not tell whom {} of MPI calls waited for, if anyone{}.",
        time(total),
        String::from_iter(named).replacen(',', ":", 1)
    )
}
