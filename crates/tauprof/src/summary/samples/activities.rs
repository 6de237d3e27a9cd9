//! What a thread was at in each of its stacks, and the program's own frames of them.

use tau_format::names::calls::{Call, is_file_function};
use tau_format::names::samples::{PROFILER, base_name, is_openmp_module};
use tau_format::names::{io, openmp};

use super::functions::{Function, Site, Tally};
use crate::summary::callers::is_plumbing;
use crate::summary::tree::last_frame;

#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    StartOrEnd,
    Mpi,
    Io,
    Work,
}

/// The time in one stack.
#[derive(Clone)]
pub struct Stretch {
    pub activity: Activity,
    pub is_blocked: bool,
    pub is_in_region: bool,
    /// Whether it is in one of OpenMP's waits.
    pub is_in_openmp: bool,
    /// Outermost first, without those of libc and the languages' runtimes. None within MPI.
    pub frames: Vec<Site>,
    pub tally: Tally,
}

#[derive(Clone, Copy)]
struct Traits {
    is_plumbing: bool,
    is_io: bool,
    is_openmp: bool,
}

#[derive(Default)]
pub struct Activities {
    pub of_last_thread: Vec<Stretch>,
    /// By a function's place.
    traits: Vec<Traits>,
}

impl Activities {
    pub(super) fn add(&mut self, timer: &str, sites: &[Site], tally: Tally, all: &[Function]) {
        let known = self.traits.len();
        self.traits.extend(all[known..].iter().map(Traits::of));
        let any = |has: fn(Traits) -> bool| sites.iter().any(|it| has(self.traits[it.function]));
        let timer = last_frame(timer);
        let activity = match Call::of(timer) {
            Some(Call::Start | Call::End) => Activity::StartOrEnd,
            Some(_) => Activity::Mpi,
            None if any(|it| it.is_io) => Activity::Io,
            None => Activity::Work,
        };
        let mut frames = Vec::new();
        if matches!(activity, Activity::Io | Activity::Work) {
            frames.extend((sites.iter()).filter(|it| !self.traits[it.function].is_plumbing));
            // With no callers, as TAU samples by default, it is all there is to name.
            frames.extend(sites.last().filter(|_| frames.is_empty()));
        }
        self.of_last_thread.push(Stretch {
            activity,
            is_blocked: sites.last().is_some_and(|leaf| leaf.is_blocked),
            is_in_region: timer.starts_with("OpenMP_") || any(|it| it.is_openmp),
            is_in_openmp: timer.starts_with(openmp::WAIT),
            frames,
            tally,
        });
    }
}

impl Traits {
    fn of(Function { name, file, .. }: &Function) -> Self {
        let is_openmp = is_openmp_module(base_name(file)) || name.starts_with("GOMP_");
        let is_runtime = is_plumbing(name, file) || name.starts_with("_gfortran_");
        Self {
            is_plumbing: is_runtime || is_openmp || name == PROFILER,
            is_io: name == io::FRAME || is_runtime && is_file_function(name),
            is_openmp,
        }
    }
}
