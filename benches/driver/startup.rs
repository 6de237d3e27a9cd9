//! What starting, and writing one small profile, add to a program that does nothing.

use crate::library::{Library, Link, work_folder};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 60;
const TARGET_MILLISECONDS: f64 = 2.0;
/// For the part that a run which writes no files is spared.
const FILES_TARGET_MILLISECONDS: f64 = 1.0;

pub fn run(libraries: &[Library]) -> Result<()> {
    table::heading(
        "Milliseconds added to the start and exit of an idle program",
        libraries,
    );
    for (label, link, earlier_runs) in [
        ("static library, new folder", Link::Static, 0),
        ("shared library, new folder", Link::Shared, 0),
        ("static, after one run", Link::Static, 1),
        ("static, after 1,000 runs", Link::Static, 1000),
    ] {
        let mut programs = vec![libraries[0].build_uninstrumented("idle")?];
        for library in libraries {
            programs.push(library.build("idle", link)?);
        }
        let contenders = Vec::from_iter(programs.into_iter().map(Some));
        let kept = tempfile::tempdir_in(work_folder()?)?;
        let best = best_in_turns(TURNS, &contenders, |program| {
            // The many runs are made once, and each turn adds one.
            let fresh = tempfile::tempdir_in(work_folder()?)?;
            let above = if earlier_runs > 1 { &kept } else { &fresh };
            let place = contenders
                .iter()
                .position(|one| one.as_ref() == Some(program));
            let folder = above.path().join(format!("{place:?}"));
            let settings = [(
                "PROFILEDIR",
                folder.to_str().ok_or("the path is not UTF-8")?,
            )];
            if std::fs::create_dir(&folder).is_ok() {
                (0..earlier_runs).try_for_each(|_| measure(program, &[], &settings).map(drop))?;
            }
            let milliseconds =
                |settings| measure(program, &[], settings).map(|run| run.seconds * 1e3);
            Ok([
                milliseconds(&settings)?,
                milliseconds(&[("TAU_PROFILE", "0")])?,
            ])
        })?;
        let [Some([bare, _]), Some([ours, without_files]), ..] = best[..] else {
            unreachable!("every program runs")
        };
        let cells = best[1..]
            .iter()
            .map(|best| best.map(|[time, _]| format!("{:.2}", time - bare)));
        table::row(
            label,
            cells,
            &table::verdict(ours - bare, TARGET_MILLISECONDS, ""),
        );
        let cells = (best[1..].iter())
            .map(|best| best.map(|[with, without]| format!("{:.2}", with - without)));
        let verdict = table::verdict(ours - without_files, FILES_TARGET_MILLISECONDS, "");
        table::row("  of that, the run and its profile", cells, &verdict);
    }
    Ok(())
}
