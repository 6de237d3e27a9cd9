//! Whether a process, or a run, is still there. The kernel knows it of its own processes; of those
//! on another host, only a recorded ending tells.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::{Ending, Member, RunId};

/// Unlike an id alone, it never stands for another process later on, or on another host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Process {
    machine: RunId,
    pub pid: u32,
    /// Clock ticks from the boot to its start. `exec` does not change it.
    birth: u64,
}

impl Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.machine, self.pid, self.birth)
    }
}

impl FromStr for Process {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let mut parts = text.split(':');
        let mut next = || parts.next().ok_or(());
        Ok(Self {
            machine: next()?.parse()?,
            pid: next()?.parse().map_err(drop)?,
            birth: next()?.parse().map_err(drop)?,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Living,
    Over,
    Unknown,
}

/// The processes that the caller can see: those of one boot, and of one container.
pub struct Machine {
    id: RunId,
    read: fn(&str) -> String,
}

struct Seen {
    process: Process,
    parent: u32,
    has_exited: bool,
}

impl Machine {
    /// `read` gives the text of a file, or none.
    pub fn here(read: fn(&str) -> String) -> Self {
        let boot = read("/proc/sys/kernel/random/boot_id");
        let container = std::fs::read_link("/proc/self/ns/pid").unwrap_or_default();
        Self {
            id: RunId::derived_from((boot, container)),
            read,
        }
    }

    fn look_at(&self, pid: impl Display) -> Option<Seen> {
        let line = (self.read)(&format!("/proc/{pid}/stat"));
        // The second field is the command's name, which may hold anything.
        let fields: Vec<&str> = line.rsplit_once(") ")?.1.split(' ').collect();
        let field = |number: usize| fields.get(number - 3).copied();
        Some(Seen {
            process: Process {
                machine: self.id,
                pid: line.split_once(' ')?.0.parse().ok()?,
                birth: field(22)?.parse().ok()?,
            },
            parent: field(4)?.parse().ok()?,
            // A main thread that has left before the others is a zombie too.
            has_exited: matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1"),
        })
    }

    /// The calling process, then its parent, and so on. Empty without `/proc`.
    pub fn lineage(&self) -> impl Iterator<Item = Process> {
        let mut next = "self".to_owned();
        std::iter::from_fn(move || {
            let seen = self.look_at(&next)?;
            next = seen.parent.to_string();
            Some(seen.process)
        })
    }

    pub fn life_of(&self, member: &Member) -> Life {
        let is_announced = member.ending == Some(Ending::Announced);
        match member.process.filter(|process| process.machine == self.id) {
            _ if member.ending().is_some() && !is_announced => Life::Over,
            Some(process) => match self.look_at(process.pid) {
                Some(seen) if seen.process == process && !seen.has_exited => Life::Living,
                _ => Life::Over,
            },
            None if is_announced => Life::Over,
            None => Life::Unknown,
        }
    }

    pub fn has_seen_end(&self, member: &Member) -> bool {
        (member.process).is_some_and(|process| process.machine == self.id)
            && matches!(member.ending, Some(Ending::Status(_)))
    }

    /// A job that has lost one process to a signal has lost those that cannot be seen too.
    pub fn life_of_run<'a>(&self, members: impl IntoIterator<Item = &'a Member>) -> Life {
        let (mut has_unknown, mut has_casualty) = (false, false);
        for member in members {
            match self.life_of(member) {
                Life::Living => return Life::Living,
                Life::Unknown => has_unknown = true,
                Life::Over => has_casualty |= member.ending().is_none_or(Ending::is_failure),
            }
        }
        match has_unknown && !has_casualty {
            true => Life::Unknown,
            false => Life::Over,
        }
    }
}
