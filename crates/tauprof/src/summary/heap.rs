//! The heap, from its events. Over several processes the holders are sums, each at its own peak.

use std::collections::BTreeMap;

use tau_format::names::PATH_SEPARATOR;
use tau_format::names::heap::{self as names, Moment};
use tau_format::names::samples::Frame;

use super::callers::{Caller, telling};
use super::{Event, Summary};

#[derive(Clone)]
pub struct Holder {
    /// The timers that were running, joined as in a path.
    pub timers: String,
    /// The innermost first.
    pub stack: Vec<Caller>,
    pub bytes: u64,
    pub blocks: u64,
    /// The part of the bytes that comes from samples.
    estimated: u64,
}

/// What was allocated and freed under one stack of timers.
#[derive(Default)]
pub struct Turnover {
    pub timers: String,
    /// Blocks, and their bytes.
    pub allocated: (u64, u64),
    pub freed: (u64, u64),
}

pub struct Heap<'a> {
    /// One value for each process.
    pub peak: &'a Event,
    /// The rank with the highest, and when that was in microseconds.
    pub highest: (i32, f64),
    /// `None` unless every process has come to its end.
    pub not_freed: Option<u64>,
    spacing: f64,
    summary: &'a Summary,
}

/// Whether the event is one that `Heap` shows better.
pub fn is_about_heap(name: &str) -> bool {
    [
        names::PEAK,
        names::PEAK_TIME,
        names::NOT_FREED,
        names::SPACING,
    ]
    .contains(&name)
}

impl<'a> Heap<'a> {
    pub fn of(summary: &'a Summary) -> Option<Self> {
        let event = |name| summary.events.iter().find(|event| event.name == name);
        let peak = event(names::PEAK)?;
        let peaks =
            (summary.threads.iter()).filter_map(|thread| Some((thread.id.node, thread.heap_peak?)));
        let (rank, [_, time]) = peaks.max_by(|a, b| a.1[0].total_cmp(&b.1[0]))?;
        Some(Self {
            peak,
            highest: (rank, time),
            not_freed: (event(names::NOT_FREED).filter(|all| all.count == peak.count))
                .map(|all| all.total.round() as u64),
            spacing: event(names::SPACING).map_or(0.0, |spacing| spacing.max),
            summary,
        })
    }

    /// What the holders' shares are shares of.
    pub fn total(&self, moment: Moment) -> Option<u64> {
        match moment {
            Moment::Peak => Some(self.peak.total.round() as u64),
            Moment::End => self.not_freed,
        }
    }

    /// How far its bytes may be off by chance: at least half of a 95% interval.
    pub fn margin(&self, holder: &Holder) -> u64 {
        (2.0 * (holder.estimated as f64 * self.spacing).sqrt()) as u64
    }

    /// With their whole stacks, the largest first.
    pub fn holders(&self, moment: Moment) -> Vec<Holder> {
        merged(self.summary.events.iter().filter_map(|event| {
            let (_, is_estimate, path) =
                names::parse_holder(&event.name).filter(|parts| parts.0 == moment)?;
            let (mut timers, mut stack) = (Vec::new(), Vec::new());
            for part in path.split(PATH_SEPARATOR) {
                match Frame::parse(part) {
                    Some(Frame {
                        function,
                        file,
                        line,
                        ..
                    }) => stack.push(Caller {
                        function: function.into(),
                        file: file.into(),
                        line,
                    }),
                    None => timers.push(part.trim()),
                }
            }
            stack.reverse();
            let bytes = event.total.round() as u64;
            Some(Holder {
                timers: timers.join(PATH_SEPARATOR),
                stack,
                bytes,
                blocks: event.count,
                estimated: if is_estimate { bytes } else { 0 },
            })
        }))
    }

    /// Those whose stacks tell the same are one.
    pub fn in_brief(holders: impl IntoIterator<Item = Holder>) -> Vec<Holder> {
        merged(holders.into_iter().map(|holder| Holder {
            timers: String::new(),
            stack: telling(&holder.stack),
            ..holder
        }))
    }

    /// The most allocations first.
    pub fn turnover(&self) -> Vec<Turnover> {
        let mut rows = BTreeMap::<&str, Turnover>::new();
        for event in &self.summary.events {
            if let Some((what @ (names::ALLOCATE | names::FREE), timers)) =
                event.name.split_once(" : ")
            {
                let row = rows.entry(timers).or_default();
                row.timers = timers.into();
                *(if what == names::FREE {
                    &mut row.freed
                } else {
                    &mut row.allocated
                }) = (event.count, event.total.round() as u64);
            }
        }
        let mut rows = Vec::from_iter(rows.into_values());
        rows.sort_by_key(|row| std::cmp::Reverse(row.allocated));
        rows
    }
}

impl Holder {
    /// The timers and the frames, outermost first.
    pub fn path(&self) -> String {
        let timers = Some(self.timers.clone()).filter(|timers| !timers.is_empty());
        Vec::from_iter(
            timers
                .into_iter()
                .chain(self.stack.iter().rev().map(Caller::label)),
        )
        .join(PATH_SEPARATOR)
    }
}

fn merged(holders: impl Iterator<Item = Holder>) -> Vec<Holder> {
    let mut all = BTreeMap::<_, Holder>::new();
    for holder in holders {
        let add = |sum: &mut Holder| {
            sum.bytes = sum.bytes.saturating_add(holder.bytes);
            sum.blocks = sum.blocks.saturating_add(holder.blocks);
            sum.estimated = sum.estimated.saturating_add(holder.estimated);
        };
        all.entry((holder.timers.clone(), holder.stack.clone()))
            .and_modify(add)
            .or_insert(holder);
    }
    let mut all = Vec::from_iter(all.into_values());
    all.sort_by_key(|holder| std::cmp::Reverse(holder.bytes));
    all
}
