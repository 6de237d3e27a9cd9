//! What a generated program must leave, whichever way it is measured.

use std::collections::BTreeMap;

/// What has to be on for a count to be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Timer,
    Event,
    Function,
    Mpi,
    OpenMp,
    Io,
    Heap,
}

pub type Counts = BTreeMap<(Source, String), u64>;

/// The event with which some threads begin. It is counted once for each profile that has it.
pub const SIGNED_IN: &str = "signed in";

/// What it takes to notice an ending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    Always,
    ByHandler,
    /// The program has removed the handlers, unless they were hidden from it.
    ByHiddenHandler,
    /// On a signal stack that a handler's probe may have been the first to ask for.
    BySamplersStack,
    ByPreload,
    Never,
}

/// One program's life in a process: an `exec` begins another.
#[derive(Clone, Debug)]
pub struct Process {
    pub counts: Counts,
    /// How many there are of it.
    pub copies: u64,
    pub seen: Seen,
    pub has_reset_signals: bool,
    pub is_stormy: bool,
}

impl Process {
    pub fn new(copies: u64) -> Self {
        Self {
            counts: Counts::new(),
            copies,
            seen: Seen::Always,
            has_reset_signals: false,
            is_stormy: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Exit(i32),
    Signal(i32),
}

/// One way through a generated program.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// The program's first argument.
    pub entry: usize,
    pub status: Status,
    pub processes: Vec<Process>,
}
