//! Turns a thread's samples into TAU's rows.
//!
//! A stack takes a row for each of its prefixes, and each row spells its whole path. So the rows have
//! a budget of bytes, and the lightest stacks give up their middle.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tau_format::names::samples::{
    CONTEXT, CORE_WAIT_KEY, THREAD_CORES_KEY, THREAD_CPU_KEY, THREADS_FOLDED_KEY,
};
use tau_format::names::{PATH_SEPARATOR, ROOT, openmp};
use tau_format::{Attribute, Profile, TimerRow, Values};

use super::sample_frames::{Frames, Name};
use super::timer_rows::joined;
use crate::measure::{Node, metrics, threads};
use crate::run;
use crate::settings::{self, WALL_CLOCK};
use crate::sources::sampling::reading::{Place, Samples, Step, Weight};

/// For all threads of all ranks; and the least and the most for one.
const JOBS_BYTES: usize = 1 << 30;
const THREADS_BYTES: [usize; 2] = [256 << 10, 4 << 20];
/// Of a row, besides its name.
const ROW_BYTES: usize = 64;

/// A timer's path, its context, the callers and the leaf.
type Stack = Vec<Name>;
const FIRST_FRAME: usize = 2;

pub fn add(profile: &mut Profile, samples: &Samples, is_hurried: bool) -> Option<()> {
    let is_time = |metric: &settings::Metric| metric.column == WALL_CLOCK;
    let metric = (profile.wall_clock()).or_else(|| metrics::in_force().iter().position(is_time))?;
    let wanted = settings::get().sampling.as_ref()?;
    let mut frames = Frames::of(
        samples.code(),
        wanted.resolution,
        wanted.callers,
        is_hurried,
    );
    let mut stacks = FxHashMap::default();
    let has_paths = profile.timers.iter().any(|row| row.kind().is_path());
    collect(&samples.running, false, has_paths, &mut frames, &mut stacks);
    let taken: u64 = stacks.values().map(|weight| weight.count).sum();
    collect(&samples.blocked, true, has_paths, &mut frames, &mut stacks);
    let mut stacks = Vec::from_iter(stacks);
    stacks.sort_unstable_by(|a, b| (Reverse(a.1.nanos), &a.0).cmp(&(Reverse(b.1.nanos), &b.0)));

    let other_callers = frames.other_callers();
    let mut rows = Rows {
        frames: &frames,
        metric,
        metrics: profile.metrics.len(),
        groups: FxHashMap::default(),
        rows: Vec::new(),
    };
    rows.add_flat(&stacks);
    let profiles = run::ranks().unwrap_or(1) as usize * threads::count().max(1) as usize;
    let budget = (JOBS_BYTES / profiles).clamp(THREADS_BYTES[0], THREADS_BYTES[1]);
    rows.add_paths(&Paths::within(budget, &stacks, &frames, other_callers));
    profile.timers.append(&mut rows.rows);

    let taken_key = format!("TAU_EBS_SAMPLES_TAKEN_{}", profile.id.thread);
    profile.metadata.push(Attribute::new(taken_key, taken));
    (profile.metadata).push(Attribute::new(THREAD_CPU_KEY, samples.cpu_nanos / 1000));
    (profile.metadata).extend(
        samples
            .folded
            .map(|count| Attribute::new(THREADS_FOLDED_KEY, count)),
    );
    if let Some(cores) = &samples.cores {
        (profile.metadata).push(Attribute::new(CORE_WAIT_KEY, cores.waited_nanos / 1000));
        let allowed = cores.allowed.as_ref();
        (profile.metadata).extend(allowed.map(|list| Attribute::new(THREAD_CORES_KEY, list)));
    }
    profile.metadata.append(&mut frames.metadata);
    Some(())
}

/// Stacks with different addresses may have the same names.
fn collect(
    places: &[Place],
    is_blocked: bool,
    has_paths: bool,
    frames: &mut Frames,
    stacks: &mut FxHashMap<Stack, Weight>,
) {
    let mut contexts = FxHashMap::default();
    for place in places.iter().filter(|place| place.weight.count > 0) {
        let outwards = std::iter::successors(Some(place), |place| Some(&places[place.parent?]));
        let mut steps = Vec::from_iter(outwards.map(|place| place.step));
        let Some(Step::Context(row)) = steps.pop().filter(|_| !steps.is_empty()) else {
            continue;
        };
        steps.reverse();
        let context = contexts.entry(row.map(std::ptr::from_ref));
        let context = *context.or_insert_with(|| context_of(row, has_paths, frames));
        let is_waiting =
            row.is_some_and(|row| row.timer().label().text().starts_with(openmp::WAIT));
        let stack = [
            &context[..],
            &frames.names_of(&steps, is_blocked, is_waiting),
        ]
        .concat();
        *stacks.entry(stack).or_default() += place.weight;
    }
}

fn context_of(
    row: Option<&'static Node>,
    has_paths: bool,
    frames: &mut Frames,
) -> [Name; FIRST_FRAME] {
    let path = |row: &Node| joined(row.prefix.timers().into_iter().chain([row.timer()]));
    let timer = row.map_or(ROOT, |row| row.timer().label().text());
    let path = row.filter(|_| has_paths).map_or(timer.into(), path);
    [path, [CONTEXT, timer].concat()].map(|text| frames.intern(&text))
}

struct Path {
    parent: Option<usize>,
    last: Name,
    depth: usize,
    weight: Weight,
    is_leaf: bool,
}

