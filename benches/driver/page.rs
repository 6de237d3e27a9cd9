//! Writing the page of a large run, and opening it in Chromium.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use crate::large_runs::Shape;
use crate::library::{Library, repository, work_folder};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const RANKS: [i32; 2] = [10_000, 100_000];
/// To a rank's neighbours in a grid.
const STEPS: [i32; 6] = [1, -1, 50, -50, 2_500, -2_500];
const TURNS: usize = 3;

const TARGET_SECONDS: f64 = 3.0;

pub struct Browser {
    node: PathBuf,
    chromium: PathBuf,
    script: PathBuf,
}

impl Browser {
    pub fn find() -> Option<Self> {
        let tool = repository().join("crates/tauprof");
        (tool.join("node_modules/playwright-core").exists()).then_some(Self {
            node: in_path("node")?,
            chromium: in_path("chromium")?,
            script: tool.join("benches/open_page.mjs"),
        })
    }

    /// The seconds until the page is drawn, and those of its slowest action.
    pub fn open(&self, page: &Path) -> Result<[f64; 2]> {
        let args = [text(&self.script)?, text(&self.chromium)?, text(page)?];
        let best = best_in_turns(TURNS, &[Some(args)], |args| {
            let said = measure(&self.node, args, &[("PATH", &env::var("PATH")?)])?.stdout;
            let (opening, action) = said.trim().split_once(' ').ok_or("no figures")?;
            Ok([opening.parse()?, action.parse()?])
        })?;
        Ok(best[0].ok_or("no figures")?)
    }
}

pub fn run(libraries: &[Library]) -> Result<()> {
    let Some(browser) = Browser::find() else {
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
    let mut columns = Vec::new();
    for ranks in RANKS {
        let shape = Shape {
            ranks,
            timers: 200,
            has_distributions: false,
        };
        shape.write_merged_with_traffic(&input, &STEPS)?;
        let args = ["html", text(&input)?, "-o", text(&page)?];
        let written = measure(&libraries[0].program("tauprof"), &args, &[])?;
        let [opening, click] = browser.open(&page)?;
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

pub fn text(path: &Path) -> Result<&str> {
    Ok(path.to_str().ok_or("the path is not UTF-8")?)
}
