//! Time in reads and writes, by the program itself or through MPI.

use tau_format::names::calls::Call;
use tau_format::names::io::Access;

use super::culprit::Contrast;
use super::finding::{Finding, Kind};
use super::words::{Place, ranks_do, time};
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
    /// Such as `90 writes to out.dat`.
    what: String,
    calls: f64,
    /// `None` for calls that move nothing.
    bytes: Option<f64>,
    time: f64,
    /// Whether it is of reads that wait for another program.
    is_wait: bool,
}

impl Traffic {
    fn phrase(&self) -> String {
        let each = match self.bytes.filter(|_| !self.is_wait) {
            None => format!("{} each", time(self.time / self.calls)),
            Some(moved) => format!(
                "{} each, at {}",
                bytes((moved / self.calls).round() as u64),
                Unit::MegabytesPerSecond.show(moved / self.time)
            ),
        };
        format!(": {}, of {each}", self.what)
    }

    /// With the next step.
    fn judged(&self) -> (Kind, &'static str) {
        match self.bytes {
            None => (
                Kind::SlowIo,
                "keep files open, and flush or sync them less often",
            ),
            Some(moved) if moved < SMALL * self.calls && self.calls >= MANY => (
                Kind::SmallIo,
                "gather the data in memory, and move it in binary blocks of a megabyte or more",
            ),
            _ if self.is_wait => (
                Kind::SlowIo,
                "these wait for the program at the other end, so look there",
            ),
            _ => (
                Kind::SlowIo,
                "move less data or less often, use a faster file system, or compute meanwhile",
            ),
        }
    }
}

pub(super) fn finding(case: &Case) -> Option<Finding> {
    // In a collective call on a file, only the rank that comes last shows what the I/O takes.
    let joint = case
        .ranks
        .iter()
        .map(|it| it.lead.mpi_io - it.lead.own_mpi_io);
    let joint = joint
        .filter(|&time| time > 0.0)
        .reduce(f64::min)
        .unwrap_or(0.0);
    let through_mpi = |rank: &Account| rank.lead.mpi_io.min(rank.lead.own_mpi_io + joint);
    let in_io =
        |rank: &Account| rank.lead.io + through_mpi(rank) + rank.team.helpers_io / rank.threads();
    let longest = most(case.ranks.iter().map(in_io));
    (longest >= case.least_rough_gain()).then_some(())?;
    let busiest = case.ranks.iter().filter(|it| 2.0 * in_io(it) >= longest);
    let (ranks, each) = (
        Vec::from_iter(busiest.clone().map(|it| it.rank)),
        mean(busiest.map(in_io)),
    );
    let is_mpis =
        mean(case.ranks.iter().map(through_mpi)) > mean(case.ranks.iter().map(|it| it.lead.io));
    let (place, traffic) = match is_mpis {
        true => mpi_traffic(case).unzip(),
        false => (own_place(case), Some(own_traffic(case))),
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
    text.extend(traffic.as_ref().map(Traffic::phrase));
    let (kind, next_step) = traffic.map_or(
        (
            Kind::SlowIo,
            "profile it with --io, which names the files and pipes, with sizes and rates",
        ),
        |traffic| traffic.judged(),
    );
    Some(Finding {
        is_estimate,
        ranks,
        place,
        ..Finding::new(kind, longest, &text, next_step)
    })
}

/// The kind of access that takes longest, over all files.
fn own_traffic(case: &Case) -> Option<Traffic> {
    /// The letters of a file's name.
    const ROOM: usize = 60;
    /// Of the time of the file that takes longest.
    const NOTABLE: f64 = 0.01;
    let flows = flows_outside_mpi(case.summary);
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
        let (noun, joint) = [
            ("read", "of"),
            ("write", "to"),
            ("call", "to open, close, seek or flush"),
        ][access as usize];
        let calls = counted(sum(|it| it.calls as f64) as u64, noun);
        Some(Traffic {
            what: format!("{calls} {joint} {file}{}", others.unwrap_or_default()),
            calls: sum(|it| it.calls as f64),
            bytes: (access != Access::Other).then(|| sum(|it| it.bytes as f64)),
            time: sum(|it| it.time),
            is_wait: flows[0].is_wait(),
        })
    };
    largest_by(Access::ALL.into_iter().filter_map(of_access), |it| it.time)
        .filter(|it| it.time > 0.0)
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
        what: counted(calls as u64, "call"),
        calls,
        bytes: site.bytes.as_ref().map(|it| it.total),
        time: time(site.timer),
        is_wait: false,
    };
    let is_known = !site.sizes.is_empty() && share(traffic.time, calls) > 0.0;
    Some((Place::of_site(site), is_known.then_some(traffic)))
}
