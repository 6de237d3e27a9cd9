//! Recording events in full: first values, new stacks, and values that are no number.

use super::Session;
use crate::measure::recorder::paths::{Series, known_series};
use crate::measure::recorder::stack::Frame;
use crate::measure::values::{self, Values};
use crate::measure::{Event, Path};
use crate::sys::cell::Link;
use crate::sys::{ballast, heap};
use crate::warn;

/// A context event's row names at most this many of the innermost timers.
const DEEPEST_CONTEXT: usize = 100;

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

impl Session {
    /// Records a value, with its stack if that is wanted and the event allows it.
    #[inline]
    pub fn record_as(&mut self, event: &'static Event, value: f64, in_context: bool) {
        if in_context && !event.has_flag(Event::NO_CONTEXT) {
            self.record_in_context(event, value);
        } else {
            self.record(event, value);
        }
    }
}
