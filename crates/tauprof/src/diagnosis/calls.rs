//! The places where a run calls MPI, and how much of their time is waiting.
//!
//! The shortest call of a size is taken to have waited for nobody, and so to show what the transfer
//! costs. For a collective that is the shortest on any rank. For a message it is the shortest of any
//! blocking call, since a receive that is always early never shows it.

use rustc_hash::{FxHashMap, FxHashSet};
use tau_format::names::calls::Call;

use super::long_calls::LongCalls;
use super::traced::{self, Traced};
use super::words::{self, Place};
use super::{Case, largest_by};
use crate::summary::accounts::Row;
use crate::summary::sites::{Site, SizeClass};
use crate::summary::{Summary, share};
use crate::trace::waits::{Pattern, Wait};

/// In bytes. The time of a message up to this size is its latency.
const SMALL: f64 = 4096.0;
/// Calls wait only if they take longer than twice the shortest, a slow network's latency, and the
/// time of their bytes at 1 GB/s. A call may also be short because its bytes have come earlier.
const LATENCY: f64 = 30.0;
const BYTES_PER_MICROSECOND: f64 = 1000.0;

/// A call site, or a function of MPI where it has none.
pub(super) struct MpiCall<'a> {
    pub timer: usize,
    pub kind: Call,
    pub site: Option<&'a Site>,
    pub traced: Option<Traced<'a>>,
    classes: Vec<Class>,
}

/// Calls of about one size, on all ranks.
struct Class {
    calls: f64,
    time: f64,
    bytes: f64,
    shortest: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Awaited {
    Sender,
    Receiver,
    /// The other ranks of a collective.
    Group,
}

/// The parts of a call's time.
#[derive(Clone, Copy, Default)]
pub(super) struct Split {
    pub waiting: f64,
    pub small: f64,
    pub large: f64,
    /// What the profile cannot tell apart.
    pub unknown: f64,
}

impl Split {
    /// With the waiting that a trace has found. `row` is what was split.
    pub fn with_waiting(self, waiting: f64, row: Row) -> Self {
        let waiting = waiting.min(row.time);
        let (rest, before) = (row.time - waiting, self.small + self.large + self.unknown);
        let large = rest * share(self.large, before);
        let is_short = rest - large < LATENCY * row.calls;
        Self {
            waiting,
            large,
            small: if is_short { rest - large } else { 0.0 },
            unknown: if is_short { 0.0 } else { rest - large },
        }
    }
}

pub(super) fn all<'a>(case: &Case<'a>) -> Vec<MpiCall<'a>> {
    let summary = case.summary;
    let sited = (summary.sites.iter()).filter_map(|site| Some((site, Call::of(&site.call)?)));
    let mut shortest = FxHashMap::<u64, f64>::default();
    for (site, _) in sited
        .clone()
        .filter(|it| matches!(it.1, Call::Send | Call::Receive | Call::Completion))
    {
        for (bytes, class) in site.sizes.iter().filter_map(|it| Some((it.bytes?.0, it))) {
            let least = shortest.entry(bytes).or_insert(f64::MAX);
            *least = least.min(class.times.min);
        }
    }
    // A wait for sends has no size of its own.
    let sent = mean_of_event(summary, "Message size sent to all nodes")
        .map(|mean| (mean as u64).checked_ilog2().map_or(0, |bits| 1 << bits));
    let mut calls = Vec::new();
    for (site, kind) in sited.clone() {
        let is_message = matches!(kind, Call::Send | Call::Receive | Call::Completion);
        let class = |SizeClass { bytes, times }: &SizeClass| {
            let bytes = bytes.map(|it| it.0).or(sent.filter(|_| is_message));
            let elsewhere = bytes
                .filter(|_| is_message)
                .and_then(|it| shortest.get(&it));
            Class {
                calls: times.count as f64,
                time: times.total,
                bytes: bytes.unwrap_or(0) as f64,
                shortest: times.min.min(elsewhere.copied().unwrap_or(f64::MAX)),
            }
        };
        let classes = Vec::from_iter(site.sizes.iter().map(class));
        calls.push(MpiCall::new(case, site.timer, kind, Some(site), classes));
    }
    let with_sites = FxHashSet::from_iter(sited.map(|it| &*it.0.call));
    for (place, timer) in summary.timers.iter().enumerate() {
        let kind = Call::of(&timer.name).filter(|_| timer.kind.is_flat());
        if let Some(kind) = kind.filter(|_| !with_sites.contains(&*timer.name)) {
            calls.push(MpiCall::new(case, place, kind, None, Vec::new()));
        }
    }
    calls.retain(|call| !call.kind.is_start_or_end());
    traced::attach(case, &mut calls);
    calls
}

