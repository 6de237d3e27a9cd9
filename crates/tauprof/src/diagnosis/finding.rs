//! One thing that holds a run back.

use super::words::{self, Place};
use crate::summary::share;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    SlowRank,
    SlowHost,
    LoneWork,
    IdleRanks,
    MovingImbalance,
    LateSender,
    LateReceiver,
    SmallMessages,
    LargeTransfers,
    Communication,
    UnevenRegion,
    OpenMpWaits,
    SerialPart,
    SmallIo,
    SlowIo,
    SharedCores,
    RareLongCall,
}

impl Kind {
    /// A word for programs, and what people read.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::SlowRank => ("slow_rank", "load imbalance"),
            Self::SlowHost => ("slow_host", "a slow host"),
            Self::LoneWork => ("lone_work", "work that only one rank does"),
            Self::IdleRanks => ("idle_ranks", "ranks without work"),
            Self::MovingImbalance => ("moving_imbalance", "imbalance that moves between ranks"),
            Self::LateSender => ("late_sender", "late senders"),
            Self::LateReceiver => ("late_receiver", "late receivers"),
            Self::SmallMessages => ("small_messages", "many small messages"),
            Self::LargeTransfers => ("large_transfers", "large transfers"),
            Self::Communication => ("communication", "communication"),
            Self::UnevenRegion => ("uneven_region", "an uneven OpenMP region"),
            Self::OpenMpWaits => ("openmp_waits", "waiting in OpenMP"),
            Self::SerialPart => ("serial_part", "a serial part"),
            Self::SmallIo => ("small_io", "small I/O"),
            Self::SlowIo => ("slow_io", "slow I/O"),
            Self::SharedCores => ("shared_cores", "shared cores"),
            Self::RareLongCall => ("rare_long_call", "a rare long call"),
        }
    }
}

pub struct Finding {
    pub kind: Kind,
    /// How much shorter the run could be at best. Those of two findings may overlap.
    pub gain: f64,
    /// Whether its figures rest on samples or on a premise.
    pub is_estimate: bool,
    /// Those to blame, as far as they are known.
    pub ranks: Vec<i32>,
    pub waiting_ranks: Vec<i32>,
    /// The mean of the waiting ranks.
    pub wait: Option<f64>,
    /// Where the time is lost.
    pub place: Option<Place>,
    /// Where those to blame are meanwhile.
    pub cause: Option<Place>,
    pub text: String,
    pub next_step: String,
}

impl Finding {
    /// `text` may start in lower case.
    pub(super) fn new(kind: Kind, gain: f64, text: &str, next_step: &str) -> Self {
        Self {
            kind,
            gain,
            is_estimate: false,
            ranks: Vec::new(),
            waiting_ranks: Vec::new(),
            wait: None,
            place: None,
            cause: None,
            text: words::sentence(text),
            next_step: words::sentence(next_step),
        }
    }

    /// `Late senders, up to 1.20 s (35%)`.
    pub fn heading(&self, elapsed: f64) -> String {
        format!(
            "{}, up to {} ({})",
            words::capitalized(self.kind.names().1),
            words::time(self.gain),
            words::percent(share(self.gain, elapsed))
        )
    }
}
