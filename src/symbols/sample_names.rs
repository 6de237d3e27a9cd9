//! Names sampled addresses, one module at a time and within a budget.
//!
//! Every rank does this at once, so large debug information is left for `tauprof` to read. A frame
//! then has its symbol's name, and a `Deferred` place for its file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use tau_format::Attribute;
pub use tau_symbols::Frame;
use tau_symbols::{
    DebugSize, Deferred, Elf, Files, Frames, Symbols, hex, name_by_address, spelling,
};

use super::kept::{self, Kept, map};
use super::{memory_map, vdso};
use crate::sys::{guard, memory, process};

/// Of one module's debug information. Reading takes up to five times its size in memory.
const MOST_BYTES: u64 = 10 << 20;
/// Of all modules', where a byte to be inflated counts twice. A megabyte takes up to 6 ms.
const MOST_WORK: u64 = 24 << 20;
const MOST_WORK_IN_A_HURRY: u64 = 1 << 20;
/// The system's libraries have much compressed information, which would slow a short run down.
const INFLATED_FOR_EACH_SECOND: u64 = 512 << 10;

pub struct Query {
    pub module: Arc<Path>,
    /// `None` if the module has none.
    pub build_id: Option<Arc<[u8]>>,
    /// As `addr2line` and `nm` know it.
    pub address: u64,
}

type Build = (Arc<Path>, Option<Arc<[u8]>>);

impl Query {
    fn build(&self) -> Build {
        (self.module.clone(), self.build_id.clone())
    }

    /// Without reading any file.
    pub fn by_address(&self) -> Arc<[Frame]> {
        [unread(&self.build(), self.address)].into()
    }
}

struct Answer {
    frames: Arc<[Frame]>,
    /// Whether it was deferred in a hurry, and so is worth asking again.
    is_provisional: bool,
}

#[derive(Default)]
pub struct Namer {
    answers: BTreeMap<Build, BTreeMap<u64, Answer>>,
    work_left: u64,
}

impl Namer {
    /// For each query its frames, the innermost inlined function first. When hurried, it reads
    /// little besides symbols. Each call pays anew for the modules of new addresses, so ask in bulk.
    pub fn name(&mut self, queries: &[Query], is_hurried: bool) -> Vec<Arc<[Frame]>> {
        self.work_left = if is_hurried {
            MOST_WORK_IN_A_HURRY
        } else {
            MOST_WORK
        };
        let mut open: BTreeMap<Build, BTreeSet<u64>> = BTreeMap::new();
        for query in queries {
            if !self.knows(std::slice::from_ref(query), is_hurried) {
                open.entry(query.build()).or_default().insert(query.address);
            }
        }
        // The budget goes first to where most of the addresses are.
        let mut open = Vec::from_iter(open);
        open.sort_by_key(|(_, addresses)| std::cmp::Reverse(addresses.len()));
        for (build, addresses) in open {
            // A damaged file, or a lack of memory, must not cost the profile.
            let named =
                guard::call(|| self.read(&build, &addresses, is_hurried)).unwrap_or_else(|| {
                    addresses
                        .iter()
                        .map(|&at| vec![unread(&build, at)])
                        .collect()
                });
            let answers = named.into_iter().map(|frames| Answer {
                is_provisional: is_hurried && frames[0].is_deferred,
                frames: frames.into(),
            });
            (self.answers.entry(build).or_default()).extend(addresses.into_iter().zip(answers));
        }
        let answers = queries.iter().filter_map(|query| self.answer(query));
        answers.map(|answer| answer.frames.clone()).collect()
    }

    /// Whether `name` would read nothing.
    pub fn knows(&self, queries: &[Query], is_hurried: bool) -> bool {
        let is_enough = |answer: &Answer| is_hurried || !answer.is_provisional;
        (queries.iter()).all(|query| self.answer(query).is_some_and(is_enough))
    }

    /// What can be said without reading anything: an address between two of one function is in it.
    pub fn recall(&self, query: &Query) -> Option<Arc<[Frame]>> {
        let answers = self.answers.get(&query.build())?;
        let (&address, below) = answers.range(..=query.address).next_back()?;
        if address == query.address {
            return Some(below.frames.clone());
        }
        let function = &below.frames.last()?.function;
        let above = answers.range(query.address..).next()?.1.frames.last()?;
        let frame = Frame {
            function: function.clone(),
            ..unread(&query.build(), query.address)
        };
        (above.function == *function).then(|| [frame].into())
    }

