//! What a sampled stack is shown as: named frames, without libc's first ones and without ours.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tau_format::names::samples::{
    BLOCKED_MARK, CALLER, INCOMPLETE_STACK, LEAF, OTHER_CALLERS, PROFILER, is_openmp_module,
    is_system_module,
};
use tau_format::{Attribute, names};

use crate::settings::Resolution;
use crate::sources::heap;
use crate::sources::sampling::reading::{self, Step};
use crate::symbols::sample_names::{Frame, Namer, Query};
use crate::symbols::walk::Code;
use crate::sys::lock::{OUTPUT, Shared};

const OPENMP_WAIT: &str = "(waiting in OpenMP)";
const UNKNOWN_CODE: &str = "(unknown code)";
const OTHER_PLACES: &str = "(other places)";

static NAMER: Shared<Option<Namer>> = Shared::under(&OUTPUT, None);

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Program,
    /// libc, the loader or the kernel.
    System,
    OpenMp,
    /// It passes on the program's own calls.
    Glue,
    /// As glue, for input and output.
    Io,
    Runtime,
}

struct Site {
    owner: Owner,
    /// The innermost inlined function first.
    frames: Arc<[Frame]>,
}

fn query(code: Code) -> Option<Query> {
    code.origin().map(|origin| Query {
        module: origin.module,
        build_id: origin.build_id,
        address: origin.address,
    })
}

fn owner(code: Code, module: &Path, frames: &[Frame]) -> Owner {
    /// Of what the compiler wrappers put into a program.
    const PREFIXES: [&str; 7] = [
        "__tau_",
        "__return__",
        "__cyg_profile_func_",
        "__wrap___cxa_begin_catch",
        "__wrap_swapcontext",
        "__wrap_setcontext",
        "Tau_hook_",
    ];
    const STAND_INS: [&str; 2] = ["libtau_preload", "libtau_heap"];
    let is_glue = |frame: &Frame| PREFIXES.iter().any(|it| frame.function.starts_with(it));
    let name = module.file_name().unwrap_or_default().to_string_lossy();
    match code.is_ours() {
        true if STAND_INS.iter().any(|it| name.starts_with(it)) => Owner::Glue,
        true if name.starts_with("libtau_io") => Owner::Io,
        true => Owner::Runtime,
        false if frames.last().is_some_and(is_glue) => Owner::Glue,
        false if is_system_module(&name) => Owner::System,
        false if is_openmp_module(&name) => Owner::OpenMp,
        false => Owner::Program,
    }
}

/// Names all threads' samples so far, and the heap's holders, for the profiles that follow.
pub fn name_in_a_hurry() {
    NAMER.try_with(|namer| name_all(namer.get_or_insert_default(), true));
}

fn name_all(namer: &mut Namer, is_hurried: bool) {
    let mut code = reading::all_code();
    let holders = heap::snapshot().into_iter().flat_map(|heap| heap.holders);
    code.extend(holders.flat_map(|held| held.frames.unwrap_or_default()));
    let queries = Vec::from_iter(code.into_iter().filter_map(query));
    namer.name(&queries, is_hurried);
}

/// A name in a row, by its place in `Frames`.
pub type Name = u32;

/// The frames of one profile.
pub struct Frames {
    resolution: Resolution,
    /// How many of each stack are shown.
    callers: usize,
    sites: FxHashMap<Code, Site>,
    /// By the frame's address, and the mark that it has if it is a leaf.
    known: FxHashMap<(*const Frame, Option<&'static str>), Name>,
    by_text: FxHashMap<Arc<str>, Name>,
    texts: Vec<Arc<str>>,
    pub metadata: Vec<Attribute>,
}

impl Frames {
    pub fn of(
        code: FxHashSet<Code>,
        resolution: Resolution,
        callers: usize,
        is_hurried: bool,
    ) -> Self {
        Self::named(code, resolution, callers, |namer, queries| {
            // Each module is then read once, and not once for each thread.
            if !namer.knows(queries, is_hurried) {
                name_all(namer, is_hurried);
            }
            (namer.name(queries, is_hurried), namer.metadata())
        })
    }

    /// For a status, which comes too often to read symbols for every new address. It reads them only
    /// if the code whose function is not known has more than `spare` of weight.
    pub fn recalled(weights: &FxHashMap<Code, u64>, spare: u64, callers: usize) -> Self {
        let code = weights.keys().copied().collect();
        Self::named(code, Resolution::Line, callers, |namer, queries| {
            let is_unknown = |code: Code| query(code).is_some_and(|it| namer.recall(&it).is_none());
            let unknown = weights.iter().filter(|it| is_unknown(*it.0));
            if unknown.fold(0, |sum: u64, it| sum.saturating_add(*it.1)) > spare {
                namer.name(queries, true);
            }
            let recall = |query: &Query| namer.recall(query).unwrap_or_else(|| query.by_address());
            (queries.iter().map(recall).collect(), Vec::new())
        })
    }