/// A tree, with parents before their children.
#[derive(Default)]
struct Paths {
    all: Vec<Path>,
    children: FxHashMap<(Option<usize>, Name), usize>,
    bytes: usize,
}

impl Paths {
    /// The heaviest stacks come first.
    fn within(
        budget: usize,
        stacks: &[(Stack, Weight)],
        frames: &Frames,
        other_callers: Name,
    ) -> Self {
        const OUTER: usize = FIRST_FRAME + 8;
        const INNER: usize = 4;
        let mut paths = Self::default();
        for (stack, weight) in stacks {
            let shortened = |outer: usize, inner: usize| match stack.len().checked_sub(inner) {
                Some(rest) if rest > outer => {
                    [&stack[..outer], &[other_callers], &stack[rest..]].concat()
                }
                _ => stack.clone(),
            };
            let known = paths.known(stack).count().max(FIRST_FRAME);
            let choices = [
                (stack.len(), 0, budget / 2),
                (known.max(OUTER), INNER, budget * 3 / 4),
                (known, 1, budget),
            ];
            let fitting = choices.into_iter().find_map(|(outer, inner, most)| {
                let choice = shortened(outer, inner);
                let cost = paths.cost(&choice, frames);
                (cost == 0 || paths.bytes + cost <= most).then_some(choice)
            });
            paths.add(
                &fitting.unwrap_or_else(|| shortened(FIRST_FRAME, 1)),
                *weight,
                frames,
            );
        }
        paths
    }

    /// The stack's prefixes that are in the tree.
    fn known(&self, stack: &[Name]) -> impl Iterator<Item = usize> {
        stack.iter().scan(None, |parent, &name| {
            *parent = self.children.get(&(*parent, name)).copied();
            *parent
        })
    }

    fn cost(&self, stack: &[Name], frames: &Frames) -> usize {
        let rows = stack.iter().scan(ROW_BYTES, |bytes, &name| {
            *bytes += frames.text(name).len() + PATH_SEPARATOR.len();
            Some(*bytes)
        });
        rows.skip(self.known(stack).count()).sum()
    }

    fn add(&mut self, stack: &[Name], weight: Weight, frames: &Frames) {
        self.bytes += self.cost(stack, frames);
        let mut parent = None;
        for (depth, &last) in stack.iter().enumerate() {
            let place = *self
                .children
                .entry((parent, last))
                .or_insert(self.all.len());
            if place == self.all.len() {
                self.all.push(Path {
                    parent,
                    last,
                    depth,
                    weight: Weight::default(),
                    is_leaf: depth + 1 == stack.len(),
                });
            }
            self.all[place].weight += weight;
            parent = Some(place);
        }
    }
}

struct Rows<'a> {
    frames: &'a Frames,
    metric: usize,
    metrics: usize,
    groups: FxHashMap<&'static str, Arc<str>>,
    rows: Vec<TimerRow>,
}

impl Rows<'_> {
    fn push(&mut self, name: String, groups: &'static str, weight: Weight, is_leaf: bool) {
        let inclusive = weight.nanos as f64 / 1e3;
        let values = |metric| match metric == self.metric {
            true => Values {
                exclusive: if is_leaf { inclusive } else { 0.0 },
                inclusive,
            },
            false => Values::default(),
        };
        self.rows.push(TimerRow {
            name: name.into(),
            groups: self
                .groups
                .entry(groups)
                .or_insert_with(|| groups.into())
                .clone(),
            calls: weight.count,
            values: (0..self.metrics).map(values).collect(),
            ..TimerRow::default()
        });
    }

    /// A name counts once in a stack, however often it is there.
    fn add_flat(&mut self, stacks: &[(Stack, Weight)]) {
        let mut sums = FxHashMap::<Name, (&str, Weight, usize)>::default();
        for (number, (stack, weight)) in stacks.iter().enumerate() {
            for (depth, &name) in stack.iter().enumerate().skip(1) {
                let groups = match depth {
                    1 => "TAU_SAMPLE_CONTEXT",
                    _ if depth + 1 == stack.len() => "TAU_SAMPLE",
                    _ => "TAU_UNWIND",
                };
                let sum = sums
                    .entry(name)
                    .or_insert((groups, Weight::default(), usize::MAX));
                if std::mem::replace(&mut sum.2, number) != number {
                    sum.1 += *weight;
                }
            }
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_unstable_by_key(|sum| sum.0);
        for (name, (groups, weight, _)) in sums {
            self.push(
                self.frames.text(name).into(),
                groups,
                weight,
                groups == "TAU_SAMPLE",
            );
        }
    }

    fn add_paths(&mut self, paths: &Paths) {
        let mut row_of = Vec::with_capacity(paths.all.len());
        for path in &paths.all {
            row_of.push(self.rows.len());
            // The timer's own row is there already.
            let Some(parent) = path.parent else {
                continue;
            };
            let (before, groups) = match path.depth {
                1 => (
                    self.frames.text(paths.all[parent].last),
                    "TAU_SAMPLE_CONTEXT|TAU_CALLPATH",
                ),
                FIRST_FRAME if path.is_leaf => {
                    (&*self.rows[row_of[parent]].name, "TAU_SAMPLE|TAU_CALLPATH")
                }
                _ => (
                    &*self.rows[row_of[parent]].name,
                    "TAU_UNWIND|TAU_SAMPLE|TAU_CALLPATH",
                ),
            };
            let name = [before, PATH_SEPARATOR, self.frames.text(path.last)].concat();
            self.push(name, groups, path.weight, path.is_leaf);
        }
    }
}