    /// Tells a reader of the profile which modules' lines it lacks. The frames need nothing else.
    pub fn metadata(&self) -> Vec<Attribute> {
        let modules = (self.answers.iter())
            .filter(|(_, answers)| answers.values().any(|it| it.frames[0].is_deferred))
            .map(|((module, _), _)| spelling::of(module));
        let list = modules.reduce(|list, next| list + " " + &next);
        Vec::from_iter(list.map(|list| Attribute::new("TAU Deferred Modules", list)))
    }

    fn answer(&self, query: &Query) -> Option<&Answer> {
        self.answers.get(&query.build())?.get(&query.address)
    }

    fn read(
        &mut self,
        build: &Build,
        addresses: &BTreeSet<u64>,
        is_hurried: bool,
    ) -> Option<Vec<Vec<Frame>>> {
        let files = files_of(build, if is_hurried { 0 } else { MOST_BYTES as usize })?;
        let is_affordable = files.debug_size().is_some_and(|size| self.spend(size));
        let sections = is_affordable.then(|| files.sections()).flatten();
        let frames = Frames::new(Symbols::new(&files, sections.as_ref())?, &build.0);
        let is_deferred = !is_affordable && files.has_debug_info();
        let identity = files
            .module()
            .filter(|_| is_deferred)
            .map(|it| it.identity());
        let named = addresses.iter().map(|&address| {
            let mut found = frames.at(address);
            if let Some(identity) = &identity {
                defer(&mut found[0], identity, address);
            }
            found
        });
        Some(named.collect())
    }

    /// False, at no cost, if the budget does not allow it.
    fn spend(&mut self, size: DebugSize) -> bool {
        let seconds = process::start_time()
            .elapsed()
            .map_or(0, |life| life.as_secs());
        let most_inflated = (seconds + 2) * INFLATED_FOR_EACH_SECOND;
        let left = self.work_left.checked_sub(size.all + size.compressed);
        let left = left.filter(|_| size.all <= MOST_BYTES && size.compressed <= most_inflated);
        left.map(|left| self.work_left = left).is_some()
    }
}

/// For a frame whose file is its module.
fn defer(frame: &mut Frame, identity: &str, address: u64) {
    let module = &frame.file;
    frame.file = Deferred {
        module,
        identity,
        address,
    }
    .to_string();
    frame.is_deferred = true;
}

/// The module is gone or replaced. By its build id, `tauprof` will know it if it comes back.
fn unread((module, build_id): &Build, address: u64) -> Frame {
    let mut frame = Frame {
        function: name_by_address(module, address),
        file: spelling::of(module),
        line: 0,
        is_deferred: false,
    };
    if let Some(build_id) = build_id {
        defer(&mut frame, &hex(build_id), address);
    }
    frame
}

/// Only those of the build that was loaded.
fn files_of((module, build_id): &Build, most_checked: usize) -> Option<Files> {
    if vdso::is_named(module) {
        return Some(Files::alone(Box::new(vdso::image()?)));
    }
    let read = |path: &Path| {
        let own = map(path)?;
        let is_same = Elf::parse(&own)?.build_id() == build_id.as_deref();
        is_same.then(|| Files::find(own, module, map, most_checked))
    };
    if let Some(own) = kept::find(module, build_id.as_deref()).and_then(Kept::contents) {
        return Some(Files::find(Box::new(own), module, map, most_checked));
    }
    match build_id {
        Some(build_id) => read(module)
            .or_else(|| read(Path::new("/proc/thread-self/exe")))
            .or_else(|| Files::of_build(&hex(build_id), map)),
        // Then only the kernel knows whether the file is still the one that is loaded.
        None => {
            let deleted = format!("{} (deleted)", module.display());
            let is_deleted = memory::has_mapping(&deleted);
            read(&memory_map::readable_path(if is_deleted {
                Path::new(&deleted)
            } else {
                module
            }))
        }
    }
}

#[cfg(test)]
mod tests;
