//! The samples so far, for a profile.

use std::ptr;

use rustc_hash::{FxHashMap, FxHashSet};

pub use super::cores::Cores;
use super::roster::{self, FOLDED_COUNT, Roster};
use super::state;
use super::thread::Thread;
pub use super::tree::Weight;
use super::tree::{self, Tree};
use crate::measure::{Node, Recorder, threads};
use crate::symbols::walk::Code;
use crate::sys::inside;

/// One step on the way from a thread's root to a sample.
#[derive(Clone, Copy)]
pub enum Step {
    /// The row of the timer that was running, or `None` for the root.
    Context(Option<&'static Node>),
    Frame(Code),
    IncompleteStack,
    OtherCallers,
    /// For samples that found no memory.
    OtherPlaces,
}

impl Step {
    pub fn code(&self) -> Option<Code> {
        match self {
            Self::Frame(code) => Some(*code),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Place {
    /// An earlier place, unless this is a context.
    pub parent: Option<usize>,
    pub step: Step,
    /// Of the samples that ended here.
    pub weight: Weight,
}

#[derive(Clone)]
pub struct Samples {
    pub running: Vec<Place>,
    pub blocked: Vec<Place>,
    pub cpu_nanos: u64,
    pub cores: Option<Cores>,
    /// How many threads it stands for, if it is the one for short ones.
    pub folded: Option<u64>,
}

impl Samples {
    pub fn code(&self) -> FxHashSet<Code> {
        (self.running.iter().chain(&self.blocked))
            .filter_map(|place| place.step.code())
            .collect()
    }
}

/// Gives a recorder to each thread that has none, so that it gets a profile.
pub fn enlist() {
    let _inside = inside::enter();
    let Some(_held) = state::with_rows().and_then(|_| Roster::hold()) else {
        return;
    };
    let folded = roster::folded().filter(|all| !all.running.is_empty() || !all.blocked.is_empty());
    let mut unlisted = Vec::from_iter(roster::all().filter(|one| one.recorder.get().is_none()));
    unlisted.sort_by_key(|thread| thread.start_ticks.get());
    for thread in unlisted.into_iter().chain(folded) {
        let reserve = || threads::reserve(thread.id().into());
        let Some(recorder) = thread.recorder.get().or_else(reserve) else {
            continue;
        };
        thread.link(recorder);
        recorder.start_by(thread.start_ticks.get());
        recorder.end_unless_probed(thread.end_ticks.get());
    }
}

/// Every frame of every profile, so that they can be named at once.
pub fn all_code() -> FxHashSet<Code> {
    let threads =
        (roster::all().chain(roster::folded())).filter(|one| one.recorder.get().is_some());
    let branches = threads.flat_map(|one| one.running.branches().chain(one.blocked.branches()));
    let steps = branches.map(|branch| step_of(branch.parent.is_none(), branch.key));
    steps.filter_map(|step| step.code()).collect()
}

/// `None` if the thread is not sampled.
pub fn of(recorder: &Recorder) -> Option<Samples> {
    let (thread, setup) = Thread::of(recorder).zip(state::with_rows())?;
    setup.say_if_ended_early();
    let is_folded = roster::folded().is_some_and(|all| ptr::eq(all, thread));
    let samples = Samples {
        running: places(&thread.running, || thread.tail(setup).nanos),
        blocked: places(&thread.blocked, || thread.blocked_tail().nanos),
        cpu_nanos: thread.cpu_used() + thread.cpu_inherited.get(),
        cores: (!is_folded).then(|| Cores::of(thread)).flatten(),
        folded: is_folded.then(|| FOLDED_COUNT.get()),
    };
    // More threads may have been folded since it was enlisted, and its root must cover their samples.
    if is_folded {
        recorder.end_unless_probed(thread.end_ticks.get());
    }
    Some(samples)
}

pub(super) fn step_of(is_context: bool, key: u64) -> Step {
    match key {
        _ if is_context => {
            // SAFETY: a context's key is zero or the address of a row, which is never freed.
            Step::Context(unsafe { ptr::with_exposed_provenance::<Node>(key as usize).as_ref() })
        }
        tree::INCOMPLETE_STACK => Step::IncompleteStack,
        tree::OTHER_CALLERS => Step::OtherCallers,
        code => Step::Frame(Code(code)),
    }
}

/// `tail` goes to the last sample. It is asked for after that is read, or a new one would count twice.
fn places(tree: &Tree, tail: impl Fn() -> u64) -> Vec<Place> {
    let (mut places, mut by_number) = (Vec::new(), FxHashMap::default());
    let last = tree.last();
    for mut branch in tree.branches() {
        if branch.number == last && branch.weight.count > 0 {
            branch.weight.nanos += tail();
        }
        by_number.insert(branch.number, places.len());
        places.push(Place {
            parent: branch.parent.map(|parent| by_number[&parent]),
            step: step_of(branch.parent.is_none(), branch.key),
            weight: branch.weight,
        });
    }
    let root = places.len();
    let unplaced = [
        (None, Step::Context(None), Weight::default()),
        (Some(root), Step::OtherPlaces, tree.unplaced()),
    ];
    places.extend(unplaced.map(|(parent, step, weight)| Place {
        parent,
        step,
        weight,
    }));
    places
}
