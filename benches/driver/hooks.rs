//! The cost of a call of an empty function that the wrappers have built.

use std::path::PathBuf;
use std::process::Command;

use crate::library::{Library, Link, finish, is_installed, source};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 9;
/// In floors, over a timer by handle.
const TIMED_TARGET: f64 = 0.25;
/// In nanoseconds, over hooks that do nothing.
const COUNTED_TARGET: f64 = 4.0;

/// The cases of `hooks.c`, and their labels.
const CASES: [(&str, &str); 3] = [
    ("called", "one function"),
    ("in_turn", "two in turn"),
    ("tail", "tail calls"),
];

/// Ours alone: the peers' hooks go in before inlining.
pub fn run(libraries: &[Library]) -> Result<()> {
    let ours = &libraries[0];
    let probes = ours.build("probes", Link::Shared)?;
    table::heading_of(
        "Nanoseconds for an instrumented call, and for what it is compared with: a timer by handle \
         if it is timed, and empty hooks if it is only counted",
        &["ours", "compared with", "more"],
    );
    for compiler in ["gcc", "clang"].into_iter().filter(|it| is_installed(it)) {
        let mut command = Command::new(ours.program("tau_compiler.sh"));
        command.args([compiler, "-O2"]).arg(source("hooks.c"));
        let wrapped = finish(command, &format!("hooks-{compiler}"))?;
        let empty = with_empty_hooks(compiler)?;
        for (case, label) in CASES {
            let contenders = [
                (&probes, "floor", "0"),
                (&probes, "handle", "0"),
                (&wrapped, case, "0"),
                (&empty, case, "0"),
                (&wrapped, case, "1"),
            ];
            let best = best_in_turns(
                TURNS,
                &contenders.map(Some),
                |&(program, case, throttle)| {
                    let run = measure(program, &[case], &[("TAU_THROTTLE", throttle)])?;
                    Ok([run.stdout.trim().parse()?])
                },
            )?;
            let best = Vec::from_iter(best.into_iter().flatten().flatten());
            let [floor, handle, timed, empty, counted] = best[..] else {
                unreachable!("all ran")
            };
            for (how, cost, other, unit, target) in [
                ("timed", timed, handle, (floor, " floors"), TIMED_TARGET),
                ("counted", counted, empty, (1.0, " ns"), COUNTED_TARGET),
            ] {
                let more = (cost - other) / unit.0;
                let cells = [
                    format!("{cost:.1}"),
                    format!("{other:.1}"),
                    format!("{more:.2}{}", unit.1),
                ];
                let verdict = table::verdict(more, target, unit.1);
                table::row(
                    &format!("{compiler}, {label}, {how}"),
                    cells.map(Some),
                    &verdict,
                );
            }
        }
    }
    Ok(())
}

/// They are in a shared library, as ours are.
fn with_empty_hooks(compiler: &str) -> Result<PathBuf> {
    let mut command = Command::new(compiler);
    command.arg("-O2").arg(source("hooks.c"));
    if compiler == "clang" {
        command.arg("-finstrument-functions-after-inlining");
    } else if cfg!(target_arch = "x86_64") {
        let mut library = Command::new(compiler);
        library.arg("-shared").arg(source("empty_hooks.c"));
        command.args(["-fprofile", "-mfentry", "-minstrument-return=call"]);
        command.arg(finish(library, "libempty_hooks.so")?);
    } else {
        command.arg("-finstrument-functions");
    }
    finish(command, &format!("hooks-{compiler}-empty"))
}