fn mean_of_event(summary: &Summary, name: &str) -> Option<f64> {
    Some(
        summary
            .events
            .iter()
            .find(|event| event.name == name)?
            .mean(),
    )
}

impl<'a> MpiCall<'a> {
    fn new(
        case: &Case,
        timer: usize,
        kind: Call,
        site: Option<&'a Site>,
        mut classes: Vec<Class>,
    ) -> Self {
        let row = &case.summary.timers[timer];
        // A barrier moves nothing, so it needs no times by size.
        if classes.is_empty() && (row.name.contains("MPI_Barrier(") || row.name.starts_with("MPI "))
        {
            classes.extend(row.quantile(0.0).map(|shortest| Class {
                calls: row.calls as f64,
                time: row.values[case.metric].exclusive.total,
                bytes: 0.0,
                shortest,
            }));
        }
        Self {
            timer,
            kind,
            site,
            traced: None,
            classes,
        }
    }

    pub fn place(&self, case: &Case) -> Place {
        let Some(site) = self.site else {
            let mut place = Place::of_timer(case.summary, self.timer);
            // A trace may have the sites that the profile lacks.
            if let Some(Wait { call, .. }) = self.traced.as_ref().and_then(Traced::longest) {
                place.text = words::call(&call.name, &call.stack);
            }
            return place;
        };
        Place::of_site(site)
    }

    /// Whom it mostly waits for, if it does.
    pub fn awaits(&self, case: &Case) -> Awaited {
        let has_call = |starts: &[&str]| {
            (case.summary.timers.iter())
                .any(|timer| starts.iter().any(|it| timer.name.starts_with(it)))
        };
        // A wait has a size only if it finishes a receive.
        let classes = self.site.map_or(&[][..], |site| &site.sizes);
        let is_unsized =
            largest_by(classes, |it| it.times.total).is_some_and(|it| it.bytes.is_none());
        match (
            self.traced
                .as_ref()
                .and_then(Traced::longest)
                .map(|it| it.pattern),
            self.kind,
        ) {
            (_, Call::AmongAll | Call::AmongSome) => Awaited::Group,
            (Some(Pattern::LateSender), _) => Awaited::Sender,
            (Some(Pattern::LateReceiver), _) | (None, Call::Send) => Awaited::Receiver,
            (Some(_), _) => Awaited::Group,
            (None, Call::Completion) if is_unsized => {
                match has_call(&["MPI_Isend", "MPI_Issend", "MPI_Irsend", "MPI_Send_init"]) {
                    true => Awaited::Receiver,
                    false if has_call(&["MPI_Irecv", "MPI_Recv_init"]) => Awaited::Sender,
                    false => Awaited::Group,
                }
            }
            _ => Awaited::Sender,
        }
    }

