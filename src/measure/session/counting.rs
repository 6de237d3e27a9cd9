//! Recording events in full: first values, new stacks, and values that are no number.

use std::ptr;

use smallvec::SmallVec;

use super::Session;
use crate::measure::recorder::Row;
use crate::measure::recorder::frame::Frame;
use crate::measure::recorder::paths::Series;
use crate::measure::values::{self, Values};
use crate::measure::{Event, HeapTally, Owner, Path, Timer};
use crate::sys::cell::{Key, Link};
use crate::sys::{inside, pages};
use crate::warn;

/// A context event's row names at most this many of the innermost timers.
const DEEPEST_CONTEXT: usize = 100;

impl Session {
    pub fn record(&mut self, event: &'static Event, value: f64) {
        self.record_under(None, event, value.to_bits());
    }

    pub fn record_in_context(&mut self, event: &'static Event, value: f64) {
        if let Some(context) = self.context() {
            self.record_under(Some(context), event, value.to_bits());
        }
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
        let Some(series) = self.series(context, event) else {
            return;
        };
        if series.values.try_record(bits)
            || (self.grow(|private, _| series.values.record(private.arena, bits))).is_some()
        {
            self.trace_value(event, bits);
        }
    }

    /// The event's values under a stack, made if they are new.
    #[inline]
    pub(super) fn series(
        &mut self,
        context: Option<&'static Path>,
        event: &'static Event,
    ) -> Option<&'static Series> {
        let recorder = self.recorder;
        let table = context.map_or(&recorder.plain_series, |path| &path.series);
        if let Some(known) = table.find(event.hash, |series| ptr::eq(series.event.get(), event)) {
            self.revive(Row::Series(known));
            return Some(known);
        }
        let _inside = inside::enter();
        let new = self.grow(|private, _| {
            pages::claim(context.map_or(0, Path::writing_bytes));
            let series = private.arena.put(Series {
                event: Key::new(event),
                next_in_bucket: Link::none(),
                values: Values::default(),
                timing: Link::none(),
                context: context.filter(|_| recorder.rules.context_rows),
                previous: Link::none(),
            });
            table.insert(series);
            recorder.series.push(series);
            series
        });
        new.inspect(|&series| self.note_use(Row::Series(series)))
    }

    /// The path followed by the timer.
    #[inline]
    pub(super) fn extend(
        &mut self,
        path: &'static Path,
        timer: &'static Timer,
    ) -> Option<&'static Path> {
        let known = self.private().builder.paths.known(path, timer);
        known.or_else(|| self.grow(|private, _| private.builder.paths.extend(path, timer)))
    }

    /// The running timers without the root. Each frame remembers its own, so that this usually
    /// costs one look-up for each timer started since the last context event.
    #[inline]
    pub(super) fn context(&mut self) -> Option<&'static Path> {
        let (frames, empty) = (self.frames.running(), self.private().builder.paths.empty);
        frames[0].context.set(Some(empty));
        let known = (frames.iter().enumerate().rev().take(DEEPEST_CONTEXT))
            .find_map(|(index, frame)| Some((index, frame.context.get()?)));
        let (known, mut path) = match self.recorder.rules.context_rows {
            true => known.unwrap_or((0, empty)),
            false => (frames.len() - 1, empty),
        };
        let rest = &frames[known + 1..];
        if path.length() as usize + rest.len() <= DEEPEST_CONTEXT {
            for frame in rest {
                if let Some(timer) = frame.measured() {
                    path = self.extend(path, timer)?;
                    frame
                        .edge
                        .get()
                        .extra(self.private().arena)
                        .context
                        .set(Some(path));
                }
                frame.context.set(Some(path));
            }
        } else {
            let measured = frames[1..].iter().rev().filter_map(Frame::measured);
            let innermost: SmallVec<[_; DEEPEST_CONTEXT]> =
                measured.take(DEEPEST_CONTEXT).collect();
            path = (innermost.into_iter().rev())
                .try_fold(empty, |path, timer| self.extend(path, timer))?;
        }
        self.frames.top().context.set(Some(path));
        Some(path)
    }

    /// That of the running timers, made if it is new.
    fn heap_tally(&mut self) -> Option<&'static HeapTally> {
        let (context, recorder) = (self.context()?, self.recorder);
        context.heap.get().or_else(|| {
            self.grow(|private, _| {
                pages::claim(2 * context.writing_bytes());
                let tally = private.arena.put(HeapTally {
                    allocated: Default::default(),
                    freed: Default::default(),
                    context,
                    previous: Link::none(),
                });
                recorder.heap_tallies.push(tally);
                context.heap.set(Some(tally));
                tally
            })
        })
    }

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

impl Owner {
    /// It is no activity of the thread's: libc frees blocks after a thread's end, and in every child.
    pub fn find_heap_tally(self) -> Option<&'static HeapTally> {
        self.to_tidy(Session::heap_tally).flatten()
    }
}
