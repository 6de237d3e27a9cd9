//! Writing the page of a large run, and opening it in Chromium.

use std::env;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use tau_format::names::{ROOT, mpi::SENT_TO};

use crate::library::{Library, repository, work_folder};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const RANKS: [u64; 2] = [10_000, 100_000];
const TIMERS: u64 = 200;
/// How far away each rank's neighbours in a grid are, in both directions.
const STRIDES: [u64; 3] = [1, 50, 2_500];
const DIFFERENT_TABLES: u64 = 997;
const TURNS: usize = 3;

const TARGET_SECONDS: f64 = 3.0;

pub fn run(libraries: &[Library]) -> Result<()> {
    let tool = repository().join("crates/tauprof");
    let has_driver = tool.join("node_modules/playwright-core").exists();
    let (Some(node), Some(chromium), true) = (in_path("node"), in_path("chromium"), has_driver)
    else {
        println!("\nThe page is skipped: it needs node, chromium, and what `make lint` installs.");
        return Ok(());
    };
    table::heading_of(
        "The page of a merged profile, with 200 timers and six neighbours a rank",
        &["10,000 ranks", "100,000 ranks"],
    );
    let folder = tempfile::tempdir_in(work_folder()?)?;
    let (input, page) = (
        folder.path().join("run.xml"),
        folder.path().join("run.html"),
    );
    let script = tool.join("benches/open_page.mjs");
    let mut columns = Vec::new();
    for ranks in RANKS {
        write_run(&input, ranks)?;
        let args = ["html", text(&input)?, "-o", text(&page)?];
        let written = measure(&libraries[0].program("tauprof"), &args, &[])?;
        let args = [text(&script)?, text(&chromium)?, text(&page)?];
        let best = best_in_turns(TURNS, &[Some(args)], |args| {
            let said = measure(&node, args, &[("PATH", &env::var("PATH")?)])?.stdout;
            let (opening, click) = said.trim().split_once(' ').ok_or("no figures")?;
            Ok([opening.parse()?, click.parse()?])
        })?;
        let [opening, click] = best[0].ok_or("no figures")?;
        let size = fs::metadata(&page)?.len() as f64 / 1e6;
        columns.push([
            opening,
            click,
            size,
            written.seconds,
            written.peak_megabytes,
        ]);
    }
    let cases = [
        (
            "opening, s",
            table::verdict(columns[1][0], TARGET_SECONDS, ""),
        ),
        ("the slowest click, s", String::new()),
        ("the page, MB", String::new()),
        ("tauprof html, s", String::new()),
        ("tauprof html, peak MB", String::new()),
    ];
    for (place, (case, target)) in cases.iter().enumerate() {
        let cells = columns.iter().map(|it| Some(format!("{:.2}", it[place])));
        table::row(case, cells, target);
    }
    Ok(())
}

fn in_path(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    (env::split_paths(&path).map(|folder| folder.join(program))).find(|file| file.is_file())
}

fn text(path: &Path) -> Result<&str> {
    Ok(path.to_str().ok_or("the path is not UTF-8")?)
}

fn scattered(number: u64) -> u64 {
    number.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40
}

/// The ranks take a few tables in turn, or writing the file would take minutes.
fn write_run(path: &Path, ranks: u64) -> Result<()> {
    let mut tables = vec![String::new(); DIFFERENT_TABLES as usize];
    for (first, table) in (0..).step_by(TIMERS as usize).zip(&mut tables) {
        let mut total = 0.0;
        for timer in 1..TIMERS {
            let value = scattered(first + timer);
            let (calls, time) = (1 + value % 500, value as f64 / 8.0);
            writeln!(table, "{timer} {calls} 0 {time} {time}")?;
            total += time;
        }
        writeln!(table, "0 1 {} 0 {total}", TIMERS - 1)?;
    }

    let mut out = BufWriter::new(File::create(path)?);
    writeln!(out, "<profile_xml><definitions thread=\"*\">")?;
    writeln!(out, "<metric id=\"0\"><name>TIME</name></metric>")?;
    for timer in 0..TIMERS {
        let name = match timer {
            0 => ROOT.into(),
            _ => format!("void solver::step_{timer}(int)"),
        };
        let group = "<group>TAU_USER</group>";
        writeln!(
            out,
            "<event id=\"{timer}\"><name>{name}</name>{group}</event>"
        )?;
    }
    for rank in 0..ranks {
        let name = format!("<name>{SENT_TO}{rank}</name>");
        writeln!(out, "<userevent id=\"{rank}\">{name}</userevent>")?;
    }
    writeln!(out, "</definitions></profile_xml>")?;
    for (rank, table) in (0..ranks).zip(tables.iter().cycle()) {
        write!(
            out,
            "<profile_xml><thread id=\"{rank}\" node=\"{rank}\" context=\"0\" thread=\"0\"><metadata>\
             <attribute><name>Hostname</name><value>node{}</value></attribute>\
             <attribute><name>pid</name><value>{}</value></attribute></metadata></thread>\
             <profile thread=\"{rank}\"><interval_data metrics=\"0\">\n{table}</interval_data>\
             <atomic_data>\n",
            rank / 64,
            1000 + rank
        )?;
        for step in STRIDES.into_iter().flat_map(|it| [it, ranks - it]) {
            let (peer, size) = ((rank + step) % ranks, 1 + scattered(rank + step) % 100_000);
            writeln!(out, "{peer} 100 {size} {size} {size} {}", 100 * size * size)?;
        }
        writeln!(out, "</atomic_data></profile></profile_xml>")?;
    }
    Ok(out.flush()?)
}
