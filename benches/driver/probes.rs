//! The cost of one probe, against the floor of two clock reads.

use std::path::PathBuf;

use crate::library::{Kind, Library, Link};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

/// On a shared host, a neighbour slows whole runs for seconds at a time.
const TURNS: usize = 12;

type Settings = &'static [(&'static str, &'static str)];
const CALL_PATHS: Settings = &[("TAU_CALLPATH", "1"), ("TAU_CALLPATH_DEPTH", "100")];
const THROTTLED: Settings = &[("TAU_THROTTLE", "1")];

/// The row's label, the case of `probes.c`, how it is linked and set, and the target in floors.
const ROWS: &[(&str, &str, Link, Settings, f64)] = &[
    ("handle", "handle", Link::Static, &[], 1.05),
    ("nested", "nested", Link::Static, &[], 1.05),
    ("two threads", "two_threads", Link::Static, &[], 1.05),
    (
        "handle, call paths",
        "handle",
        Link::Static,
        CALL_PATHS,
        1.05,
    ),
    (
        "nested, call paths",
        "nested",
        Link::Static,
        CALL_PATHS,
        1.05,
    ),
    (
        "two threads, call paths",
        "two_threads",
        Link::Static,
        CALL_PATHS,
        1.05,
    ),
    ("1,000 timers in turn", "wide", Link::Static, &[], 1.4),
    ("handle, shared library", "handle", Link::Shared, &[], 1.4),
    ("name", "name", Link::Static, &[], 1.35),
    ("event", "event", Link::Static, &[], 0.3),
    ("context event", "context_event", Link::Static, &[], 0.5),
    ("disabled", "disabled", Link::Static, &[], 0.2),
    ("throttled", "handle", Link::Static, THROTTLED, 0.4),
];

/// The case as this library can run it, if at all.
fn case_for(kind: Kind, case: &'static str, settings: Settings) -> Option<&'static str> {
    match kind {
        Kind::Gptl if case.ends_with("event") || !settings.is_empty() => None,
        // TAU stops counting the calls of a throttled timer.
        Kind::Tau if settings == THROTTLED => Some("uncounted"),
        _ => Some(case),
    }
}

pub fn run(libraries: &[Library]) -> Result<()> {
    let build = |link| {
        libraries
            .iter()
            .map(|library| library.build("probes", link))
            .collect::<Result<Vec<_>>>()
    };
    let (with_archive, with_shared) = (build(Link::Static)?, build(Link::Shared)?);
    table::heading(
        "Nanoseconds for a start/stop pair or an event (and as a multiple of the floor)",
        libraries,
    );

    for (index, &(label, case, link, settings, target)) in ROWS.iter().enumerate() {
        let programs = if link == Link::Static {
            &with_archive
        } else {
            &with_shared
        };
        // The floor takes its turn with the rest, in case the processor's speed drifts.
        // Two threads are timed by the slower one, and so is their floor.
        let floor = if case == "two_threads" {
            "two_floors"
        } else {
            "floor"
        };
        let mut contenders: Vec<Option<(&PathBuf, &str)>> = vec![Some((&with_archive[0], floor))];
        for (library, program) in libraries.iter().zip(programs) {
            contenders.push(case_for(library.kind, case, settings).map(|case| (program, case)));
        }
        let best = best_in_turns(TURNS, &contenders, |&(program, case)| {
            Ok([measure(program, &[case], settings)?.stdout.trim().parse()?])
        })?;
        let [Some([floor]), Some([ours]), ..] = best[..] else {
            unreachable!("both run every case")
        };
        if index == 0 {
            table::row(
                "floor: two clock reads",
                libraries.iter().map(|_| Some(format!("{floor:.1}"))),
                "",
            );
        }
        let cells = best[1..]
            .iter()
            .map(|best| best.map(|[cost]| format!("{cost:.1} ({:.2})", cost / floor)));
        table::row(label, cells, &table::verdict(ours / floor, target, ""));
    }
    Ok(())
}
