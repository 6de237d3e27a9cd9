//! What starting, and writing one small profile, add to a program that does nothing.

use crate::library::{Library, Link};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 20;
const TARGET_MILLISECONDS: f64 = 2.0;

pub fn run(libraries: &[Library]) -> Result<()> {
    table::heading(
        "Milliseconds added to the start and exit of an idle program",
        libraries,
    );
    for (label, link) in [
        ("static library", Link::Static),
        ("shared library", Link::Shared),
    ] {
        let mut programs = vec![Some(libraries[0].build_uninstrumented("idle")?)];
        for library in libraries {
            programs.push(Some(library.build("idle", link)?));
        }
        let best = best_in_turns(TURNS, &programs, |program| {
            Ok([measure(program, &[], &[])?.seconds * 1e3])
        })?;
        let [Some([bare]), Some([ours]), ..] = best[..] else {
            unreachable!("every program runs")
        };
        let cells = best[1..]
            .iter()
            .map(|best| best.map(|[time]| format!("{:.2}", time - bare)));
        table::row(
            label,
            cells,
            &table::verdict(ours - bare, TARGET_MILLISECONDS, ""),
        );
    }
    Ok(())
}
