//! `tauprof scaling`

mod chart;
mod data;
mod page;
mod words;

use std::io;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::diff::Measure;
use crate::error::{Error, Result};
use crate::input::{Selection, series};
use crate::records::{self, Format};
use crate::scaling::{Law, Run, Study};
use crate::terminal::{Row, Screen, Tone};
use crate::{history, output};

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof scaling n1/ n2/ n4/ n8/              speed-up, efficiency, and what stops scaling
  tauprof scaling                              the same, of all the runs that this folder keeps
  tauprof scaling n*/ --weak                   for a problem that grows with the ranks
  tauprof scaling n*/ --html scaling.html      with charts
  tauprof scaling a/ b/ c/ --sizes 1,2,4       by nodes, GPUs or anything else")]
pub struct Args {
    /// Each is a folder, a folder of such folders, a run from `tauprof runs`, a file or a prefix.
    /// Alone, a folder or a label stands for all its runs. Runs of one size are repeats
    #[arg(value_name = "RUN")]
    paths: Vec<PathBuf>,
    /// The problem grows with the size, so the time should stay the same
    #[arg(long)]
    weak: bool,
    /// The size of each RUN [default: its ranks times its threads]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse_size)]
    sizes: Vec<NonZeroU64>,
    /// Take the latest COUNT runs of each folder or label
    #[arg(long, value_name = "COUNT")]
    runs: Option<NonZeroUsize>,
    #[arg(long, value_enum, default_value_t)]
    by: Measure,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also write a page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

fn parse_size(text: &str) -> std::result::Result<NonZeroU64, &'static str> {
    (text.trim().parse()).map_err(|_| "expected whole numbers above zero, such as 1,2,4")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (paths, sizes) = args.choose()?;
    let read = |path: &PathBuf| Run::read(&Selection::default().open(path)?, args.by);
    let runs = paths.iter().map(read).collect::<Result<_>>()?;
    let law = if args.weak { Law::Weak } else { Law::Strong };
    let study = Study::of(runs, sizes, law)?;
    if let Some(file) = &args.html {
        output::to(Some(file), |out| Ok(page::write(out, &study)?))?;
        if file == Path::new("-") {
            return Ok(ExitCode::SUCCESS);
        }
    }
    output::to(None, |out| {
        Ok(match args.format {
            Format::Text => write_text(&mut Screen::new(out), &study),
            Format::Json => records::write_json(out, &data::json(&study)),
            Format::Csv => {
                (study.warnings().iter()).for_each(|warning| output::warn(warning));
                data::rows(&study).write_csv(out)
            }
        }?)
    })?;
    if let (Some(file), Format::Text) = (&args.html, args.format) {
        output::tell_of(file)?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// The runs, and the size of each if those are given.
    fn choose(&self) -> Result<(Vec<PathBuf>, Option<Vec<u64>>)> {
        let given = match &self.paths[..] {
            [] => &[history::default_folder()],
            paths => paths,
        };
        if !self.sizes.is_empty() && self.sizes.len() != given.len() {
            let (sizes, runs) = (self.sizes.len(), self.paths.len());
            return Err(Error::new(format!(
                "--sizes needs one number for each RUN, and has {sizes} for {runs}"
            )));
        }
        let (mut paths, mut sizes) = (Vec::new(), Vec::new());
        for (place, argument) in given.iter().enumerate() {
            for path in series::folders_of_runs(argument) {
                if let Some(failure) = series::unseen_failure(&path) {
                    return Err(Error::new(failure));
                }
                let all = series::of(&path)?;
                match self.runs.map(usize::from) {
                    None if given == [path.clone()] && !all.is_empty() => paths.extend(all),
                    None | Some(1) => paths.push(path),
                    Some(count) => paths.extend_from_slice(series::latest(&all, count, &path)?),
                }
            }
            if let Some(size) = self.sizes.get(place) {
                sizes.resize(paths.len(), size.get());
            }
        }
        series::refuse_repeats(&paths)?;
        Ok((paths, (!sizes.is_empty()).then_some(sizes)))
    }
}

fn write_text(screen: &mut Screen, study: &Study) -> io::Result<()> {
    screen.line(Tone::Strong, &words::title(study))?;
    (words::verdict(study).iter()).try_for_each(|line| screen.line(Tone::Plain, line))?;
    (study.warnings().iter()).try_for_each(|warning| screen.line(Tone::Warning, warning))?;
    for table in words::tables(study) {
        screen.heading(&table.heading)?;
        let rows = (table.rows.into_iter()).map(|(cells, name)| Row::new(&name, cells));
        screen.table(&table.columns, &Vec::from_iter(rows))?;
        (table.notes.iter()).try_for_each(|note| screen.line(Tone::Faint, note))?;
    }
    Ok(())
}
