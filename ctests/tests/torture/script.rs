//! Writes a random program from the steps in `steps.h`, and counts what it does as it goes.

use std::fmt::Write;

use fastrand::Rng;

use super::expected::{Counts, Process, Scenario, Seen, Source, Status};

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

    fn step(&mut self, place: &Place) -> String {
        loop {
            let step = match self.rng.u32(..10) {
                0..4 => self.simple_step(place),
                _ if place.depth >= MAX_DEPTH => None,
                4..6 => self.passage(place.clone()),
                6..9 => self.excursion(place.clone()),
                _ => self.other_process(place),
            };
            if let Some(step) = step {
                return step;
            }
        }
    }

    /// A step that calls no generated code. `None` if the one drawn does not fit the place.
    fn simple_step(&mut self, place: &Place) -> Option<String> {
        let is_rare = place.times * self.processes[place.process].copies <= 8;
        let owns_process = place.is_alone && !place.has_mpi && !self.parts.mpi;
        let (flag, bytes) = (self.rng.bool(), self.pick(&[1, 100, 5000, 300_000]));
        Some(match self.rng.u32(..17) {
            0..3 => {
                let rounds = self.pick(&[10, 10_000, 300_000, 1_000_000]);
                format!("work({});", rounds / place.times)
            }
            3..5 => {
                let (name, value) = (format!("e{}", self.rng.u32(..3)), self.rng.u64(1..1000));
                self.count(place, Source::Event, &name, value);
                let kind = if flag { "CONTEXT_" } else { "" };
                format!("TAU_TRIGGER_{kind}EVENT(\"{name}\", {value}); work(1);")
            }
            5 if is_rare => format!("nap({}, {flag});", self.pick(&[1, 5, 20])),
            6 if is_rare => {
                self.count(place, Source::Io, "Bytes Written", bytes);
                self.count(place, Source::Io, "Bytes Read", bytes);
                format!("write_and_read({bytes}, {flag});")
            }
            7 if place.times <= 200 && !place.is_in_coroutine => {
                self.count(place, Source::Timer, "allocating", 1);
                self.count(place, Source::Heap, "allocating", bytes);
                format!("allocate({bytes});")
            }
            8 if place.is_alone && is_rare => "report();".into(),
            9 if owns_process && is_rare => self
                .pick(&["close_descriptors();", "look_around();"])
                .into(),
            10 if owns_process && is_rare && flag => "mend_a_fault();".into(),
            10 if owns_process && is_rare => {
                self.processes[place.process].has_reset_signals = true;
                "reset_signals();".into()
            }
            11 if is_rare && flag => {
                let steps = [
                    "TAU_DB_DUMP();",
                    "TAU_PROFILE_SNAPSHOT(\"midway\");",
                    "ask_a_shell();",
                ];
                self.pick(&steps).into()
            }
            12 if place.is_in_coroutine => "give_way();".into(),
            13 if place.times <= 200 => self.recursion(place),
            14..17 if place.has_mpi && place.is_alone && place.times <= 200 => {
                let calls: &[_] = match flag {
                    true => &["MPI_Allreduce()"],
                    false => &["MPI_Irecv()", "MPI_Isend()", "MPI_Waitall()"],
                };
                for call in calls {
                    self.count(place, Source::Mpi, call, 1);
                }
                if flag {
                    "reduce();".into()
                } else {
                    format!("exchange({bytes});")
                }
            }
            _ => return None,
        })
    }

    fn recursion(&mut self, place: &Place) -> String {
        let (name, depth) = (format!("f{}", self.functions), self.pick(&[2, 20, 300]));
        self.functions += 1;
        self.count(place, Source::Function, &name, depth);
        self.count(place, Source::Timer, "t0", depth);
        writeln!(
            self.source,
            "FUNCTION {name}(int depth) {{\n  static void (*volatile again)(int) = {name};\n  \
             TAU_START(\"t0\"); if (depth > 1) again(depth - 1); TAU_STOP(\"t0\"); work(depth);\n}}"
        )
        .unwrap();
        format!("{name}({depth});")
    }

    /// A step that calls a function once, and that this function may leave in the place's way.
    fn passage(&mut self, mut place: Place) -> Option<String> {
        let may_unwind = place.leaving != Some(Leaving::Jump);
        let needs_no_stop = matches!(
            place.leaving,
            None | Some(Leaving::Thread | Leaving::Process)
        );
        let is_unwound_to_scope = place.is_in_scope && place.leaving == Some(Leaving::Thread);
        let may_time = may_unwind && !place.is_in_coroutine;
        let timer = format!("t{}", self.rng.u32(..6));
        let (before, after) = match self.rng.u32(..9) {
            0 => (String::new(), "();".into()),
            1 | 2 if may_time && needs_no_stop && !is_unwound_to_scope => {
                self.enter(&mut place, Source::Timer, &timer);
                (
                    format!("TAU_START(\"{timer}\"); "),
                    format!("(); TAU_STOP(\"{timer}\");"),
                )
            }
            3 if may_time => {
                place.is_in_scope = true;
                self.enter(&mut place, Source::Timer, &timer);
                (
                    format!("{{ TAU_PROFILE(\"{timer}\", \"\", TAU_USER); "),
                    "(); }".into(),
                )
            }
            4 if may_time => {
                place.is_in_scope = true;
                let phase = timer.replace('t', "p");
                self.enter(&mut place, Source::Timer, &phase);
                (
                    format!("{{ TAU_PHASE(\"{phase}\", \"\", TAU_USER); "),
                    "(); }".into(),
                )
            }
            5 if may_unwind && self.parts.plugins && !place.is_forked && place.times <= 20 => {
                ("in_plugin(".into(), ");".into())
            }
            // `raise` is declared not to throw.
            6 if !matches!(place.leaving, Some(Leaving::Throw | Leaving::Thread))
                && !place.is_in_coroutine =>
            {
                let has_own_stack = needs_no_stop && !place.is_in_handler && self.rng.bool();
                (place.is_in_handler, place.is_main) = (true, false);
                let step = if has_own_stack {
                    "on_signal_stack("
                } else {
                    "in_handler("
                };
                (step.into(), ");".into())
            }
            7 if needs_no_stop && !place.is_in_coroutine => {
                place.blocks_signals = true;
                ("with_signals_blocked(".into(), ");".into())
            }
            8 if place.leaving == Some(Leaving::Process) => {
                place.move_to_thread();
                ("in_threads(1, 0, ".into(), ");".into())
            }
            _ => return None,
        };
        Some(format!("{before}{}{after}", self.function(place)))
    }

    /// A step that calls a function in some way, and always comes back.
    fn excursion(&mut self, mut place: Place) -> Option<String> {
        let is_rare = place.times * self.processes[place.process].copies <= 8;
        let may_team = self.parts.openmp && is_rare && !place.is_forked && !place.is_in_team;
        let may_team = may_team && !place.is_in_handler && !place.is_in_coroutine;
        let count = self.rng.u64(1..=4);
        let before = match self.rng.u32(..9) {
            0 | 1 if place.times <= 200 => {
                let rounds = self.pick(&[2, 5, 40, 1500]).min(3000 / place.times);
                place.times *= rounds;
                return Some(format!(
                    "for (int round = 0; round < {rounds}; round++) {}();",
                    self.function(place)
                ));
            }
            2 | 3 if is_rare => {
                place.move_to_thread();
                place.is_alone &= count == 1;
                place.times *= count;
                place.leaving = self.one_in(3).then_some(Leaving::Thread);
                format!("in_threads({count}, {}, ", self.pick(&[0, 0, 512]))
            }
            4 if may_team => {
                let is_of_tasks = self.rng.bool();
                self.count(&place, Source::OpenMp, "OpenMP_Parallel_Region", 1);
                let members = if is_of_tasks { 3 } else { count + 1 };
                self.count(&place, Source::OpenMp, "OpenMP_Implicit_Task", members);
                (place.is_alone, place.is_main, place.is_in_team) = (false, false, true);
                place.times *= count + 1;
                if is_of_tasks {
                    self.count(&place, Source::OpenMp, "OpenMP_Task", 1);
                }
                format!(
                    "in_{}({}, ",
                    if is_of_tasks { "tasks" } else { "team" },
                    count + 1
                )
            }
            5 if !place.is_in_coroutine => {
                place.leaving = Some(Leaving::Jump);
                "until_jump(".into()
            }
            6 if !place.is_in_coroutine => {
                place.leaving = Some(Leaving::Throw);
                "until_throw(".into()
            }
            7 if place.times <= 200 && !place.is_in_handler => {
                (place.is_in_coroutine, place.is_main) = (true, false);
                "in_coroutine(".into()
            }
            _ => return None,
        };
        Some(format!("{before}{});", self.function(place)))
    }

    fn other_process(&mut self, place: &Place) -> Option<String> {
        let parent = &self.processes[place.process];
        let copies = place.times * parent.copies;
        if self.is_crowded(copies) || place.is_in_team || place.is_in_coroutine {
            return None;
        }
        if self.rng.bool() {
            let step = self.pick(&["spawn", "spawn_by_vfork"]);
            return Some(format!("{step}(\"{}\");", self.child_entry(copies, place)));
        }
        let mut child = Process {
            counts: Counts::new(),
            copies,
            ..parent.clone()
        };
        for call in &place.running {
            *child.counts.entry(call.clone()).or_default() += 1;
        }
        self.processes.push(child);
        let mut place = Place {
            process: self.processes.len() - 1,
            times: 1,
            leaving: Some(Leaving::Process),
            is_main: false,
            is_forked: true,
            has_mpi: false,
            ..place.clone()
        };
        self.enter(&mut place, Source::Timer, "child");
        Some(format!(
            "in_fork([] {{ TAU_START(\"child\"); {}(); }});",
            self.function(place)
        ))
    }

    fn last_step(&mut self, place: Place) -> String {
        if place.depth < MAX_DEPTH
            && !self.one_in(4)
            && let Some(step) = self.passage(place.clone())
        {
            return step;
        }
        match place.leaving {
            Some(Leaving::Jump) => "siglongjmp(*landing, 1);".into(),
            Some(Leaving::Throw) => "throw 7L;".into(),
            Some(Leaving::Thread) => self
                .pick(&["pthread_exit(NULL);", "be_cancelled();"])
                .into(),
            _ => self.ending(&place),
        }
    }

    fn ending(&mut self, place: &Place) -> String {
        use Status::{Exit, Signal};

        let by_handler = match self.processes[place.process].has_reset_signals {
            true => Seen::ByHiddenHandler,
            false => Seen::ByHandler,
        };
        let on_fault = if place.blocks_signals {
            Seen::Never
        } else {
            by_handler
        };
        let on_overflow = match self.processes[place.process].is_stormy && on_fault != Seen::Never {
            true => Seen::BySamplersStack,
            false => on_fault,
        };
        let mut steps = String::from(if place.is_alone { "report(); " } else { "" });
        if place.has_mpi {
            // A rank that ends otherwise has the launcher kill the rest.
            self.status = Exit(0);
            return steps + "MPI_Finalize(); exit(0);";
        }
        if !self.is_crowded(self.processes[place.process].copies) && self.one_in(6) {
            let process = &mut self.processes[place.process];
            process.seen = Seen::ByPreload;
            let copies = process.copies;
            return format!("{steps}turn_into(\"{}\");", self.child_entry(copies, place));
        }
        for hardship in [
            "use_up_descriptors(); ",
            "close(0); close(1); close(2); ",
            "REQUIRE(chdir(\"/\") == 0); ",
            "umask(0777); ",
            "clearenv(); ",
        ] {
            if self.one_in(8) {
                steps += hardship;
            }
        }
        let may_leave =
            place.is_main && !place.is_in_scope && !self.parts.openmp && !steps.contains("use_up");
        let (step, status, seen) = match self.rng.u32(..16) {
            0 => ("_exit(4);", Exit(4), Seen::ByPreload),
            1 => ("quick_exit(5);", Exit(5), Seen::Always),
            2 => ("abort();", Signal(libc::SIGABRT), by_handler),
            3 => ("fault();", Signal(libc::SIGSEGV), on_fault),
            4 if !place.is_in_handler => ("overflow(NULL);", Signal(libc::SIGSEGV), on_overflow),
            5 => ("die_by(SIGINT);", Signal(libc::SIGINT), by_handler),
            6 => (
                "die_by(SIGPIPE);",
                Signal(libc::SIGPIPE),
                Seen::ByHiddenHandler,
            ),
            7 => ("raise(SIGKILL);", Signal(libc::SIGKILL), Seen::Never),
            8 | 9 => ("be_terminated(700);", Signal(libc::SIGTERM), by_handler),
            10 if may_leave => ("leave_main_thread();", Exit(0), Seen::Always),
            11 => ("exit(3);", Exit(3), Seen::Always),
            _ => ("exit(0);", Exit(0), Seen::Always),
        };
        (self.status, self.processes[place.process].seen) = (status, seen);
        steps + step
    }
}

impl Place {
    fn move_to_thread(&mut self) {
        self.running.clear();
        self.is_in_scope = false;
        (self.is_main, self.is_in_handler, self.is_in_coroutine) = (false, false, false);
    }
}