    /// Of the calls that `row` counts, which are taken to have the sizes that all ranks' have.
    pub fn split(&self, case: &Case, row: Row) -> Split {
        let mut split = Split::default();
        let sum = |part: fn(&Class) -> f64| self.classes.iter().map(part).sum::<f64>();
        let (of_calls, of_time) = (
            share(row.calls, sum(|it| it.calls)),
            share(row.time, sum(|it| it.time)),
        );
        match self.kind {
            Call::File => return split,
            // A program may poll while it works.
            Call::Poll => split.unknown = row.time,
            _ if self.classes.is_empty() => match row.time < LATENCY * row.calls {
                true => split.small = row.time,
                false => split.unknown = row.time,
            },
            _ => {
                for class in &self.classes {
                    let (calls, time) = (class.calls * of_calls, class.time * of_time);
                    let most_transfer =
                        2.0 * class.shortest + LATENCY + class.bytes / BYTES_PER_MICROSECOND;
                    let rest = match time > calls * most_transfer {
                        true => calls * class.shortest,
                        false => time,
                    };
                    match self.kind {
                        // Such a call may as well be slow by itself.
                        Call::Other => split.unknown += time - rest,
                        _ => split.waiting += time - rest,
                    }
                    match class.bytes < SMALL {
                        true => split.small += rest,
                        false => split.large += rest,
                    }
                }
            }
        }
        // Very many short calls hide a few long ones in their mean.
        if let Some(long) = self.long_calls(case) {
            let hidden = (long.excess * of_time - split.waiting)
                .min(split.small)
                .max(0.0);
            (split.waiting, split.small) = (split.waiting + hidden, split.small - hidden);
        }
        split
    }

    /// Unless they may be long because they are large.
    pub fn long_calls(&self, case: &Case) -> Option<LongCalls> {
        let is_small = !self.classes.is_empty() && self.classes.iter().all(|it| it.bytes < SMALL);
        let long = LongCalls::of(&case.summary.timers[self.timer], case.metric);
        long.filter(|_| is_small || self.classes.len() == 1)
    }

    /// Whether it has calls of a size that `other` has too.
    pub fn shares_a_size_with(&self, other: &Self) -> bool {
        (self.classes.iter()).any(|own| other.classes.iter().any(|it| it.bytes == own.bytes))
    }
}

/// By the place of each site's row, its waiting on all ranks together. Empty if no estimate holds.
pub fn estimated_waits(summary: &Summary) -> FxHashMap<usize, f64> {
    let case = Case::of(summary, None)
        .filter(|case| case.ranks.len() > 1 && case.accounts.has_all_ranks && !case.is_crowded);
    let waits = case.iter().flat_map(|case| {
        let can_tell = |call: &MpiCall| {
            !call.classes.is_empty() && !matches!(call.kind, Call::File | Call::Other | Call::Poll)
        };
        all(case).into_iter().filter(can_tell).map(|call| {
            let timer = &summary.timers[call.timer];
            let row = Row {
                timer: call.timer,
                calls: timer.calls as f64,
                time: timer.values[case.metric].exclusive.total,
            };
            (call.timer, call.split(case, row).waiting)
        })
    });
    waits.collect()
}

/// What makes the run's waits or its efficiencies unsure.
pub(super) fn caveat(case: &Case) -> Option<String> {
    /// Ranks that poll while they work do so about equally often.
    const UNEVEN: [f64; 2] = [2.0, 200.0];
    let often = largest_by(case.ranks, |it| it.lead.polls)?;
    let seldom = largest_by(case.ranks, |it| -it.lead.polls)?;
    if case.is_crowded && case.trace.is_none() {
        return Some(
            "Estimates of waiting are left out: threads have shared cores, which draws calls out."
                .into(),
        );
    }
    (often.lead.polls > UNEVEN[0] * seldom.lead.polls + UNEVEN[1]).then(|| {
        format!(
            "Rank {} polls MPI {} times, and rank {} only {}. If it waits that way, the efficiencies are too \
             high, since the time between polls counts as compute.",
            often.rank,
            words::count(often.lead.polls),
            seldom.rank,
            words::count(seldom.lead.polls)
        )
    })
}
