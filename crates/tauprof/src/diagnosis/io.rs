//! Time in reads and writes, by the program itself or through MPI.

use tau_format::names::calls::Call;
use tau_format::names::io::Access;

use super::culprit::Contrast;
use super::finding::{Finding, Kind};
use super::words::{Place, count, ranks_do, time};
use super::{Case, largest_by, mean, most};
use crate::short_names::fitted;
use crate::summary::accounts::{Account, IoSource};
use crate::summary::io::{Flow, flows_outside_mpi};
use crate::summary::{Timer, share};
use crate::units::{Unit, bytes, counted};

/// In bytes. A smaller call costs more than its bytes do.
const SMALL: f64 = 4096.0;
/// Fewer calls are not slow for their number.
const MANY: f64 = 1000.0;

/// Calls of one kind on all ranks.
struct Traffic {
    /// Such as `writes to out.dat`.
    what: String,
    calls: f64,
    /// `None` for calls that move nothing.
    bytes: Option<f64>,
    time: f64,
}

pub(super) fn finding(case: &Case) -> Option<Finding> {
    let in_io =
        |rank: &Account| rank.lead.io + rank.lead.mpi_io + rank.team.helpers_io / rank.threads();
    let traffic = own_traffic(case);
    // A read from a pipe waits for another program.
    let waits = traffic.1 / case.ranks.len() as f64;
    let longest = most(case.ranks.iter().map(in_io)) - waits;
    (longest >= case.least_rough_gain()).then_some(())?;
    let busiest = case.ranks.iter().filter(|it| 2.0 * in_io(it) >= longest);
    let (ranks, each) = (
        Vec::from_iter(busiest.clone().map(|it| it.rank)),
        mean(busiest.map(in_io)) - waits,
    );
    let sum = |part: fn(&Account) -> f64| case.ranks.iter().map(part).sum::<f64>();
    let is_mpis = sum(|it| it.lead.mpi_io) > sum(|it| it.lead.io);
    let (place, traffic) = match is_mpis {
        true => mpi_traffic(case).unzip(),
        false => (own_place(case), Some(traffic.0)),
    };
    let traffic = traffic.flatten();
    let is_estimate = !is_mpis && case.accounts.io_source == IoSource::Samples;
    let mut text = format!(
        "{} {}{} on I/O",
        if case.ranks.len() > 1 {
            ranks_do(&ranks, "spend")
        } else {
            "the program spends".into()
        },
        if is_estimate { "about " } else { "" },
        time(each)
    );
    text.extend(
        place
            .as_ref()
            .map(|it| format!(", most of all in {}", it.text)),
    );
    let (kind, next_step) = match traffic {
        None => (
            Kind::SlowIo,
            "profile it with --io, which gives the files, sizes and rates",
        ),
        Some(Traffic {
            what,
            calls,
            bytes: None,
            time: micros,
        }) => {
            text += &format!(
                ": {} {what}, of {} each",
                count(calls),
                time(micros / calls)
            );
            (
                Kind::SlowIo,
                "keep files open, and flush or sync them less often",
            )
        }
        Some(Traffic {
            what,
            calls,
            bytes: Some(moved),
            time: micros,
        }) => {
            let (size, rate) = (moved / calls, Unit::MegabytesPerSecond.show(moved / micros));
            text += &format!(
                ": {} {what}, of {} each, at {rate}",
                count(calls),
                bytes(size.round() as u64)
            );
            match size < SMALL && calls >= MANY {
                true => (
                    Kind::SmallIo,
                    "gather the data in memory, and move it in binary blocks of a megabyte or more",
                ),
                false => (
                    Kind::SlowIo,
                    "move less data or less often, use a faster file system, or compute meanwhile",
                ),
            }
        }
    };
    Some(Finding {
        is_estimate,
        ranks,
        place,
        ..Finding::new(kind, longest, &text, next_step)
    })
}

/// The kind of access that takes longest, over all files; and the time of reads that only wait.
fn own_traffic(case: &Case) -> (Option<Traffic>, f64) {
    /// The letters of a file's name.
    const ROOM: usize = 60;
    /// Of the time of the file that takes longest.
    const NOTABLE: f64 = 0.01;
    let (waits, flows): (Vec<_>, Vec<_>) = flows_outside_mpi(case.summary)
        .into_iter()
        .partition(Flow::is_wait);
    let of_access = |access: Access| {
        let mut flows = Vec::from_iter(
            flows
                .iter()
                .filter(|it| it.access == access && it.calls > 0),
        );
        let longest = flows.first()?.time;
        flows.retain(|it| it.time >= NOTABLE * longest);
        let sum = |part: fn(&Flow) -> f64| flows.iter().map(|it| part(it)).sum::<f64>();
        let file = fitted(flows.first()?.name.rsplit('/').next()?, ROOM);
        let others = (flows.len() > 1)
            .then(|| format!(" and {}", counted(flows.len() as u64 - 1, "other file")));
        let verb = [
            "reads of",
            "writes to",
            "opens, closes, seeks and flushes of",
        ][access as usize];
        Some(Traffic {
            what: format!("{verb} {file}{}", others.unwrap_or_default()),
            calls: sum(|it| it.calls as f64),
            bytes: (access != Access::Other).then(|| sum(|it| it.bytes as f64)),
            time: sum(|it| it.time),
        })
    };
    let longest = largest_by(Access::ALL.into_iter().filter_map(of_access), |it| it.time);
    (
        longest.filter(|it| it.time > 0.0),
        waits.iter().map(|it| it.time).sum(),
    )
}

fn longest_timer(case: &Case, is_wanted: impl Fn(&Timer) -> bool) -> Option<usize> {
    let timers = (case.summary.timers.iter().enumerate())
        .filter(|it| it.1.kind.is_flat() && is_wanted(it.1));
    Some(largest_by(timers, |it| it.1.values[case.metric].inclusive.total)?.0)
}

fn own_place(case: &Case) -> Option<Place> {
    let sampled = Contrast::of_sums(case.summary, &case.accounts.details.in_io).culprit();
    let timed = || {
        Some(Place::of_timer(
            case.summary,
            longest_timer(case, Timer::is_io)?,
        ))
    };
    sampled.map(|it| it.place).or_else(timed)
}

fn mpi_traffic(case: &Case) -> Option<(Place, Option<Traffic>)> {
    let (summary, is_file) = (case.summary, |name: &str| {
        Call::of(name) == Some(Call::File)
    });
    let time = |timer: usize| summary.timers[timer].values[case.metric].inclusive.total;
    let Some(site) = largest_by(summary.sites.iter().filter(|it| is_file(&it.call)), |it| {
        time(it.timer)
    }) else {
        return Some((
            Place::of_timer(summary, longest_timer(case, |it| is_file(&it.name))?),
            None,
        ));
    };
    let calls = site.row(summary).calls as f64;
    let traffic = Traffic {
        what: "calls".into(),
        calls,
        bytes: site.bytes.as_ref().map(|it| it.total),
        time: time(site.timer),
    };
    let is_known = !site.sizes.is_empty() && share(traffic.time, calls) > 0.0;
    Some((Place::of_site(site), is_known.then_some(traffic)))
}
