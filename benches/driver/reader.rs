//! Summarising the profiles of a large run, beside TAU's `pprof -s`.

use std::fs;
use std::path::Path;

use tau_format::{Attribute, Distribution, Profile, TimerRow, Values, names, text};

use crate::library::{Kind, Library, work_folder};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const RANKS: i32 = 10_000;
const TIMERS: u64 = 200;
/// With these, a file has the 6 kB of metadata that TAU writes.
const METADATA_PAIRS: usize = 85;
/// The ranks take these in turn, or writing the files would take minutes.
const DIFFERENT_FILES: usize = 37;
const TURNS: usize = 3;

const TARGET_SHARE_OF_PPROF: f64 = 0.25;
const TARGET_MEGABYTES: f64 = 100.0;
/// Linear would be 4.
const TARGET_GROWTH: f64 = 4.5;

pub fn run(libraries: &[Library]) -> Result<()> {
    table::heading(
        "Reading 10,000 ranks of 200 timers (200 MB); TAU's figures are of pprof -s",
        libraries,
    );
    let folder = tempfile::tempdir_in(work_folder()?)?;
    let quarter = write_run(&folder.path().join("quarter"), RANKS / 4, false)?;
    let whole = write_run(&folder.path().join("whole"), RANKS, false)?;
    let detailed = write_run(&folder.path().join("detailed"), RANKS / 4, true)?;

    let ours = libraries[0].program("tauprof");
    let theirs = libraries
        .iter()
        .find(|library| library.kind == Kind::Tau)
        .map(|tau| tau.program("pprof"));
    let contenders = [
        Some((&ours, &["report"][..], &whole)),
        Some((&ours, &["pprof", "-s"], &whole)),
        Some((&ours, &["report"], &quarter)),
        Some((&ours, &["report"], &detailed)),
        theirs.as_ref().map(|pprof| (pprof, &["-s"][..], &whole)),
    ];
    let best = best_in_turns(TURNS, &contenders, |(program, args, folder)| {
        let finished = measure(program, args, &[("PROFILEDIR", folder)])?;
        Ok([finished.seconds, finished.peak_megabytes])
    })?;
    let [
        Some(report),
        Some(pprof),
        Some(small),
        Some(detailed),
        theirs,
    ] = best[..]
    else {
        unreachable!("ours always runs")
    };

    let row = |case: &str, ours: f64, theirs: Option<f64>, target: String| {
        let cells = libraries.iter().map(|library| match library.kind {
            Kind::Ours => Some(ours),
            Kind::Tau => theirs,
            Kind::Base | Kind::Gptl => None,
        });
        table::row(
            case,
            cells.map(|cell| cell.map(|figure| format!("{figure:.2}"))),
            &target,
        );
    };
    let [their_seconds, their_megabytes] = [0, 1].map(|figure| theirs.map(|best| best[figure]));
    for (case, [seconds, _]) in [("report, s", report), ("pprof -s, s", pprof)] {
        let target = their_seconds
            .map(|theirs| table::verdict(seconds / theirs, TARGET_SHARE_OF_PPROF, "x TAU"));
        row(case, seconds, their_seconds, target.unwrap_or_default());
    }
    row(
        "report, peak MB",
        report[1],
        their_megabytes,
        table::verdict(report[1], TARGET_MEGABYTES, ""),
    );
    let growth = report[0] / small[0];
    row(
        "time over that of 2,500 ranks",
        growth,
        None,
        table::verdict(growth, TARGET_GROWTH, ""),
    );
    row(
        "2,500 with distributions, s",
        detailed[0],
        None,
        String::new(),
    );
    Ok(())
}

/// Returns the folder's path.
fn write_run(folder: &Path, ranks: i32, has_distributions: bool) -> Result<String> {
    fs::create_dir(folder)?;
    let mut files = vec![Vec::new(); DIFFERENT_FILES];
    for (rank, file) in (0..).zip(&mut files) {
        text::write(file, &profile(rank, has_distributions), 0)?;
    }
    for (rank, file) in (0..ranks).zip(files.iter().cycle()) {
        fs::write(folder.join(format!("profile.{rank}.0.0")), file)?;
    }
    Ok(folder.to_str().ok_or("the path is not UTF-8")?.into())
}

fn profile(rank: i32, has_distributions: bool) -> Profile {
    let timer = |number: u64| {
        let scattered = (rank as u64 * TIMERS + number).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        let (calls, exclusive) = (20 * (1 + scattered % 500), scattered as f64 / 8.0);
        let bin = |step: u8| {
            (
                exclusive / calls as f64 * (0.81 + f64::from(step) / 50.0),
                calls / 20,
            )
        };
        let durations =
            has_distributions.then(|| Distribution::new(bin(0).0, bin(19).0, (0..20).map(bin)));
        TimerRow {
            name: format!("void solver::step_{number}(int)").into(),
            groups: "TAU_USER".into(),
            calls,
            child_calls: 0,
            values: [Values {
                exclusive,
                inclusive: exclusive,
            }]
            .into(),
            durations: durations.flatten().map(Box::new),
        }
    };
    let mut profile = Profile {
        metrics: vec!["TIME".into()],
        metadata: (0..METADATA_PAIRS)
            .map(|pair| Attribute::new(format!("TAU_SETTING_{pair}"), "off"))
            .collect(),
        timers: (0..TIMERS).map(timer).collect(),
        ..Profile::default()
    };
    profile.id.node = rank;
    profile.metadata.extend([
        Attribute::new("Hostname", format!("node{}", rank)),
        Attribute::new("Starting Timestamp", 1_000_000 + rank),
        Attribute::new("pid", 1000 + rank),
    ]);
    let total = profile
        .timers
        .iter()
        .map(|row| row.values[0].exclusive)
        .sum();
    let root = &mut profile.timers[0];
    (root.name, root.calls, root.durations) = (names::ROOT.into(), 1, None);
    root.values[0].inclusive = total;
    profile
}
