//! The rows of OpenMP: `KIND place [{file} {line,0}]`, with TAU's kinds.
//!
//! The place of a region, and of each wait in it, is the region's `function:line`. So a wait can be
//! matched with its region in a flat profile. The file and the line are the row's own.

pub const GROUP: &str = "TAU_OPENMP";
/// On the thread that opens it, from before the fork until after the join.
pub const REGION: &str = "OpenMP_Parallel_Region";
/// A thread's part of a region, up to the barrier that closes it.
pub const WORK: &str = "OpenMP_Implicit_Task";
pub const CLOSING_BARRIER: &str = "OpenMP_Sync_Region_Barrier_Implicit";
pub const TASK: &str = "OpenMP_Task";
/// How the kinds of all waits begin.
pub const WAIT: &str = "OpenMP_Sync";
/// TAU's, around all that a worker does. Its exclusive time is spent between regions.
pub const WORKERS_LIFE: &str = "OpenMP_Thread_Type";
/// Ends the place of a region that is opened within another.
pub const NESTED: &str = " (nested)";
/// The thread's number in the first team that it has helped.
pub const THREAD_NUMBER_KEY: &str = "OpenMP Thread Number";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    Region,
    Work,
    ClosingBarrier,
    Wait,
    Task,
}

/// What a flat row of OpenMP stands for, its place, and what follows that.
pub fn parse(name: &str) -> Option<(Construct, &str, &str)> {
    let (kind, rest) = name.split_once(' ')?;
    let construct = match kind {
        REGION => Construct::Region,
        WORK => Construct::Work,
        CLOSING_BARRIER => Construct::ClosingBarrier,
        TASK => Construct::Task,
        _ if kind.starts_with(WAIT) => Construct::Wait,
        _ => return None,
    };
    let rest = rest.trim_end().trim_end_matches(super::THROTTLED_MARK);
    let (place, location) = rest.split_at(rest.rfind(" [{").unwrap_or(rest.len()));
    Some((construct, place, location))
}
