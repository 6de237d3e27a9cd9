//! The heap's rows. Those of the whole process are in the profile of its first thread.
//!
//! Rows of one name are added up afterwards, with all others.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tau_format::names::PATH_SEPARATOR;
use tau_format::names::heap::{self as names, Moment};
use tau_format::names::samples::{CALLER, LEAF, OTHER_CALLERS};
use tau_format::{EventRow, Profile};

use super::event_rows::{moments_row, under};
use super::sample_frames::Frames;
use crate::measure::clock::Rate;
use crate::measure::{Recorder, clock};
use crate::settings::Resolution;
use crate::sources::heap::{Amount, Held, Snapshot};
use crate::sources::sampling::reading::Step;
use crate::symbols::walk::Code;

/// The largest holders have their whole stacks, the next ones their innermost frames, and the rest none.
const ROWS_AND_FRAMES: [(usize, usize); 3] = [(100, usize::MAX), (200, 4), (usize::MAX, 0)];

pub fn of_thread(recorder: &Recorder) -> Vec<EventRow> {
    let mut rows = Vec::new();
    for tally in recorder.heap_tallies() {
        for (event, sizes) in [
            (names::ALLOCATE, &tally.allocated),
            (names::FREE, &tally.freed),
        ] {
            let in_context = recorder
                .rules
                .context_rows
                .then(|| under(event, tally.context));
            let sizes = sizes.summary();
            rows.extend(
                in_context
                    .into_iter()
                    .chain([event.into()])
                    .map(|name| moments_row(name, &sizes, 1.0)),
            );
        }
    }
    rows
}

fn single(name: &str, value: f64) -> EventRow {
    EventRow {
        name: name.into(),
        count: 1,
        max: value,
        min: value,
        mean: value,
        sum_of_squares: value * value,
        values: None,
    }
}

pub fn add_totals(profile: &mut Profile, heap: &Snapshot, is_last: bool) {
    let since_start = heap.peak_ticks.saturating_sub(clock::origin().ticks);
    let rows = &mut profile.events;
    rows.push(single(names::PEAK, heap.peak as f64));
    rows.push(single(
        names::PEAK_TIME,
        Rate::measured().micros(since_start),
    ));
    rows.push(single(names::SPACING, heap.spacing as f64));
    rows.push(single(names::USED_KB, heap.peak as f64 / 1024.0));
    rows.extend(
        (heap.totals.iter()).map(|totals| moments_row(names::USED_KB.into(), totals, 1.0 / 1024.0)),
    );
    if is_last {
        rows.push(single(names::NOT_FREED, heap.in_use as f64));
        let leak =
            |held: &Held| Some(Sum::of(held, Moment::End).row(under(names::LEAK, held.timers?)));
        rows.extend(heap.holders.iter().filter_map(leak));
    }
}

/// What tells one holder's row from another's.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Stack {
    /// The event, and the timers.
    start: String,
    frames: Option<&'static [Code]>,
    is_cut: bool,
}

#[derive(Clone, Copy)]
struct Sum {
    amount: Amount,
    sizes: [u64; 2],
}

impl Sum {
    fn of(held: &Held, moment: Moment) -> Self {
        let amount = match moment {
            Moment::Peak => held.at_peak,
            Moment::End => held.now,
        };
        Self {
            amount,
            sizes: held.sizes,
        }
    }

    fn add(&mut self, other: Self) {
        self.amount.add(other.amount);
        self.sizes = [
            self.sizes[0].min(other.sizes[0]),
            self.sizes[1].max(other.sizes[1]),
        ];
    }

    fn row(&self, name: String) -> EventRow {
        let count = self.amount.blocks();
        let mean = self.amount.bytes as f64 / count.max(1) as f64;
        EventRow {
            name,
            count,
            max: mean.max(self.sizes[1] as f64),
            min: mean.min(self.sizes[0] as f64),
            mean,
            sum_of_squares: self.amount.squares as f64,
            values: None,
        }
    }
}

fn within_budget(heap: &Snapshot, moment: Moment) -> Vec<(Stack, Sum)> {
    let with_stack = |held: &Held| {
        let event = moment.event(held.is_estimate);
        let root = || format!("{event} : {}", tau_format::names::ROOT);
        let start = held.timers.map_or_else(root, |timers| under(event, timers));
        (
            Stack {
                start,
                frames: held.frames,
                is_cut: held.is_cut,
            },
            Sum::of(held, moment),
        )
    };
    let holders = (heap.holders.iter()).filter(|held| Sum::of(held, moment).amount.bytes > 0);
    let (mut kept, mut rest) = (Vec::new(), Vec::from_iter(holders.map(with_stack)));
    for (rows, frames) in ROWS_AND_FRAMES {
        let mut sums = BTreeMap::<Stack, Sum>::new();
        for (mut stack, sum) in rest {
            if let Some(innermost) = stack.frames.and_then(|all| all.get(..frames)) {
                (stack.frames, stack.is_cut) = (Some(innermost), true);
            }
            sums.entry(stack)
                .and_modify(|known| known.add(sum))
                .or_insert(sum);
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_by_key(|(_, sum)| Reverse(sum.amount.bytes));
        rest = sums.split_off(rows.min(sums.len()));
        kept.append(&mut sums);
    }
    kept
}

pub fn add_holders(profile: &mut Profile, heap: &Snapshot, is_last: bool) {
    let moments = [Some(Moment::Peak), is_last.then_some(Moment::End)]
        .into_iter()
        .flatten();
    let holders = Vec::from_iter(moments.flat_map(|moment| within_budget(heap, moment)));
    let code = holders
        .iter()
        .flat_map(|(stack, _)| stack.frames.unwrap_or_default());
    let mut frames = Frames::of(
        code.copied().collect(),
        Resolution::Line,
        usize::MAX,
        !is_last,
    );
    for (stack, sum) in holders {
        let mut name = stack.start;
        let mut add = |frame: &str| name.extend([PATH_SEPARATOR, CALLER, frame]);
        match stack.frames {
            None => add(names::BEFORE_START),
            Some([]) => add(OTHER_CALLERS),
            Some(innermost_first) => {
                let cut = stack.is_cut.then_some(Step::OtherCallers);
                let steps = cut
                    .into_iter()
                    .chain(innermost_first.iter().rev().map(|&code| Step::Frame(code)));
                for frame in frames.names_of(&Vec::from_iter(steps), false, false) {
                    let text = frames.text(frame);
                    add((text.strip_prefix(CALLER).or(text.strip_prefix(LEAF))).unwrap_or(text));
                }
            }
        }
        profile.events.push(sum.row(name));
    }
    profile
        .metadata
        .retain(|pair| frames.metadata.iter().all(|newer| newer.name != pair.name));
    profile.metadata.append(&mut frames.metadata);
}
