//! What each thread did and waited for, and where the critical path ran, in a bounded size.

use tau_format::ThreadId;

use super::names::{Name, Role};
use super::paths::Part;
use super::replay::Replay;
use super::setup::Setup;
use super::{Analysis, MpiCall, Pattern, play, results};
use crate::error::Result;
use crate::input::Selection;
use crate::trace::Trace;
use crate::trace::strip::{Block, Grain, Strip};
use crate::trace::window::Window;

pub const MOST_ROWS: usize = 128;
/// How many grains all rows have together.
const GRAINS: u64 = 1 << 16;

/// Times are microseconds since 1970.
pub struct Timeline {
    pub analysis: Option<Analysis>,
    /// The trace's first record, and the part of it that is shown.
    pub origin: u64,
    pub from: u64,
    pub to: u64,
    pub rows: Vec<Row>,
    /// Threads that were asked for and have no row.
    pub left_out: usize,
    /// Every thread, and every timer and site, by the numbers that keys have.
    pub threads: Vec<ThreadId>,
    pub subjects: Vec<Subject>,
    pub kinds_of_wait: Vec<(Pattern, MpiCall)>,
}

pub enum Subject {
    Timer(String),
    Mpi(MpiCall),
}

pub struct Row {
    pub thread: usize,
    /// The microseconds below which neighbours are merged.
    pub grain: u64,
    /// The innermost timers. A key is a subject's number, and MPI's time is marked.
    pub blocks: Vec<Block>,
    /// A key is for `kind_and_cause`. The waits themselves are marked, and not what is between them.
    pub waits: Vec<Block>,
    /// The time on the critical path is marked.
    pub path: Vec<Block>,
}

/// The numbers of a wait's kind and of the thread that caused it.
pub fn kind_and_cause(wait: &Block) -> [usize; 2] {
    [(wait.key >> 32) as usize, wait.key as u32 as usize]
}

impl Timeline {
    pub fn of(trace: &Trace, selection: &Selection, window: Window) -> Result<Self> {
        let setup = Setup::of(trace)?;
        let origin = trace.beginning().unwrap_or(0);
        let end = (setup.threads.iter().map(|it| it.ends)).fold(origin, u64::max);
        let [from, to] = [window.from, window.to].map(|it| origin.saturating_add(it).min(end));

        let id = |lane: usize| setup.threads[lane].source.id;
        let mut shown =
            Vec::from_iter((0..setup.threads.len()).filter(|&it| selection.has(id(it))));
        // Each rank's first thread comes before any second one.
        shown.sort_by_key(|&lane| id(lane).thread);
        let left_out = shown.drain(MOST_ROWS.min(shown.len())..).len();
        shown.sort_unstable();
        let grains = GRAINS / shown.len().max(1) as u64;
        let grain_of = |lane: usize| {
            let is_short = setup.threads[lane].source.record_count() <= 2 * grains;
            let micros = if is_short {
                0
            } else {
                (to - from).div_ceil(grains)
            };
            Grain { from, to, micros }
        };

        let mut replay = play(&setup, selection, |replay| {
            for &lane in &shown {
                let grain = grain_of(lane);
                replay.lanes[lane].calls.strip = Some(Strip::new(grain));
                replay.lanes[lane].waits = Some(Strip::new(grain));
                replay.totals.grains.insert(lane as u32, grain);
            }
        })?;
        let mut paths = paths_by_lane(&mut replay);
        let rows = shown.iter().map(|&thread| {
            let lane = &mut replay.lanes[thread];
            let [blocks, waits] = [lane.calls.strip.take(), lane.waits.take()]
                .map(|strip| strip.map_or_else(Vec::new, Strip::finish));
            Row {
                thread,
                grain: replay.totals.grains[&(thread as u32)].micros,
                blocks,
                waits,
                path: std::mem::take(&mut paths[thread]),
            }
        });
        Ok(Self {
            rows: rows.collect(),
            analysis: results::analysis(&setup, &replay),
            origin,
            from,
            to,
            left_out,
            threads: replay.lanes.iter().map(|lane| lane.id).collect(),
            subjects: subjects(&replay),
            kinds_of_wait: kinds_of_wait(&replay),
        })
    }
}

fn paths_by_lane(replay: &mut Replay) -> Vec<Vec<Block>> {
    let mut paths = vec![Vec::new(); replay.lanes.len()];
    let Some(end) = results::end_of_path(replay) else {
        return paths;
    };
    let end = replay.totals.leave(end);
    for ((lane, part), marked) in replay.totals.paths.sums(end.tip) {
        let (from, length) = match part {
            Part::Doing(_) => continue,
            Part::Stay(from) => (from, marked),
            Part::Stays(from) => (from, marked.max(replay.totals.grains[&lane].micros)),
        };
        paths[lane as usize].push(Block {
            from,
            to: from + length,
            marked,
            ..Block::default()
        });
    }
    (paths.iter_mut()).for_each(|path| path.sort_by_key(|block| (block.from, block.to)));
    paths
}

fn subjects(replay: &Replay) -> Vec<Subject> {
    let names = &replay.shared.names;
    let subject = |name| match names[name].role {
        Role::Timer => Subject::Timer(names[name].text.clone()),
        _ => Subject::Mpi(results::mpi_call(names, name)),
    };
    (0..names.len() as u32).map(Name).map(subject).collect()
}

fn kinds_of_wait(replay: &Replay) -> Vec<(Pattern, MpiCall)> {
    let mut kinds = Vec::from_iter(&replay.totals.waits);
    kinds.sort_by_key(|(_, tally)| tally.number);
    let call = |name| results::mpi_call(&replay.shared.names, name);
    (kinds
        .iter()
        .map(|(kind, _)| (kind.pattern, call(kind.call))))
    .collect()
}
