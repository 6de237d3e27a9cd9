//! Where a hook in assembly finds what the quick path uses. Each is in bytes.

pub mod recorder {
    use std::mem::offset_of;

    use crate::measure::Recorder;
    use crate::measure::recorder::stack::Stack;

    pub const TOP: usize = offset_of!(Recorder, stack) + Stack::TOP_AT;
    pub const LIMIT: usize = offset_of!(Recorder, stack) + Stack::LIMIT_AT;
    pub const FUNCTIONS: usize = offset_of!(Recorder, functions);
}

pub mod frame {
    use std::mem::offset_of;

    use crate::measure::recorder::frame::Frame;
    pub use crate::measure::recorder::slot::kind::{DETAILED as NO_KEY, UNTIMED, WATCHED};

    pub const BYTES: usize = size_of::<Frame>();
    pub const KEY: usize = offset_of!(Frame, key);
    pub const EDGE: usize = offset_of!(Frame, edge);
    pub const START: usize = offset_of!(Frame, start);
    pub const HISTORY: usize = offset_of!(Frame, history);
    pub const CONTEXT: usize = offset_of!(Frame, context);
    pub const CHILD_CALLS: usize = offset_of!(Frame, child_calls);
    pub const CHILD_TICKS: usize = offset_of!(Frame, child_ticks);
}

pub mod timer {
    use std::mem::offset_of;

    use crate::measure::Timer;
    pub use crate::measure::names::groups::EFFECTIVE as ENABLED_GROUPS;

    pub const HASH: usize = offset_of!(Timer, hash);
    pub const MASK: usize = Timer::MASK_AT;
}

pub mod edge {
    use std::mem::offset_of;

    use crate::measure::Node;
    use crate::measure::recorder::graph::Edge;
    use crate::measure::recorder::slot::Slot;
    use crate::measure::table::Table;

    pub const TIMER: usize = offset_of!(Edge, timer);
    pub const TO: usize = offset_of!(Edge, to);
    pub const CALLS: usize = offset_of!(Edge, calls);
    pub const TICKS: usize = offset_of!(Edge, ticks);
    pub const NEXT_IN_BUCKET: usize = offset_of!(Edge, next_in_bucket);
    pub const EXTRA: usize = offset_of!(Edge, extra);
    pub const NODE_SLOT: usize = offset_of!(Node, slot);
    pub const NODE_BUCKETS: usize = offset_of!(Node, children) + Table::<Edge>::BUCKETS_AT;
    pub const NODE_MASK: usize = offset_of!(Node, children) + Table::<Edge>::MASK_AT;
    pub const SLOT_PLACE: usize = offset_of!(Slot, place);
    pub const SLOT_HISTORY: usize = Slot::HISTORY_AT;
}

pub mod history {
    use std::mem::offset_of;

    use crate::measure::recorder::slot::History;
    use crate::measure::values::Durations;

    const DURATIONS: usize = offset_of!(History, durations);
    pub const WATCH: usize = offset_of!(History, watch);
    pub const LEAST: usize = DURATIONS + Durations::LEAST_AT;
    pub const RANGE: usize = DURATIONS + Durations::RANGE_AT;
    pub const ORIGIN: usize = DURATIONS + Durations::ORIGIN_AT;
    pub const LATEST: usize = DURATIONS + Durations::LATEST_AT;
}
