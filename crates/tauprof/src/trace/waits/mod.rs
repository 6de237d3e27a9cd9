//! Who waited for whom in a traced MPI run, the run's critical path, and its length on a network
//! that costs nothing. All come from one pass over the trace.
//!
//! `setup` opens the threads, `calls` and `operations` read each, and `replay` merges them by time.
//! `exchanges` pairs their `messages` and `collectives`, each `lane` adds up its waits and extends its
//! `paths`, and `results` names what was found.

mod calls;
mod collectives;
mod exchanges;
mod lane;
mod messages;
mod names;
mod notices;
mod operations;
mod paths;
mod replay;
mod results;
mod setup;
mod slab;
pub mod timeline;

use replay::Replay;
use setup::Setup;

use super::Trace;
use crate::error::{Error, Result};
use crate::input::{Input, Selection};
use crate::summary::callers::Caller;
use crate::summary::share;

/// All times are in microseconds, and lie between the last rank's return from `MPI_Init` and each
/// rank's call of `MPI_Finalize`.
pub struct Analysis {
    pub records: u64,
    pub ranks: usize,
    pub elapsed: u64,
    /// The longest first, of the threads that were asked for.
    pub waits: Vec<Wait>,
    /// The longest first. They add up to `elapsed`.
    pub path: Vec<PathPart>,
    /// `None` where the trace does not tell. A notice then says why, and `path` may be wrong.
    pub efficiency: Option<Efficiency>,
    /// The hosts' clocks differ by at least this.
    pub clock_error: u64,
    /// Whether some rank's records break off, so that only the time up to there is covered.
    pub is_partial: bool,
    pub notices: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pattern {
    LateSender,
    LateReceiver,
    Barrier,
    AllToAll,
    LateBroadcast,
    EarlyReduce,
}

impl Pattern {
    pub fn name(self) -> &'static str {
        match self {
            Self::LateSender => "late sender",
            Self::LateReceiver => "late receiver",
            Self::Barrier => "barrier",
            Self::AllToAll => "all to all",
            Self::LateBroadcast => "late broadcast",
            Self::EarlyReduce => "early reduce",
        }
    }
}

/// An MPI function's calls from one place.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MpiCall {
    /// Such as `MPI_Allreduce()`.
    pub name: String,
    /// The name of its `[CALLSITE]` row in the profile, if the trace has sites.
    pub site: Option<String>,
    /// That row's frames, the innermost first.
    pub stack: Vec<Caller>,
}

impl MpiCall {
    /// `solve [heat.c:88]`, and then any callers of that.
    pub fn place(&self) -> Option<String> {
        let labels = Vec::from_iter(self.stack.iter().map(Caller::label));
        (!labels.is_empty()).then(|| labels.join(" < "))
    }

    /// `MPI_Allreduce in solve [heat.c:88]`
    pub fn label(&self) -> String {
        let name = self.name.trim_end_matches("()");
        (self.place()).map_or_else(|| name.into(), |place| format!("{name} in {place}"))
    }
}

/// Each rank with its microseconds, the most first.
pub type ByRank = Vec<(i32, u64)>;

/// The waits of one pattern at one place.
pub struct Wait {
    pub pattern: Pattern,
    pub call: MpiCall,
    /// The innermost timer around the call, unless that is a thread's root.
    pub timer: Option<String>,
    pub count: u64,
    pub micros: u64,
    pub waiting: ByRank,
    /// The ranks that came last. They may have been held up in turn.
    pub causing: ByRank,
    /// Whether the mean wait is shorter than `Analysis::clock_error`, and so means nothing.
    pub is_doubtful: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// Its exclusive time.
    Timer(String),
    /// What no timer but a thread's root covers, by the next call that communicates.
    WorkBefore(MpiCall),
    /// Its time without the waits.
    Mpi(MpiCall),
}

impl Activity {
    pub fn label(&self) -> String {
        match self {
            Self::Timer(name) => name.clone(),
            Self::WorkBefore(call) => format!("work before {}", call.label()),
            Self::Mpi(call) => call.label(),
        }
    }
}

/// An activity's time on the critical path.
pub struct PathPart {
    pub activity: Activity,
    pub micros: u64,
    pub ranks: ByRank,
    /// A rank's mean time in it, on the path or not.
    pub mean: f64,
}

impl PathPart {
    /// What the run would gain if the activity were spread evenly, at every moment.
    pub fn imbalance(&self) -> f64 {
        (self.micros as f64 - self.mean).max(0.0)
    }
}

/// POP's factors. Useful time is that outside MPI.
#[derive(Clone, Copy)]
pub struct Efficiency {
    pub elapsed: u64,
    /// The run's length if MPI took no time but for waiting.
    pub ideal: u64,
    pub most_useful: u64,
    pub mean_useful: f64,
}

impl Efficiency {
    pub fn load_balance(self) -> f64 {
        share(self.mean_useful, self.most_useful as f64)
    }

    pub fn serialization(self) -> f64 {
        share(self.most_useful as f64, self.ideal as f64)
    }

    pub fn transfer(self) -> f64 {
        share(self.ideal as f64, self.elapsed as f64)
    }
}

impl Analysis {
    /// `None` if the input's run has no trace, or that has no MPI call.
    pub fn of(input: &Input) -> Result<Option<Self>> {
        match input.trace()? {
            Some(trace) => Self::of_trace(&trace, &input.selection),
            None => Ok(None),
        }
    }

    /// For a report that has not asked for it. The error says why the trace is left out.
    pub fn if_quick(input: &Input) -> std::result::Result<Option<Self>, String> {
        /// Some seconds' worth.
        const MOST_RECORDS: u64 = 50_000_000;
        let left_out = |error| match error {
            Error::Failed(cause) => format!("The trace is left out: {cause}"),
            Error::ClosedPipe => "The trace is left out.".into(),
        };
        match input.trace().map_err(left_out)? {
            Some(trace) if trace.record_count() > MOST_RECORDS => {
                Err("The trace is left out, since it is long; --view waits reads it.".into())
            }
            Some(trace) => Self::of_trace(&trace, &input.selection).map_err(left_out),
            None => Ok(None),
        }
    }

    /// It takes time in proportion to `Trace::record_count`.
    pub fn of_trace(trace: &Trace, selection: &Selection) -> Result<Option<Self>> {
        let setup = Setup::of(trace)?;
        if setup.ranks().next().is_none() {
            return Ok(None);
        }
        let replay = play(&setup, selection, |_| {})?;
        Ok(results::analysis(&setup, &replay))
    }

    /// Of all ranks.
    pub fn waited(&self) -> u64 {
        self.waits.iter().map(|wait| wait.micros).sum()
    }
}

fn play(setup: &Setup, selection: &Selection, prepare: impl Fn(&mut Replay)) -> Result<Replay> {
    let mut world = setup.only_communicator();
    loop {
        let mut replay = setup.replay(world, selection);
        prepare(&mut replay);
        replay.run()?;
        // If the ranks disagree, some have used `MPI_COMM_SELF`.
        if world.take().is_none() || replay.exchanges.collectives.agree(!setup.is_cut_off()) {
            for (thread, lane) in setup.threads.iter().zip(&replay.lanes) {
                setup.trace.note_flaws(thread.source, &lane.calls.reader);
            }
            return Ok(replay);
        }
    }
}
