//! The files of a run's book: lines of `key=value`. They are only ever added to, and a later line
//! replaces an earlier one of its key. A line without its end, or with an unknown key, says nothing.

use std::fmt::{self, Display, Write};
use std::str::FromStr;

use super::{Process, RunId};

/// Where a run's results go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// In the folder itself, which is clear of earlier runs' files, until a later run takes it.
    Top,
    Beside,
}

/// What is true of the run as a whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// Microseconds since 1970.
    pub started: Option<u64>,
    pub command: Option<String>,
    pub executable: Option<String>,
    pub label: Option<String>,
    pub ranks: Option<u32>,
    /// The same for the runs that one launcher's ranks make in turn.
    pub job: Option<RunId>,
    /// That of the process which founded it.
    pub seat: Option<String>,
    /// Set if its processes have only their numbers in common. Another of the same group may join.
    pub group: Option<String>,
    pub side: Option<Side>,
    /// How many files of earlier runs are still to be moved aside.
    pub files_to_move: Option<usize>,
    /// A run that this one's launched process started, and that stands for it.
    pub started_run: Option<RunId>,
    /// The run of numbered processes that this one's have gone over to.
    pub joined: Option<RunId>,
    /// Where files went that could not be written here.
    pub rescued_to: Option<String>,
}

/// What is true of one process.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Member {
    pub process: Option<Process>,
    /// The `tauprof run` that it is below.
    pub launch: Option<RunId>,
    pub executable: Option<String>,
    /// Whether it is the process that the launcher became.
    pub is_launched: Option<bool>,
    /// Whether the program has asked for anything but the time of its run.
    pub measures: Option<bool>,
    pub uses_mpi: Option<bool>,
    /// Whether it has the seat only for its checkpoints, and gives way to a program that it starts.
    pub is_provisional: Option<bool>,
    /// The CPU time that it has used while it was sampled.
    pub sampled_millis: Option<u64>,
    /// No thread with this number or a higher one has a file. It is left out for the first few.
    pub thread_bound: Option<u32>,
    pub ending: Option<Ending>,
    /// Microseconds since 1970.
    pub ended: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ending {
    /// It goes on after all, as when `exec` fails.
    Withdrawn,
    /// The program has said that it is about to end.
    Announced,
    Exec,
    Daemon,
    Status(u8),
    /// A sanitizer has reported an error or leaks, and ends the process.
    Sanitizer,
    /// With its name.
    Signal(String),
    MpiAbort,
    /// One whose handler ends the job.
    MpiError,
}

const WORDS: [(Ending, &str); 7] = [
    (Ending::Withdrawn, "none"),
    (Ending::Announced, "TAU_PROFILE_EXIT"),
    (Ending::Exec, "exec"),
    (Ending::Daemon, "daemon"),
    (Ending::Sanitizer, "sanitizer report"),
    (Ending::MpiAbort, "MPI_Abort"),
    (Ending::MpiError, "MPI error"),
];

impl Ending {
    pub fn is_failure(&self) -> bool {
        *self > Self::Status(0)
    }
}

impl Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Status(status) => write!(f, "status {status}"),
            Self::Signal(name) => write!(f, "signal {name}"),
            _ => (WORDS.iter().filter(|word| word.0 == *self)).try_for_each(|word| word.1.fmt(f)),
        }
    }
}

impl FromStr for Ending {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        match text.split_once(' ') {
            Some(("status", status)) => status.parse().map(Self::Status).map_err(drop),
            Some(("signal", name)) => Ok(Self::Signal(name.into())),
            _ => (WORDS.into_iter().find(|word| word.1 == text)).map_or(Err(()), |word| Ok(word.0)),
        }
    }
}

impl Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Top { "top" } else { "beside" })
    }
}

impl FromStr for Side {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        ([Self::Top, Self::Beside].into_iter())
            .find(|side| side.to_string() == text)
            .ok_or(())
    }
}

/// Each field is a key.
macro_rules! as_lines {
    ($type:ident: $($field:ident)*) => {
        impl $type {
            pub fn parse(bytes: &[u8]) -> Self {
                let (text, mut read) = (String::from_utf8_lossy(bytes), Self::default());
                let lines = text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
                for (key, value) in lines.filter_map(|line| line.split_once('=')) {
                    match key {
                        $(stringify!($field) => read.$field = value.trim().parse().ok(),)*
                        _ => {}
                    }
                }
                read
            }

            /// A line for each field that is set.
            pub fn lines(&self) -> String {
                let mut text = String::new();
                $(if let Some(value) = &self.$field {
                    let value = value.to_string().replace(char::is_control, " ");
                    _ = writeln!(text, "{}={value}", stringify!($field));
                })*
                text
            }
        }
    };
}

as_lines!(
    Record: started command executable label ranks job seat group side files_to_move started_run
    joined rescued_to
);
as_lines!(
    Member: process launch executable is_launched measures uses_mpi is_provisional sampled_millis
    thread_bound ending ended
);

impl Member {
    pub fn ending(&self) -> Option<&Ending> {
        (self.ending.as_ref()).filter(|ending| **ending != Ending::Withdrawn)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_lines_win_and_a_cut_line_says_nothing() {
        let first = Record {
            command: Some("a\nside=top".into()),
            ranks: Some(4),
            ..Record::default()
        };
        let read = Record::parse((first.lines() + "new=1\r\nranks=5\r\nranks=6").as_bytes());
        let command = read.command.as_deref();
        assert_eq!((command, read.ranks), (Some("a side=top"), Some(5)));
        assert_eq!(read.side, None);
    }

    #[test]
    fn every_ending_is_read_back() {
        let others = [Ending::Status(255), Ending::Signal("SIGRTMIN+2".into())];
        for ending in WORDS.map(|word| word.0).into_iter().chain(others) {
            assert_eq!(ending.to_string().parse(), Ok(ending));
        }
    }
}
