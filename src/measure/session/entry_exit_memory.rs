//! Memory figures as context events at every start and stop, for `TAU_TRACK_HEAP` and
//! `TAU_TRACK_HEADROOM`. They are read outside the timer's own time.

use super::Session;
use crate::measure::heap_size;
use crate::measure::names::event::BuiltIn;
use crate::sys::{guard, memory};
use crate::warn_once;

static HEAP_AT_ENTRY: BuiltIn = BuiltIn::quiet("Heap Memory Used (KB) at Entry");
static HEAP_AT_EXIT: BuiltIn = BuiltIn::quiet("Heap Memory Used (KB) at Exit");
static INCREASE: BuiltIn = BuiltIn::quiet("Increase in Heap Memory (KB)");
static DECREASE: BuiltIn = BuiltIn::quiet("Decrease in Heap Memory (KB)");
static HEADROOM_AT_ENTRY: BuiltIn = BuiltIn::quiet("Memory Headroom Available (MB) at Entry");
static HEADROOM_AT_EXIT: BuiltIn = BuiltIn::quiet("Memory Headroom Available (MB) at Exit");

#[derive(Default)]
pub struct Figures {
    heap: Option<f64>,
    headroom: Option<f64>,
}

fn figure(event: &BuiltIn, bytes: Option<u64>) -> Option<u64> {
    if bytes.is_none() {
        let name = event.get().name();
        warn_once!("\"{name}\" is not recorded: the system does not give the figure");
    }
    bytes
}

impl Session {
    #[inline(always)]
    pub fn read_memory(&self) -> Option<Figures> {
        (self.recorder.rules.entry_exit_memory.is_on()).then(|| self.figures())
    }

    #[cold]
    fn figures(&self) -> Figures {
        let wanted = self.recorder.rules.entry_exit_memory;
        let heap = || Some(figure(&HEAP_AT_ENTRY, memory::heap_bytes())? as f64 / 1024.0);
        let headroom =
            || Some((figure(&HEADROOM_AT_ENTRY, memory::headroom_bytes())? >> 20) as f64);
        guard::call(|| Figures {
            heap: (wanted.heap && heap_size::can_be_read())
                .then(heap)
                .flatten(),
            headroom: wanted.headroom.then(headroom).flatten(),
        })
    }

    fn record_figure(&mut self, event: &BuiltIn, value: Option<f64>) {
        if let Some(value) = value {
            self.record_in_context(event.get(), value);
        }
    }

    /// Called with the timer on top of the stack, as is `record_exit`.
    #[cold]
    pub fn record_entry(&mut self, figures: Figures) {
        self.change(|private, _| private.heap_at_entry.push(figures.heap));
        self.record_figure(&HEAP_AT_ENTRY, figures.heap);
        self.record_figure(&HEADROOM_AT_ENTRY, figures.headroom);
    }

    #[cold]
    pub fn record_exit(&mut self, figures: Figures) {
        let at_entry = self.change(|private, _| private.heap_at_entry.pop().flatten());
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
