//! `tauprof runs`

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::LazyLock;
use std::{env, fs};

use chrono::{DateTime, FixedOffset, SecondsFormat};
use tau_format::runs::{Outcome, layout};
use tz::TimeZone;

use crate::error::{Error, Result};
use crate::history::{self, Entry};
use crate::input::location;
use crate::output;
use crate::records::{self, Format, Records, values};
use crate::terminal::{Column, Row, Screen, Tone, cell, harmless};
use crate::units::{self, Unit, counted};

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof runs                          the runs that this folder keeps, newest first
  tauprof report @2                     the one before the latest; an id or a label does too
  tauprof runs --keep 10                remove all but the latest ten
  tauprof runs --copy @2 --to old/      that run's files under TAU's names, for ParaProf")]
pub struct Args {
    /// [default: $PROFILEDIR, then the current folder]
    folder: Option<PathBuf>,
    /// Remove this run's files; may be given more than once
    #[arg(long, value_name = "RUN", group = "action")]
    remove: Vec<PathBuf>,
    /// Remove all runs but the latest COUNT, and those that may still be running
    #[arg(long, value_name = "COUNT", group = "action")]
    keep: Option<usize>,
    /// Copy this run's files, under TAU's names
    #[arg(long, value_name = "RUN", group = "action", requires = "to")]
    copy: Option<PathBuf>,
    /// The new or empty folder to copy to
    #[arg(long, value_name = "DIR", requires = "copy")]
    to: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let folder = args.folder.unwrap_or_else(history::default_folder);
    fs::read_dir(&folder).map_err(|error| Error::at(&folder, error))?;
    let named = |name: &PathBuf| {
        let found = location::named_run(name, &folder)?.map(Ok);
        found.unwrap_or_else(|| {
            let entry = history::choose(history::of(&folder), &name.to_string_lossy());
            Ok((
                folder.clone(),
                entry.map_err(|cause| Error::at(&folder, cause))?,
            ))
        })
    };
    if let Some((name, to)) = args.copy.as_ref().zip(args.to) {
        copy(&named(name)?.1, &to)?;
    } else if let Some(count) = args.keep {
        keep(&folder, count)?;
    } else if !args.remove.is_empty() {
        // All are found first, since each removal changes the places in the list.
        let mut chosen = args.remove.iter().map(named).collect::<Result<Vec<_>>>()?;
        let mut seen = BTreeSet::new();
        chosen.retain(|(folder, entry)| seen.insert((folder.clone(), entry.run)));
        if let Some((folder, entry)) =
            (chosen.iter()).find(|one| one.1.outcome == Some(Outcome::Running))
        {
            let cause = format!("run {} is still running", entry.name(folder, false));
            return Err(Error::at(folder, cause));
        }
        chosen
            .iter()
            .try_for_each(|(folder, entry)| remove(folder, entry))?;
    } else {
        let entries = history::of(&folder);
        output::to(None, |out| {
            Ok(match args.format {
                Format::Text => write_text(&mut Screen::new(out), &folder, &entries),
                Format::Json => {
                    records::write_json(out, &records_of(&folder, &entries).into_json())
                }
                Format::Csv => records_of(&folder, &entries).write_csv(out),
            }?)
        })?;
    }
    Ok(ExitCode::SUCCESS)
}

fn date_of(entry: &Entry) -> Option<DateTime<FixedOffset>> {
    static ZONE: LazyLock<TimeZone> = LazyLock::new(|| {
        let zone = env::var("TZ")
            .map_or_else(|_| TimeZone::local(), |name| TimeZone::from_posix_tz(&name));
        zone.unwrap_or_else(|_| TimeZone::utc())
    });
    let time = DateTime::from_timestamp_micros(entry.started?.try_into().ok()?)?;
    let offset = ZONE
        .find_local_time_type(time.timestamp())
        .ok()?
        .ut_offset();
    Some(time.with_timezone(&FixedOffset::east_opt(offset)?))
}

fn ending_of(entry: &Entry) -> Option<String> {
    Some(match entry.outcome.as_ref()? {
        Outcome::Running => "running".into(),
        Outcome::Ended(ending) => ending.to_string(),
        Outcome::Unfinished => "did not finish".into(),
        Outcome::Unknown => "running or killed".into(),
        Outcome::OutOfSight => "not measured".into(),
    })
}

fn records_of(folder: &Path, entries: &[Entry]) -> Records {
    let row = |entry: &Entry| {
        values![
            entry.name(folder, true),
            entry.run.map(|run| run.to_string()),
            date_of(entry).map(|date| date.to_rfc3339_opts(SecondsFormat::Micros, false)),
            entry.label.clone(),
            &*entry.command,
            entry.ranks,
            entry.duration,
            entry.bytes(),
            ending_of(entry),
            (!entry.files.is_empty()).then(|| entry.place(folder).display().to_string()),
        ]
    };
    let fields = "run id started label command ranks time bytes ending path";
    Records::new(fields, entries.iter().map(row))
}

