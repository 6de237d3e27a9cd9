//! A large timer's exclusive time, split by its samples among the functions that have no timer:
//! those inlined in it, and those of libraries.
//!
//! A sample goes to the innermost function that is worth a row. What is small, an accessor or the
//! inside of a library goes to its caller.

use rustc_hash::FxHashMap;
use tau_format::names::samples::PROFILER;
use tau_format::throttling::Throttling;

use super::samples::{Amount, Call, Function, Samples, UnderTimer, bare};
use super::tree::last_frame;
use super::{Summary, Timer, share};

/// Of the run: what a timer needs to be split, a function to be a part, and an accessor to be one.
const LEAST_TIMER: f64 = 0.05;
const LEAST_PART: f64 = 0.01;
const LEAST_ACCESSOR: f64 = 0.1;
const LEAST_SAMPLES: u64 = 10;
const HEADER_ENDINGS: [&str; 6] = ["h", "hh", "hpp", "hxx", "inl", "tcc"];

#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Function(&'a Function),
    /// The timer's own code, with the functions that are too small for a part.
    Timer,
    /// Time that no sample covers, such as a wait for a core.
    Unsampled,
}

pub struct Part<'a> {
    pub owner: Owner<'a>,
    /// A timer's parts add up to its exclusive time.
    pub time: f64,
    pub samples: Amount,
}

impl Part<'_> {
    pub fn name(&self) -> &str {
        match self.owner {
            Owner::Function(function) => &function.name,
            Owner::Timer => "(its own code)",
            Owner::Unsampled => "(not sampled)",
        }
    }

    /// The part of its time in which the thread slept.
    pub fn blocked(&self) -> f64 {
        self.time * share(self.samples.blocked.time, self.samples.time())
    }

    pub fn function(&self) -> Option<&Function> {
        match self.owner {
            Owner::Function(function) => Some(function),
            Owner::Timer | Owner::Unsampled => None,
        }
    }
}

/// By the name of a flat timer: its functions, the largest first, and then the rest.
pub type Parts<'a> = FxHashMap<&'a str, Vec<Part<'a>>>;

pub fn of(summary: &Summary, metric: usize) -> Parts<'_> {
    let Some(samples) = summary.samples_in(metric) else {
        return Parts::default();
    };
    let mut by_timer: FxHashMap<&str, Vec<&UnderTimer>> = FxHashMap::default();
    for under in &samples.stacks.timers {
        let paths = by_timer.entry(last_frame(&under.timer)).or_default();
        paths.push(under);
    }
    let total = summary.total(metric);
    let flat = summary.timers.iter().filter(|timer| timer.kind.is_flat());
    flat.filter_map(|timer| {
        let exclusive = timer.values[metric].exclusive.total;
        (share(exclusive, total) >= LEAST_TIMER).then_some(())?;
        let split = Split::of(timer, by_timer.get(&*timer.name)?, samples, total);
        Some((
            &*timer.name,
            split.into_parts(exclusive, samples.uncovered())?,
        ))
    })
    .collect()
}

/// One of the calls below a timer.
struct Holder {
    caller: Option<usize>,
    function: usize,
    held: Amount,
    /// With what it called.
    total: f64,
    is_shown: bool,
    /// It does next to nothing, and so does all that it calls.
    is_accessor: bool,
}

struct Split<'a> {
    functions: &'a [Function],
    /// The program's sources have. The debug information of Debian's libraries does not.
    has_whole_paths: bool,
    /// Callers come first.
    holders: Vec<Holder>,
    in_timer: Amount,
}

impl<'a> Split<'a> {
    fn of(timer: &Timer, paths: &[&UnderTimer], samples: &'a Samples, total: f64) -> Self {
        let mut split = Self {
            functions: &samples.functions,
            has_whole_paths: (samples.functions.iter())
                .any(|function| function.name == "main" && function.file.starts_with('/')),
            holders: Vec::new(),
            in_timer: Amount::default(),
        };
        for under in paths {
            split.in_timer += under.own;
            let first = split.holders.len();
            (under.calls.iter()).for_each(|call| split.add(timer, samples.metric, first, call));
        }
        for place in (0..split.holders.len()).rev() {
            let Holder {
                caller,
                is_accessor,
                is_shown,
                ..
            } = split.holders[place];
            if let Some(caller) = caller {
                split.holders[caller].is_accessor &= is_accessor;
            }
            if !is_shown {
                split.hand_up(place);
            }
        }
        split.hide_small(total);
        split
    }

