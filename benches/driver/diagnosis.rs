//! The default report of a sampled MPI job, in which one rank is slow.

use std::fs;

use tau_format::names::mpi::{self, Frame, SiteEvent};
use tau_format::names::{self, PATH_SEPARATOR};
use tau_format::{EventRow, Profile, TimerRow, Values, text};

use crate::library::{Library, work_folder};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const RANKS: i32 = 1000;
const SLOW_RANK: i32 = 617;
const SITES: u32 = 50;
const SIZES: u32 = 4;
const STACKS: u32 = 200;
const FRAMES: u32 = 6;
const TARGET_SECONDS: f64 = 1.0;

fn row(name: String, groups: &str, calls: u64, exclusive: f64) -> TimerRow {
    let inclusive = exclusive;
    TimerRow {
        name: name.into(),
        groups: groups.into(),
        calls,
        values: [Values {
            exclusive,
            inclusive,
        }]
        .into(),
        ..TimerRow::default()
    }
}

fn profile(work: f64, in_mpi: f64) -> Profile {
    let mut all = Profile {
        metrics: vec!["TIME".into()],
        timers: vec![
            row(names::ROOT.into(), "TAU_DEFAULT", 1, work),
            row(
                "MPI_Allreduce()".into(),
                "MPI",
                1000 * u64::from(SITES),
                in_mpi,
            ),
        ],
        ..Profile::default()
    };
    all.timers[0].values[0].inclusive += in_mpi;
    for line in 1..=SITES {
        let (function, file, time) = ("exchange", "/src/halo.c", in_mpi / f64::from(SITES));
        let site = mpi::site(
            "MPI_Allreduce()",
            &Frame {
                function,
                file,
                line,
            }
            .spelt(),
        );
        all.events.extend((0..SIZES).map(|size| EventRow {
            name: SiteEvent::Time(Some(8 << size)).name(&site),
            count: 1000 / u64::from(SIZES),
            min: 2.0,
            mean: time / 1000.0,
            max: time / 100.0,
            ..EventRow::default()
        }));
        all.timers.push(row(site, "TAU_CALLSITE|MPI", 1000, time));
    }
    for stack in 0..STACKS {
        let frame = |depth: u32| {
            let (kind, branch) = (
                ["UNWIND", "SAMPLE"][usize::from(depth == FRAMES)],
                stack >> (FRAMES - depth),
            );
            format!(
                "[{kind}] level{depth}_{} [{{/src/solver.c}} {{{}}}]",
                branch / 4,
                1 + branch
            )
        };
        let start = [names::ROOT.into(), format!("[CONTEXT] {}", names::ROOT)];
        let name =
            Vec::from_iter(start.into_iter().chain((1..=FRAMES).map(frame))).join(PATH_SEPARATOR);
        let time = work / f64::from(STACKS);
        all.timers.push(row(
            name,
            "TAU_SAMPLE|TAU_CALLPATH",
            (time / 1e4) as u64,
            time,
        ));
    }
    all
}

pub fn run(libraries: &[Library]) -> Result<()> {
    table::heading_of("The diagnosis", &["report"]);
    let folder = tempfile::tempdir_in(work_folder()?)?;
    let (mut usual, mut slow) = (Vec::new(), Vec::new());
    text::write(&mut usual, &profile(60e6, 40e6), 0)?;
    text::write(&mut slow, &profile(98e6, 2e6), 0)?;
    for rank in 0..RANKS {
        let file = folder.path().join(format!("profile.{rank}.0.0"));
        fs::write(file, if rank == SLOW_RANK { &slow } else { &usual })?;
    }
    let (tool, input) = (libraries[0].program("tauprof"), folder.path());
    let script = format!(
        "'{}' report '{}' | grep 'for rank {SLOW_RANK}' >/dev/null",
        tool.display(),
        input.display()
    );
    let best = best_in_turns(3, &[Some(script)], |script| {
        Ok([measure("/bin/sh".as_ref(), &["-c", script], &[])?.seconds])
    })?;
    let [seconds] = best[0].ok_or("the report has not run")?;
    let case = format!(
        "1,000 ranks, {} MB",
        usual.len() * RANKS as usize / 1_000_000
    );
    table::row(
        &case,
        [Some(format!("{seconds:.2} s"))],
        &table::verdict(seconds, TARGET_SECONDS, "s"),
    );
    Ok(())
}
