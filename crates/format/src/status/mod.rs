//! Where a running process stands: the small file that it keeps in its run's book, and the
//! `Schedule` by which it writes that and its checkpoints.
//!
//! A status has durations only, and no time of day, since the clocks of a job's hosts disagree.

mod schedule;
mod text;

use std::time::Duration;

pub use schedule::{Duty, FILES_PER_SECOND, Pace, Schedule};

use crate::runs::Process;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    pub process: Option<Process>,
    pub host: String,
    pub pid: u32,
    pub program: String,
    /// `None` for a process that is no rank of a job.
    pub rank: Option<u32>,
    /// Since `MPI_Init` returned, which it does on all ranks at about once; or else since the start.
    pub clock: Duration,
    /// Until the next status is due.
    pub interval: Duration,
    /// Since the last one. Recent figures are of this span.
    pub window: Duration,
    /// The most that any one thread has recently spent in MPI.
    pub in_mpi: Duration,
    pub resident_bytes: u64,
    pub peak_bytes: u64,
    /// Whether several threads may be in MPI at once.
    pub is_concurrent: bool,
    /// The functions or timers with the most recent time, of all threads.
    pub hot: Vec<(Duration, String)>,
    /// The world first, if the process has joined one.
    pub communicators: Vec<Communicator>,
    /// All threads' frames, as `names::samples::Frame` reads them.
    pub frames: Vec<String>,
    pub threads: Vec<Thread>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thread {
    /// The kernel's number for it.
    pub id: u32,
    /// Recently.
    pub cpu: Duration,
    /// For how long it has been blocked without waking, if it is.
    pub asleep: Option<Duration>,
    /// The innermost first, and without the root.
    pub timers: Vec<String>,
    /// The one that it is running in, not counting inlined ones. Empty if it is asleep.
    pub function: String,
    /// Places among the frames, the innermost first.
    pub stack: Vec<usize>,
    pub call: Option<Call>,
}

/// An MPI call in progress, or a loop of tests.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// Such as `MPI_Recv`.
    pub name: String,
    /// As `names::mpi::parse_site` reads it. Empty if sites are not recorded.
    pub site: String,
    pub lasted: Duration,
    /// The thread has kept calling it, and has called nothing but such tests, for at least so long.
    pub is_polling: bool,
    /// About how large the largest message is that it waits for.
    pub bytes: u64,
    /// Of a wait for several requests, some may be complete.
    pub waits: Vec<Wait>,
}

/// What a call needs of other ranks. They are numbered as in the communicator.
#[derive(Clone, Debug, PartialEq)]
pub enum Wait {
    Send {
        to: u32,
        tag: u32,
        within: Option<Communicator>,
    },
    /// `None` is for any.
    Receive {
        from: Option<u32>,
        tag: Option<u32>,
        within: Option<Communicator>,
    },
    Collective {
        name: String,
        within: Option<Communicator>,
    },
    /// A request of another kind, or more requests than are listed.
    Unknown,
}

/// A communicator as one member sees it. No rank lists the others: a reader puts their words together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Communicator {
    /// The same on all its ranks, and zero for the world. The parts of a split share one.
    pub id: u32,
    /// The world rank of this rank's group's first member.
    pub leader: u32,
    /// The same for the group that it addresses, which is another in an inter-communicator.
    pub peers_leader: u32,
    pub rank: u32,
    pub size: u32,
}

impl Wait {
    pub fn within(&self) -> Option<Communicator> {
        match self {
            Self::Send { within, .. }
            | Self::Receive { within, .. }
            | Self::Collective { within, .. } => *within,
            Self::Unknown => None,
        }
    }
}
