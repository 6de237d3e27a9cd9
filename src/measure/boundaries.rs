//! Memory figures as context events at every start and stop, for `TAU_TRACK_HEAP` and
//! `TAU_TRACK_HEADROOM`. They are read outside the timer's own time.

use super::Session;
use super::event::BuiltIn;
use crate::guard;
use crate::tracking::{HEADROOM, HEAP};

static HEAP_AT_ENTRY: BuiltIn = BuiltIn::new("Heap Memory Used (KB) at Entry");
static HEAP_AT_EXIT: BuiltIn = BuiltIn::new("Heap Memory Used (KB) at Exit");
static INCREASE: BuiltIn = BuiltIn::new("Increase in Heap Memory (KB)");
static DECREASE: BuiltIn = BuiltIn::new("Decrease in Heap Memory (KB)");
static HEADROOM_AT_ENTRY: BuiltIn = BuiltIn::new("Memory Headroom Available (MB) at Entry");
static HEADROOM_AT_EXIT: BuiltIn = BuiltIn::new("Memory Headroom Available (MB) at Exit");

/// Which figures are wanted.
#[derive(Clone, Copy, Default)]
pub struct Boundaries {
    pub heap: bool,
    pub headroom: bool,
}

#[derive(Default)]
pub(super) struct Figures {
    heap: Option<f64>,
    headroom: Option<f64>,
}

impl Boundaries {
    #[inline]
    pub(super) fn are_tracked(self) -> bool {
        self.heap || self.headroom
    }

    #[inline]
    pub(super) fn read(self) -> Option<Figures> {
        self.are_tracked().then(|| {
            guard::call(|| Figures {
                heap: self.heap.then(|| HEAP.figure()).flatten(),
                headroom: self.headroom.then(|| HEADROOM.figure()).flatten(),
            })
        })
    }
}

impl Session {
    fn record_figure(&mut self, event: &BuiltIn, value: Option<f64>) {
        if let Some(value) = value {
            self.record_in_context(event.get(), value);
        }
    }

    /// Called with the timer on top of the stack, as is `record_exit`.
    #[cold]
    pub(super) fn record_entry(&mut self, figures: Figures) {
        self.private.heap_at_entry.push(figures.heap);
        self.record_figure(&HEAP_AT_ENTRY, figures.heap);
        self.record_figure(&HEADROOM_AT_ENTRY, figures.headroom);
    }

    #[cold]
    pub(super) fn record_exit(&mut self, figures: Figures) {
        let at_entry = self.private.heap_at_entry.pop().flatten();
        guard::call(|| {
            self.record_figure(&HEAP_AT_EXIT, figures.heap);
            self.record_figure(&HEADROOM_AT_EXIT, figures.headroom);
            match (figures.heap.zip(at_entry)).map_or(0.0, |(now, before)| now - before) {
                0.0 => {}
                growth @ 0.0.. => self.record_figure(&INCREASE, Some(growth)),
                growth => self.record_figure(&DECREASE, Some(-growth)),
            }
        });
    }
}
