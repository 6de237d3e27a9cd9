//! Reading the profiles of large runs: beside `cat` and TAU's `pprof -s`, and at ten times the size.

use std::path::Path;

use crate::large_runs::Shape;
use crate::library::{Kind, Library, work_folder};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 3;
/// Linear would be 10.
const TARGET_GROWTH: f64 = 12.0;

const fn shape(ranks: i32, timers: u64, has_distributions: bool) -> Shape {
    Shape {
        ranks,
        timers,
        has_distributions,
    }
}

type Writer = fn(Shape, &Path) -> Result<()>;

/// Seconds and peak megabytes of each script, in which `$0` is the input.
fn best_of<const N: usize>(scripts: [Option<(String, &Path)>; N]) -> Result<Vec<Option<[f64; 2]>>> {
    best_in_turns(TURNS, &scripts, |(script, input)| {
        let input = input.to_str().ok_or("the path is not UTF-8")?;
        let script = format!("{script} >/dev/null");
        let finished = measure("/bin/sh".as_ref(), &["-c", &script, input], &[])?;
        Ok([finished.seconds, finished.peak_megabytes])
    })
}

fn cell(figures: Option<[f64; 2]>) -> Option<String> {
    figures.map(|[seconds, megabytes]| format!("{seconds:.2} s, {megabytes:.0} MB"))
}

fn script(library: &Library, program: &str, arguments: &str) -> String {
    format!("'{}' {arguments}", library.program(program).display())
}

pub fn beside_cat(libraries: &[Library]) -> Result<()> {
    let columns = ["report", "cat | cat", "pprof -s", "TAU's pprof -s"];
    table::heading_of("Reading ranks x timers; + is with distributions", &columns);
    let tau = libraries.iter().find(|library| library.kind == Kind::Tau);
    for (case, shape, is_merged) in [
        ("folder, 10,000 x 200", shape(10_000, 200, false), false),
        ("folder, 10,000 x 20 +", shape(10_000, 20, true), false),
        ("merged, 100,000 x 200", shape(100_000, 200, false), true),
        ("merged, 100,000 x 20", shape(100_000, 20, false), true),
        ("merged, 100,000 x 20 +", shape(100_000, 20, true), true),
    ] {
        let folder = tempfile::tempdir_in(work_folder()?)?;
        let input = &*folder.path().join("run");
        let (write, files, target): (Writer, _, _) = match is_merged {
            true => (Shape::write_merged, "\"$0\"", 2.0),
            false => (Shape::write_folder, "\"$0\"/*", 1.0),
        };
        write(shape, input)?;
        let pprof = |library: &Library, program, command| {
            let arguments = format!("{command} -s -f \"$0\"/profile");
            (!is_merged).then(|| (script(library, program, &arguments), input))
        };
        let best = best_of([
            Some((script(&libraries[0], "tauprof", "report \"$0\""), input)),
            Some((format!("cat {files} | cat"), input)),
            pprof(&libraries[0], "tauprof", "pprof"),
            tau.and_then(|tau| pprof(tau, "pprof", "")),
        ])?;
        let ratio = (best[0].zip(best[1])).map(|(report, cat)| report[0] / cat[0]);
        let verdict = ratio.map(|it| format!("{it:.2}: {}", table::verdict(it, target, "x cat")));
        table::row(
            case,
            best.into_iter().map(cell),
            &verdict.unwrap_or_default(),
        );
    }
    Ok(())
}

pub fn growth(libraries: &[Library]) -> Result<()> {
    table::heading_of("Reading ten times as much", &["usual", "ten times"]);
    let (report, pack) = ("report \"$0\"", "pack \"$0\" -o \"$0\".ppk");
    let more_ranks = |ranks| [ranks, 10 * ranks].map(|ranks| shape(ranks, 20, false));
    let more_timers = [20_000, 200_000].map(|timers| shape(1, timers, false));
    let cases: [(_, _, Writer, &[_]); 3] = [
        (
            "2,000 files",
            more_ranks(2000),
            Shape::write_folder,
            &[report, "pprof -f \"$0\"/profile"],
        ),
        (
            "5,000 ranks",
            more_ranks(5000),
            Shape::write_merged,
            &[report, pack, "report \"$0\".ppk"],
        ),
        (
            "20,000 timers",
            more_timers,
            Shape::write_folder,
            &[report, "html \"$0\" -o page"],
        ),
    ];
    for (case, shapes, write, commands) in cases {
        let folder = tempfile::tempdir_in(work_folder()?)?;
        let inputs = ["usual", "large"].map(|name| folder.path().join(name));
        (shapes.into_iter().zip(&inputs)).try_for_each(|(shape, input)| write(shape, input))?;
        for command in commands {
            let script = script(&libraries[0], "tauprof", command);
            let best = best_of(
                inputs
                    .each_ref()
                    .map(|input| Some((script.clone(), &**input))),
            )?;
            let growth = (best[0].zip(best[1]))
                .map(|(usual, large)| (large[0] / usual[0]).max(large[1] / usual[1]));
            let verdict =
                growth.map(|it| format!("{it:.1}: {}", table::verdict(it, TARGET_GROWTH, "x")));
            let name = command.split(' ').next().unwrap_or_default();
            let packed = if command.ends_with(".ppk") {
                " .ppk"
            } else {
                ""
            };
            let case = format!("{case}, {name}{packed}");
            table::row(
                &case,
                best.into_iter().map(cell),
                &verdict.unwrap_or_default(),
            );
        }
    }
    Ok(())
}
