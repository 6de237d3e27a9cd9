//! The settings that decide what is recorded.

use super::source::{Source, boolean};

/// The most timers that can be running on one thread, besides the root.
pub const DEEPEST_STACK: usize = 1 << 20;

#[derive(Clone, Copy, Default)]
pub struct Rules {
    /// How many frames tell one row from another. Without it, rows are told apart by phase.
    pub call_path_depth: Option<u32>,
    /// Whether context events are also recorded by stack.
    pub context_rows: bool,
    pub throttle: ThrottleRule,
    pub entry_exit_memory: EntryExitMemory,
    /// How many metrics there are besides the wall clock.
    pub metered: usize,
}

#[derive(Clone, Copy, Default)]
pub struct ThrottleRule {
    pub all_timers: bool,
    pub inserted_timers: bool,
    /// A timer is throttled after more calls than this, if they took less than that each.
    pub calls: u64,
    pub nanos_per_call: u64,
}

/// Which figures are recorded at every start and stop.
#[derive(Clone, Copy, Default)]
pub struct EntryExitMemory {
    pub heap: bool,
    pub headroom: bool,
}

pub(super) fn read(source: &mut Source, metered: usize) -> Rules {
    let call_paths = source.switch("TAU_CALLPATH", false);
    let depth = source.count("TAU_CALLPATH_DEPTH", 2, DEEPEST_STACK as u64) as u32;
    // Timers that a compiler inserted are throttled unless the user says no.
    let refused = source.text("TAU_THROTTLE").as_deref().and_then(boolean) == Some(false);
    Rules {
        // As in TAU, a path has at least a caller and a callee.
        call_path_depth: call_paths.then_some(depth.max(2)),
        context_rows: source.switch("TAU_CONTEXT_ROWS", true) && depth > 0,
        entry_exit_memory: EntryExitMemory {
            heap: source.switch("TAU_TRACK_HEAP", false),
            headroom: source.switch("TAU_TRACK_HEADROOM", false),
        },
        metered,
        throttle: ThrottleRule {
            all_timers: source.switch("TAU_THROTTLE", false),
            inserted_timers: !refused,
            calls: source.count("TAU_THROTTLE_NUMCALLS", 100_000, 1 << 53),
            nanos_per_call: (source.amount("TAU_THROTTLE_PERCALL", 1.0, 0.0, "microseconds") * 1e3)
                as u64,
        },
    }
}

impl EntryExitMemory {
    #[inline]
    pub fn is_on(self) -> bool {
        self.heap || self.headroom
    }
}