fn write_text(screen: &mut Screen, folder: &Path, entries: &[Entry]) -> io::Result<()> {
    const COLUMNS: &[Column] = &[
        Column::text("Run"),
        Column::text("Started").optional(3),
        Column::text("Label").optional(5),
        Column::number("Ranks").optional(2),
        Column::number("Time").optional(4),
        Column::number("Size").optional(1),
        Column::text("Ending"),
        Column::text("Command"),
    ];
    if entries.is_empty() {
        return screen.line(
            Tone::Plain,
            &format!("No run has left files in {}", folder.display()),
        );
    }
    let row = |entry: &Entry| {
        let tone = match &entry.outcome {
            Some(Outcome::Ended(ending)) if ending.is_failure() => Tone::Bad,
            Some(Outcome::Unfinished | Outcome::Unknown | Outcome::OutOfSight) => Tone::Warning,
            _ => Tone::Plain,
        };
        let date = date_of(entry).map(|date| date.format("%Y-%m-%d %H:%M:%S").to_string());
        let time = (entry.duration).map(|micros| Unit::Microseconds.show(micros as f64));
        let cells = [
            cell(harmless(&entry.name(folder, true))),
            cell(date.unwrap_or_default()),
            cell(harmless(entry.label.as_deref().unwrap_or_default())),
            cell(
                entry
                    .ranks
                    .map(|ranks| ranks.to_string())
                    .unwrap_or_default(),
            ),
            cell(time.unwrap_or_default()),
            cell(units::bytes(entry.bytes())),
            (harmless(&ending_of(entry).unwrap_or_default()), tone),
        ];
        Row::new(&entry.command, cells).noted(entry.is_at_top.then_some("under TAU's names"))
    };
    screen.table(COLUMNS, &Vec::from_iter(entries.iter().map(row)))
}

fn copy(entry: &Entry, to: &Path) -> Result<()> {
    if entry.files.is_empty() {
        return Err(Error::new(format_args!(
            "that run has no files: it {}",
            entry.verdict()
        )));
    } else if fs::read_dir(to).is_ok_and(|mut files| files.next().is_some()) {
        return Err(Error::at(to, "the folder is not empty"));
    }
    // Of a file that is there twice, the first is the later one.
    for file in entry.files.iter().rev() {
        let target = to.join(&file.name);
        (fs::create_dir_all(target.parent().unwrap_or(to))
            .and_then(|()| fs::copy(&file.path, &target)))
        .map_err(|error| Error::at(&target, error))?;
    }
    let copied = counted(entry.files.len() as u64, "file");
    output::to(None, |out| {
        Ok(writeln!(out, "Copied {copied} to {}", to.display())?)
    })
}

fn keep(folder: &Path, count: usize) -> Result<()> {
    let mut kept = 0;
    for entry in history::all_of(folder) {
        // A run that has left nothing must not take the place of one that has.
        if kept < count {
            kept += usize::from(!entry.files.is_empty());
        } else if matches!(entry.outcome, Some(Outcome::Running | Outcome::Unknown)) {
            output::warn(&format!(
                "run {} stays: it {}",
                entry.name(folder, false),
                entry.verdict()
            ));
        } else {
            remove(folder, &entry)?;
        }
    }
    Ok(())
}

fn remove(folder: &Path, entry: &Entry) -> Result<()> {
    let check = |path: &Path, result: io::Result<()>| match result {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::at(path, error)),
        _ => Ok(()),
    };
    let bytes = entry.bytes();
    for file in &entry.files {
        check(&file.path, fs::remove_file(&file.path))?;
        _ = (file
            .path
            .ancestors()
            .skip(1)
            .take_while(|&above| above != folder))
        .try_for_each(fs::remove_dir);
    }
    if let Some(run) = entry.run {
        // It stays if the user has put files there. Hidden ones are writes that were cut short.
        let kept = layout::kept(folder, run);
        for file in fs::read_dir(&kept).into_iter().flatten().flatten() {
            if file.file_name().as_encoded_bytes().starts_with(b".tau-") {
                _ = fs::remove_file(file.path());
            }
        }
        _ = fs::remove_dir(kept);
        let book = layout::book(folder, run);
        check(&book, fs::remove_dir_all(&book))?;
    }
    if entry.is_spent() {
        return Ok(());
    }
    let (name, size) = (entry.name(folder, false), units::bytes(bytes));
    let line = harmless(&format!("Removed {name} ({size}): {}", entry.command));
    // The removals go on though nobody reads of them.
    _ = output::to(None, |out| Ok(writeln!(out, "{line}")?));
    Ok(())
}
