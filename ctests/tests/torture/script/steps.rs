//! What a generated function does on its way.

use std::fmt::Write;

use super::{Leaving, MAX_DEPTH, Place, Script};
use crate::torture::expected::{Counts, Process, SIGNED_IN, Source};

impl Script {
    pub(super) fn step(&mut self, place: &Place) -> String {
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
            // In a loop it would also reach the steps before it.
            10 if owns_process && is_rare && place.times == 1 => {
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
    pub(super) fn passage(&mut self, mut place: Place) -> Option<String> {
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
                ("in_threads(1, 0, false, ".into(), ");".into())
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
                let signs_in = self.rng.bool();
                if signs_in {
                    self.count(&place, Source::Event, SIGNED_IN, 1);
                }
                let stack_kb = self.pick(&[0, 0, 512]);
                format!("in_threads({count}, {stack_kb}, {signs_in}, ")
            }
            4 if may_team => {
                // LLVM 14's runtime fails by itself when several threads each have a team with tasks.
                let is_of_tasks = self.rng.bool() && place.is_alone;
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
}
