//! The cost of a probe that is traced, into a folder in memory.

use crate::library::{Kind, Library, Link};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 5;
const IN_MEMORY: &str = "/dev/shm";
const TARGET_FLOORS: f64 = 1.4;

pub fn run(libraries: &[Library]) -> Result<()> {
    let programs = (libraries.iter())
        .map(|library| library.build("probes", Link::Static))
        .collect::<Result<Vec<_>>>()?;
    let mut contenders = vec![Some((&programs[0], "floor"))];
    for (library, program) in libraries.iter().zip(&programs) {
        contenders.push((library.kind != Kind::Gptl).then_some((program, "handle")));
    }
    let best = best_in_turns(TURNS, &contenders, |&(program, case)| {
        let folder = tempfile::tempdir_in(IN_MEMORY)?;
        let folder_name = folder.path().to_string_lossy();
        let settings = [("TAU_TRACE", "1"), ("TRACEDIR", &folder_name)];
        Ok([measure(program, &[case], &settings)?
            .stdout
            .trim()
            .parse()?])
    })?;
    let [Some([floor]), Some([ours]), ..] = best[..] else {
        unreachable!("we run both cases")
    };
    table::heading(
        "Nanoseconds for a traced start/stop pair (and as a multiple of the floor)",
        libraries,
    );
    let cells = (best[1..].iter())
        .map(|best| best.map(|[cost]| format!("{cost:.1} ({:.2})", cost / floor)));
    let verdict = table::verdict(ours / floor, TARGET_FLOORS, "");
    table::row("handle, traced", cells, &verdict);
    Ok(())
}