    /// `first` is where the calls of its path begin.
    fn add(&mut self, timer: &Timer, metric: usize, first: usize, call: &Call) {
        let function = &self.functions[call.function];
        let caller = call.caller.map(|caller| first + caller);
        let is_inside_library = self.is_library(call.function)
            && caller.is_some_and(|caller| self.is_library(self.holders[caller].function));
        let name = bare(&function.name);
        // MPI's functions go by their names for tools.
        let is_timed = [Some(name), name.strip_prefix('P')].contains(&Some(bare(&timer.name)));
        let mut held = Amount::default();
        // A time that is from samples has nothing of the hooks.
        if name != PROFILER || !timer.values[metric].has(Throttling::Sampled) {
            held.add(call.own, call.is_blocked);
        }
        self.holders.push(Holder {
            // What the timed function does is the timer's own, and not its caller's.
            caller: caller.filter(|_| !is_timed),
            function: call.function,
            held,
            total: call.total.time,
            is_shown: function.is_listed() && !is_inside_library && !is_timed,
            is_accessor: is_slight(function),
        });
    }

    /// Whether it is of the C++ library, of a shared one without source, or of the system's.
    fn is_library(&self, function: usize) -> bool {
        let function = &self.functions[function];
        let (path, name) = (&function.file, function.file_name());
        is_standard(function)
            || (name.ends_with(".so") || name.contains(".so.") || name == "vdso")
            || path.starts_with("/usr/src/debug/")
            || (path.starts_with('.') && self.has_whole_paths)
    }

    /// Gives a call's samples to its caller. One that is not shown passes them on.
    fn hand_up(&mut self, place: usize) {
        self.holders[place].is_shown = false;
        let held = std::mem::take(&mut self.holders[place].held);
        let callers = std::iter::successors(self.holders[place].caller, |&caller| {
            self.holders[caller].caller
        });
        match callers.into_iter().find(|&it| self.holders[it].is_shown) {
            Some(caller) => self.holders[caller].held += held,
            None => self.in_timer += held,
        }
    }

    /// The calls of each function that is shown. A function comes before those that call it.
    fn by_function(&self) -> Vec<Vec<usize>> {
        let mut calls: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for (place, holder) in self.holders.iter().enumerate().filter(|it| it.1.is_shown) {
            calls.entry(holder.function).or_default().push(place);
        }
        let total = |calls: &[usize]| calls.iter().map(|&call| self.holders[call].total).sum();
        let mut all: Vec<(f64, _)> = (calls.into_values().map(|it| (total(&it), it))).collect();
        all.sort_by(|a, b| a.0.total_cmp(&b.0).then(b.1[0].cmp(&a.1[0])));
        all.into_iter().map(|function| function.1).collect()
    }

    fn held_by(&self, calls: &[usize]) -> Amount {
        let mut held = Amount::default();
        (calls.iter()).for_each(|&call| held += self.holders[call].held);
        held
    }

    fn hide_small(&mut self, total: f64) {
        for calls in self.by_function() {
            let name = &self.functions[self.holders[calls[0]].function].name;
            let least = match calls.iter().all(|&call| self.holders[call].is_accessor) {
                true if name.contains("operator[]") => f64::INFINITY,
                true => LEAST_ACCESSOR,
                false => LEAST_PART,
            };
            if share(self.held_by(&calls).time(), total) < least {
                calls.into_iter().for_each(|call| self.hand_up(call));
            }
        }
    }

    /// `None` if the samples tell no more than the timer does.
    fn into_parts(self, exclusive: f64, uncovered: f64) -> Option<Vec<Part<'a>>> {
        let part = |owner, samples: Amount| Part {
            owner,
            time: samples.time(),
            samples,
        };
        let of_function = |calls: Vec<usize>| {
            let function = &self.functions[self.holders[calls[0]].function];
            part(Owner::Function(function), self.held_by(&calls))
        };
        let mut parts = Vec::from_iter(self.by_function().into_iter().map(of_function));
        (!parts.is_empty()).then_some(())?;
        parts.sort_by(|a, b| b.time.total_cmp(&a.time));
        parts.push(part(Owner::Timer, self.in_timer));
        let mut all = Amount::default();
        parts.iter().for_each(|part| all += part.samples);
        (all.both().count >= LEAST_SAMPLES).then_some(())?;
        // By chance a timer has more or less in samples than it took. No more is missing than the run lacks.
        let unsampled = (exclusive - all.time()).clamp(0.0, uncovered);
        let scale = share(exclusive - unsampled, all.time());
        parts.iter_mut().for_each(|part| part.time *= scale);
        parts.push(Part {
            time: unsampled,
            ..part(Owner::Unsampled, Amount::default())
        });
        parts.retain(|part| part.time > 0.0);
        Some(parts)
    }
}

fn is_standard(function: &Function) -> bool {
    function.file.contains("/c++/")
        || ["std::", "__gnu_cxx::"]
            .iter()
            .any(|it| function.name.starts_with(it))
}

/// Whether it is from a header, and samples met no more than a line or so of it.
fn is_slight(function: &Function) -> bool {
    let ending = function.file.rsplit('.').next().unwrap_or_default();
    match is_standard(function) {
        true => function.lines.len() <= 2,
        false => function.lines.len() <= 1 && HEADER_ENDINGS.contains(&ending),
    }
}
