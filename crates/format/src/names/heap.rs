//! The names of the events about the heap. Their values are bytes, unless the name says otherwise.

pub const ALLOCATE: &str = "Heap Allocate";
pub const FREE: &str = "Heap Free";
pub const USED_KB: &str = "Heap Memory Used (KB)";
/// Only with the timers that were running after it.
pub const LEAK: &str = "MEMORY LEAK! Heap Allocate";

/// These have one value for each process.
pub const PEAK: &str = "Heap Peak (bytes)";
pub const PEAK_TIME: &str = "Heap Peak Time (us)";
pub const NOT_FREED: &str = "Heap Not Freed (bytes)";
pub const SPACING: &str = "Heap Sample Spacing (bytes)";

/// In place of a stack.
pub const BEFORE_START: &str = "(before the profiler started)";

/// When the blocks of a row were held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Peak,
    End,
}

impl Moment {
    pub const ALL: [Self; 2] = [Self::Peak, Self::End];

    /// What comes before the ` : `, the timers and the frames of a holder's row.
    pub fn event(self, is_estimate: bool) -> &'static str {
        match (self, is_estimate) {
            (Self::Peak, false) => "Heap Held at Peak",
            (Self::Peak, true) => "Heap Held at Peak (estimated)",
            (Self::End, false) => "Heap Held at End",
            (Self::End, true) => "Heap Held at End (estimated)",
        }
    }
}

/// A holder's moment, whether it is an estimate, and its stack.
pub fn parse_holder(name: &str) -> Option<(Moment, bool, &str)> {
    let (event, stack) = name.split_once(" : ")?;
    (Moment::ALL.into_iter())
        .flat_map(|moment| [(moment, false, stack), (moment, true, stack)])
        .find(|&(moment, is_estimate, _)| moment.event(is_estimate) == event)
}