    fn named(
        code: FxHashSet<Code>,
        resolution: Resolution,
        callers: usize,
        name: impl FnOnce(&mut Namer, &[Query]) -> (Vec<Arc<[Frame]>>, Vec<Attribute>),
    ) -> Self {
        let asked = (code.into_iter()).filter_map(|code| Some((code, query(code)?)));
        let (codes, queries): (Vec<_>, Vec<_>) = asked.unzip();
        let named = NAMER.try_with(|namer| name(namer.get_or_insert_default(), &queries));
        let by_address = || (queries.iter().map(Query::by_address).collect(), Vec::new());
        let (frames, metadata) = named.unwrap_or_else(by_address);
        let site = |((code, query), frames): ((Code, Query), Arc<[Frame]>)| {
            let owner = owner(code, &query.module, &frames);
            (code, Site { owner, frames })
        };
        Self {
            resolution,
            callers,
            sites: codes
                .into_iter()
                .zip(queries)
                .zip(frames)
                .map(site)
                .collect(),
            known: FxHashMap::default(),
            by_text: FxHashMap::default(),
            texts: Vec::new(),
            metadata,
        }
    }

    /// Not counting inlined ones.
    pub fn function_at(&self, code: Code) -> &str {
        match self.sites.get(&code) {
            Some(site) if matches!(site.owner, Owner::Runtime | Owner::Glue | Owner::Io) => {
                PROFILER
            }
            site => (site.and_then(|it| it.frames.last())).map_or(UNKNOWN_CODE, |it| &it.function),
        }
    }

    pub fn text(&self, name: Name) -> &str {
        &self.texts[name as usize]
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.by_text.get(text).copied().unwrap_or_else(|| {
            let (text, name) = (Arc::<str>::from(text), self.texts.len() as Name);
            self.texts.push(text.clone());
            *self.by_text.entry(text).or_insert(name)
        })
    }

    pub fn other_callers(&mut self) -> Name {
        self.without_place(OTHER_CALLERS, None)
    }

    /// Both lists have the outermost first. The last name is a leaf's. `is_waiting` tells that the
    /// timer is for a wait in OpenMP.
    pub fn names_of(&mut self, steps: &[Step], is_blocked: bool, is_waiting: bool) -> Vec<Name> {
        let mark = if is_blocked { BLOCKED_MARK } else { "" };
        let steps = self.without_openmps_calls(steps);
        let (steps, ends_in_ours) = self.programs_part(&steps);
        let is_openmps = |step: &Step| {
            self.site(step)
                .is_some_and(|site| site.owner == Owner::OpenMp)
        };
        let (steps, other_leaf) = match steps.iter().position(is_openmps).filter(|_| is_waiting) {
            _ if ends_in_ours => (steps, Some(PROFILER)),
            Some(place) => (&steps[..place], Some(OPENMP_WAIT)),
            None => (steps, None),
        };
        let libcs_call = self
            .libcs_call(steps)
            .filter(|_| is_blocked && other_leaf.is_none());
        let steps = &steps[..libcs_call.map_or(steps.len(), |place| place + 1)];
        let mut names = Vec::with_capacity(steps.len() + 1);
        for (place, step) in steps.iter().enumerate() {
            let mark = (place + 1 == steps.len() && other_leaf.is_none()).then_some(mark);
            let text = match step {
                Step::IncompleteStack => INCOMPLETE_STACK,
                Step::OtherCallers => OTHER_CALLERS,
                Step::OtherPlaces => OTHER_PLACES,
                Step::Frame(_) | Step::Context(_) => UNKNOWN_CODE,
            };
            let Some(site) = self.site(step) else {
                names.push(self.without_place(text, mark));
                continue;
            };
            if site.owner == Owner::Io {
                let frame = self.without_place(names::io::FRAME, None);
                names.extend((names.last() != Some(&frame)).then_some(frame));
            } else if !matches!(site.owner, Owner::Runtime | Owner::Glue) {
                let frames = site.frames.clone();
                let inlined = if libcs_call == Some(place) {
                    frames.len() - 1
                } else {
                    0
                };
                let frames = &frames[inlined..];
                for (depth, frame) in frames.iter().enumerate().rev() {
                    names.push(self.name(frame, mark.filter(|_| depth == 0)));
                }
            }
        }
        names.extend(other_leaf.map(|text| self.without_place(text, Some(mark))));
        // A program that holds libc has no other sign of where that ends.
        let is_main = |&name: &Name| {
            (self.text(name).strip_prefix(CALLER)).is_some_and(|text| text.starts_with("main ["))
        };
        let above_main = names.iter().take(4).position(is_main).unwrap_or(0);
        let too_many = (names.len() - 1).saturating_sub(self.callers);
        names.split_off(above_main.max(too_many))
    }

