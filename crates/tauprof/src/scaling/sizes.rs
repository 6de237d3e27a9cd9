//! How large each run is, and which runs are repeats.

use super::run::{Run, refusal};
use crate::error::{Error, Result};
use crate::units::counted;

#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    Ranks,
    /// Ranks times OpenMP's threads, or else all threads that work.
    Threads,
    /// The user has said.
    Given,
}

impl Basis {
    pub fn title(self) -> &'static str {
        match self {
            Self::Ranks => "Ranks",
            Self::Threads => "Threads",
            Self::Given => "Size",
        }
    }

    /// `16 ranks`.
    pub fn counted(self, size: u64) -> String {
        match self {
            Self::Ranks => counted(size, "rank"),
            Self::Threads => counted(size, "thread"),
            Self::Given => format!("size {size}"),
        }
    }
}

/// The runs of one size.
pub struct Repeats {
    pub size: u64,
    pub runs: Vec<Run>,
}

impl Repeats {
    pub fn crowding(&self) -> Option<&str> {
        self.runs.iter().find_map(|run| run.crowding.as_deref())
    }
}

/// The smallest first. There are at least two.
pub fn group(runs: Vec<Run>, given: Option<Vec<u64>>) -> Result<(Basis, Vec<Repeats>)> {
    if let Some(stopped) = runs.iter().find(|run| run.may_have_stopped)
        && !runs.iter().all(|run| run.may_have_stopped)
    {
        return Err(refusal(&stopped.path, "never came to MPI_Finalize()"));
    }
    let each = |size: fn(&Run) -> u64| Vec::from_iter(runs.iter().map(size));
    let differ = |sizes: &[u64]| sizes.iter().any(|&size| size != sizes[0]);
    let (ranks, threads) = (each(|run| run.ranks), each(|run| run.threads));
    let (basis, sizes) = match given {
        Some(given) => (Basis::Given, given),
        None if threads != ranks => (Basis::Threads, threads),
        None if differ(&ranks) => (Basis::Ranks, ranks),
        None => (Basis::Threads, each(|run| run.busy_threads.max(run.ranks))),
    };
    let mut sized = Vec::from_iter(sizes.into_iter().zip(runs));
    sized.sort_by_key(|run| run.0);
    let mut all: Vec<Repeats> = Vec::new();
    for (size, run) in sized {
        match all.last_mut().filter(|last| last.size == size) {
            Some(same) if basis != Basis::Given && same.runs[0].ranks != run.ranks => {
                let (other, size) = (&same.runs[0], basis.counted(size));
                return Err(Error::new(format!(
                    "{} has its {size} in {}, and {} in {}, so they are no repeats; leave one out",
                    other.path.display(),
                    counted(other.ranks, "rank"),
                    run.path.display(),
                    run.ranks,
                )));
            }
            Some(same) => same.runs.push(run),
            None => all.push(Repeats {
                size,
                runs: vec![run],
            }),
        }
    }
    match &all[..] {
        [_, _, ..] => Ok((basis, all)),
        _ => Err(Error::new(
            "scaling needs runs of at least two sizes, and these are all of one; name more runs, \
             or say what sets them apart with --sizes",
        )),
    }
}
