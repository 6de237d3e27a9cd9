//! Recording events in full: first values, new stacks, and values that are no number.

use std::ptr;

use super::stack::Frame;
use super::table::{Chained, Table};
use super::values::{self, Values};
use super::{Event, Owner, Path, Session};
use crate::sys::cell::{Link, Listed};
use crate::sys::{ballast, heap};
use crate::warn;

/// A context event's row names at most this many of the innermost timers.
const DEEPEST_CONTEXT: usize = 100;

/// An event's values on one thread, with one stack or with none. Each value is in one series; the
/// event's own row is made of them all.
pub(super) struct Series {
    pub event: &'static Event,
    next_in_bucket: Link<Series>,
    pub values: Values,
    pub context: Option<&'static Path>,
    previous: Link<Series>,
}

impl Chained for Series {
    fn hash(&self) -> u32 {
        self.event.hash
    }

    #[inline(always)]
    fn next_in_bucket(&self) -> &Link<Self> {
        &self.next_in_bucket
    }
}

impl Listed for Series {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}

#[inline(always)]
pub(super) fn known_series(table: &Table<Series>, event: &Event) -> Option<&'static Series> {
    table.find(event.hash, |series| ptr::eq(series.event, event))
}

impl Owner {
    /// For the first context event of a call whose stack is the same as the last time.
    #[inline(always)]
    pub(super) fn try_recall_context(self) -> Option<()> {
        let (quick, _) = self.quickly::<false>()?;
        let (below, top) = (quick.below_usual_top()?.context.get()?, quick.top());
        let path = top.edge.get().context.get()?;
        ptr::eq(path.split_last()?.0, below).then(|| top.context.set(Some(path)))
    }
}

impl Session {
    pub fn record(&mut self, event: &'static Event, value: f64) {
        self.record_under(None, event, value.to_bits());
    }

    pub fn record_in_context(&mut self, event: &'static Event, value: f64) {
        let context = self.context();
        self.record_under(Some(context), event, value.to_bits());
    }

    #[inline]
    fn record_under(&mut self, context: Option<&'static Path>, event: &'static Event, bits: u64) {
        if !values::is_finite(bits) {
            let what = if bits << 12 == 0 {
                "an infinite value"
            } else {
                "NaN"
            };
            return warn!(
                "the event \"{}\" was given {what}; it is not recorded",
                event.name()
            );
        }
        let table = context.map_or(&self.recorder.plain_series, |path| &path.series);
        let arena = self.private.arena;
        let series = known_series(table, event).unwrap_or_else(|| {
            heap::require_room();
            // Its copy has a histogram.
            (0..2).for_each(|_| ballast::add_row());
            let series = &*arena.alloc(Series {
                event,
                next_in_bucket: Link::none(),
                values: Values::default(),
                context: context.filter(|_| self.recorder.rules.context_rows),
                previous: Link::none(),
            });
            table.insert(arena, series);
            self.recorder.series.push(series);
            series
        });
        series.values.record(arena, bits);
        self.trace_value(event, bits);
    }

    /// The running timers without the root. Each frame remembers its own, so that this usually
    /// costs one look-up for each timer started since the last context event.
    #[inline]
    fn context(&mut self) -> &'static Path {
        let frames = self.frames.running();
        let paths = &mut self.private.builder.paths;
        let known = (frames.iter().enumerate().rev().take(DEEPEST_CONTEXT))
            .find_map(|(index, frame)| Some((index, frame.context.get()?)));
        let (known, mut path) = match known {
            _ if !self.recorder.rules.context_rows => (frames.len() - 1, paths.empty),
            Some(known) => known,
            None => {
                frames[0].context.set(Some(paths.empty));
                (0, paths.empty)
            }
        };
        let rest = &frames[known + 1..];
        if path.length() as usize + rest.len() <= DEEPEST_CONTEXT {
            for frame in rest {
                if !frame.has(Frame::SKIPPED) {
                    path = paths.extend(path, frame.edge.get().timer);
                    frame.edge.get().context.set(Some(path));
                }
                frame.context.set(Some(path));
            }
        } else {
            let measured = (frames[1..].iter().rev()).filter(|frame| !frame.has(Frame::SKIPPED));
            let innermost: smallvec::SmallVec<[_; DEEPEST_CONTEXT]> = (measured
                .take(DEEPEST_CONTEXT)
                .map(|frame| frame.edge.get().timer))
            .collect();
            path = paths.of(innermost.into_iter().rev());
        }
        self.frames.top().context.set(Some(path));
        path
    }
}