    fn site(&self, step: &Step) -> Option<&Site> {
        self.sites.get(&step.code()?)
    }

    /// Without the OpenMP library's frames between a region or a task and the code that started it,
    /// which may be another thread's. All threads of a team then have the same stacks.
    fn without_openmps_calls(&self, steps: &[Step]) -> Vec<Step> {
        let owner = |step: &Step| self.site(step).map(|site| site.owner);
        let first = steps
            .iter()
            .position(|step| owner(step) == Some(Owner::Program));
        // A body that has ended in a jump has left only our frame below it.
        let last = steps
            .iter()
            .rposition(|step| matches!(owner(step), Some(Owner::Program | Owner::Glue)));
        let mut leads_to_openmp = false;
        let mut is_kept = |&(place, step): &(usize, &Step)| {
            let starts_thread = leads_to_openmp && owner(step) == Some(Owner::System);
            leads_to_openmp = starts_thread || owner(step) == Some(Owner::OpenMp);
            let is_between = starts_thread || leads_to_openmp && Some(place) < last;
            !is_between || first.is_none_or(|first| place < first)
        };
        let kept = steps.iter().enumerate().rev().filter(&mut is_kept);
        let mut kept = Vec::from_iter(kept.map(|(_, step)| *step));
        kept.reverse();
        kept
    }

    /// Where the stack goes into libc for the last time. For a sleep that function says most.
    fn libcs_call(&self, steps: &[Step]) -> Option<usize> {
        let is_libcs = |step: &Step| {
            self.site(step)
                .is_some_and(|site| site.owner == Owner::System)
        };
        Some(steps.iter().rposition(|step| !is_libcs(step))? + 1)
            .filter(|&place| place < steps.len())
    }

    /// Without what libc calls on the way to `main` or to a thread's routine. If the stack ends in
    /// work of ours, also without that, and `true`.
    fn programs_part<'s>(&self, steps: &'s [Step]) -> (&'s [Step], bool) {
        const LIBCS_FRAMES: usize = 2;
        let owner = |step: &Step| self.site(step).map_or(Owner::Program, |site| site.owner);
        let is_system = |step: &&Step| owner(step) == Owner::System;
        let start = match steps {
            [entry @ Step::Frame(_), next, ..] if is_system(&entry) || is_system(&next) => {
                let entry = usize::from(!is_system(&entry));
                entry
                    + steps[entry..]
                        .iter()
                        .take(LIBCS_FRAMES)
                        .take_while(is_system)
                        .count()
            }
            _ => 0,
        };
        let steps = &steps[start.min(steps.len() - 1)..];
        let inner = steps
            .iter()
            .rposition(|step| matches!(owner(step), Owner::Program | Owner::OpenMp));
        let inner = inner.map_or(0, |place| place + 1);
        let is_ours = |&place: &usize| match owner(&steps[place]) {
            Owner::Glue | Owner::Io => place + 1 == steps.len(),
            owner => owner == Owner::Runtime,
        };
        match (inner..steps.len()).find(is_ours) {
            Some(ours) => (&steps[..ours], true),
            None => (steps, false),
        }
    }

    fn without_place(&mut self, text: &str, mark: Option<&str>) -> Name {
        let tag = mark.map_or(CALLER, |_| LEAF);
        self.intern(&[tag, text, mark.unwrap_or_default()].concat())
    }

    fn name(&mut self, frame: &Frame, mark: Option<&'static str>) -> Name {
        if let Some(&name) = self.known.get(&(frame, mark)) {
            return name;
        }
        let (tag, after) = (mark.map_or(CALLER, |_| LEAF), mark.unwrap_or_default());
        let Frame {
            function,
            file,
            line,
            ..
        } = frame;
        let text = match self.resolution {
            Resolution::Line => format!("{tag}{function}{after} [{{{file}}} {{{line}}}]"),
            Resolution::Function => format!("{tag}{function}{after} [{{{file}}} {{0}}]"),
            Resolution::File => format!("{}{after} [{{{file}}} {{0}}]", tag.trim_end()),
        };
        let name = self.intern(&names::timer(text.as_bytes()));
        *self.known.entry((frame, mark)).or_insert(name)
    }
}
