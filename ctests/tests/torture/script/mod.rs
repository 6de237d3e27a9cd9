//! Writes a random program from the steps in `steps.h`, and counts what it does as it goes.

mod endings;
mod steps;

use std::fmt::Write;

use fastrand::Rng;

use super::expected::{Process, Scenario, Source, Status};

pub const RANKS: u32 = 2;

/// What the program is built with.
#[derive(Clone, Copy, Debug)]
pub struct Parts {
    pub mpi: bool,
    pub openmp: bool,
    pub plugins: bool,
}

/// How a function is left, if it does not return.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Leaving {
    Jump,
    Throw,
    Thread,
    Process,
}

/// Where a function runs, which decides what it may do.
#[derive(Clone)]
struct Place {
    process: usize,
    /// How often it runs in each copy of its process.
    times: u64,
    depth: u32,
    /// The calls that a forked child would find running.
    running: Vec<(Source, String)>,
    leaving: Option<Leaving>,
    /// No other thread takes steps, so its output has an order.
    is_alone: bool,
    /// It is `main`'s thread, on its own stack.
    is_main: bool,
    is_in_handler: bool,
    is_in_team: bool,
    is_in_coroutine: bool,
    /// Any other thread may have held a lock when the process was made.
    is_forked: bool,
    has_mpi: bool,
    /// A scope's timer would stop while one that was started within it runs.
    is_in_scope: bool,
    /// A fault then kills without a handler.
    blocks_signals: bool,
}

pub struct Script {
    rng: Rng,
    parts: Parts,
    source: String,
    functions: usize,
    entries: Vec<String>,
    processes: Vec<Process>,
    /// Of the process that has ended last.
    status: Status,
}

const MAX_DEPTH: u32 = 5;
/// Of a scenario.
const MAX_PROCESSES: u64 = 4;

impl Script {
    pub fn new(rng: Rng, parts: Parts) -> Self {
        Self {
            rng,
            parts,
            source: "#include \"torture/steps.h\"\n".into(),
            functions: 0,
            entries: Vec::new(),
            processes: Vec::new(),
            status: Status::Exit(0),
        }
    }

    pub fn add_scenario(&mut self) -> Scenario {
        let copies = if self.parts.mpi { RANKS.into() } else { 1 };
        Scenario {
            entry: self.entry(copies, 0, self.parts.mpi),
            status: self.status,
            processes: std::mem::take(&mut self.processes),
        }
    }

    pub fn into_source(self) -> String {
        let entries = self.entries.join(", ");
        format!("{}const Body entries[] = {{{entries}}};\n", self.source)
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn count(&mut self, place: &Place, source: Source, name: &str, each: u64) {
        let counts = &mut self.processes[place.process].counts;
        *counts.entry((source, name.into())).or_default() += place.times * each;
    }

    /// Counts a call that lasts as long as `place`.
    fn enter(&mut self, place: &mut Place, source: Source, name: &str) {
        self.count(place, source, name, 1);
        place.running.push((source, name.into()));
    }

    fn is_crowded(&self, more: u64) -> bool {
        self.processes
            .iter()
            .map(|process| process.copies)
            .sum::<u64>()
            + more
            > MAX_PROCESSES
    }

    fn child_entry(&mut self, copies: u64, starter: &Place) -> usize {
        self.entry(copies, starter.depth + 1, false)
    }

    fn entry(&mut self, copies: u64, depth: u32, has_mpi: bool) -> usize {
        self.processes.push(Process::new(copies));
        let place = Place {
            process: self.processes.len() - 1,
            times: 1,
            depth,
            running: Vec::new(),
            leaving: Some(Leaving::Process),
            is_alone: true,
            is_main: true,
            is_in_handler: false,
            is_in_team: false,
            is_in_coroutine: false,
            is_forked: false,
            has_mpi,
            is_in_scope: false,
            blocks_signals: false,
        };
        let mut start = String::from(if has_mpi { "start_mpi(); " } else { "" });
        for (rarity, step) in [
            (4, "start_storm(300); "),
            (4, "start_neighbour(chatter); "),
            (6, "start_neighbour(come_and_go); "),
            (6, "start_neighbour(dump_all); "),
            (4, "fesetround(FE_UPWARD); "),
            (
                4,
                "feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); ",
            ),
        ] {
            if self.one_in(rarity) {
                start += step;
            }
        }
        self.processes[place.process].is_stormy = start.contains("storm");
        let body = self.function(place);
        self.entries.push(format!("[] {{ {start}{body}(); }}"));
        self.entries.len() - 1
    }

    /// Writes a function, after those that it calls, and gives its name.
    fn function(&mut self, mut place: Place) -> String {
        let number = self.functions;
        let name = format!("f{number}");
        self.functions += 1;
        self.enter(&mut place, Source::Function, &name);
        place.depth += 1;
        let leaving = place.leaving.take();
        let mut lines = vec![format!("stir({number});")];
        let most = if place.depth == 1 { 10 } else { 3 };
        for _ in 0..self.rng.u32(most / 3..=most) {
            lines.push(self.step(&place));
        }
        if leaving.is_some() {
            lines.push(self.last_step(Place { leaving, ..place }));
        }
        let lines = lines.join("\n  ");
        writeln!(self.source, "FUNCTION {name}() {{\n  {lines}\n}}").unwrap();
        name
    }
}

impl Place {
    fn move_to_thread(&mut self) {
        self.running.clear();
        self.is_in_scope = false;
        (self.is_main, self.is_in_handler, self.is_in_coroutine) = (false, false, false);
    }
}
