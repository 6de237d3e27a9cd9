//! How a process's time and memory grow with its timers, threads, steps and distinct stacks.

use crate::library::{Kind, Library, Link};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 5;

/// The most that a figure may be: in its own unit at N, and as a multiple of that at ten times N.
/// The multiples leave a fifth for noise.
struct Limits {
    at_n: Option<f64>,
    growth: f64,
}

const fn linear(at_n: Option<f64>) -> Limits {
    Limits { at_n, growth: 12.0 }
}

const FLAT: Limits = Limits {
    at_n: None,
    growth: 1.2,
};

/// The case of `growth.c`, N, `TAU_CALLPATH`, and the limits on seconds and on megabytes.
const CASES: &[(&str, u64, &str, [Limits; 2])] = &[
    (
        "timers",
        100_000,
        "0",
        [linear(Some(0.15)), linear(Some(30.0))],
    ),
    ("threads", 2_000, "0", [linear(None), linear(Some(25.0))]),
    ("queries", 10_000, "0", [linear(None), linear(None)]),
    ("snapshots", 1_000, "0", [linear(None), linear(None)]),
    ("purges", 10_000, "0", [linear(None), linear(None)]),
    ("paths", 1_000_000, "1", [linear(None), FLAT]),
];

pub fn run(libraries: &[Library]) -> Result<()> {
    // GPTL's limits on threads and depth are set in advance, and it writes nothing unless asked.
    let build = |library: &Library| {
        (library.kind != Kind::Gptl)
            .then(|| library.build("growth", Link::Static))
            .transpose()
    };
    let programs = libraries.iter().map(build).collect::<Result<Vec<_>>>()?;
    table::heading(
        "Time and peak memory of the whole process, writing its profiles included",
        libraries,
    );

    for (case, n, call_paths, limits) in CASES {
        let best_at = |count: u64, programs| {
            best_in_turns(TURNS, programs, |program: &std::path::PathBuf| {
                let run = measure(
                    program,
                    &[case, &count.to_string()],
                    &[("TAU_CALLPATH", call_paths)],
                )?;
                Ok([run.seconds, run.peak_megabytes])
            })
        };
        // Only ours runs the larger size, which would take a peer minutes and gigabytes.
        let (small, mut large) = (
            best_at(*n, &programs[..])?,
            best_at(n * 10, &programs[..1])?,
        );
        large.resize(small.len(), None);
        let (Some(ours), Some(ours_large)) = (small[0], large[0]) else {
            unreachable!("ours runs every case")
        };

        for (index, (unit, decimals)) in [(" s", 3), (" MB", 1)].into_iter().enumerate() {
            let cell = |best: &Option<[f64; 2]>| {
                best.map(|best| format!("{:.decimals$}{unit}", best[index]))
            };
            let target = limits[index]
                .at_n
                .map(|limit| table::verdict(ours[index], limit, unit));
            table::row(
                &format!("{n} {case}"),
                small.iter().map(cell),
                &target.unwrap_or_default(),
            );
            let growth = table::verdict(
                ours_large[index] / ours[index],
                limits[index].growth,
                " times",
            );
            table::row(
                &format!("{} {case}", n * 10),
                large.iter().map(cell),
                &growth,
            );
        }
    }
    Ok(())
}
