//! The cost of a call of a function compiled with `-finstrument-functions`.

use crate::library::{Library, Link};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 5;

/// The row's label, the case of `hooks.c`, how it is linked, `TAU_THROTTLE`, and the target.
const ROWS: &[(&str, &str, Link, &str, f64)] = &[
    ("function", "called", Link::Static, "0", 1.6),
    ("function, shared library", "called", Link::Shared, "0", 1.6),
    ("inlined, shared library", "inlined", Link::Shared, "0", 1.6),
    ("throttled", "called", Link::Static, "1", 0.5),
    (
        "throttled, shared library",
        "called",
        Link::Shared,
        "1",
        0.5,
    ),
];

/// Ours alone: the peers take the hooks only if built with binutils' or libunwind's symbol readers.
pub fn run(libraries: &[Library]) -> Result<()> {
    let ours = &libraries[0];
    let floor = ours.build("probes", Link::Static)?;
    table::heading(
        "Nanoseconds for an instrumented call (and as a multiple of the floor)",
        &libraries[..1],
    );
    for &(label, case, link, throttle, target) in ROWS {
        let program = ours.build_with("hooks", link, &["-finstrument-functions"])?;
        let contenders = [Some((&floor, "floor")), Some((&program, case))];
        let best = best_in_turns(TURNS, &contenders, |&(program, case)| {
            let run = measure(program, &[case], &[("TAU_THROTTLE", throttle)])?;
            Ok([run.stdout.trim().parse()?])
        })?;
        let [Some([floor]), Some([cost])] = best[..] else {
            unreachable!("both ran")
        };
        let cell = format!("{cost:.1} ({:.2})", cost / floor);
        table::row(
            label,
            [Some(cell)],
            &table::verdict(cost / floor, target, ""),
        );
    }
    Ok(())
}
