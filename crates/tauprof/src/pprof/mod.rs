//! The output of TAU's pprof, byte for byte: users' scripts parse it.

mod events;
mod names;
mod printf;
mod tally;
mod timers;

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tau_format::read::{self, Kind, Options, Run, Visit};
use tau_format::{Profile, ThreadId};

use crate::error::{Error, Result};
use crate::input::location::Location;
use crate::{history, input, output};
use tally::{Column, Tally};
pub use timers::{Order, Style};
use timers::{Sums, Tables};

const OPTIONS: Options = Options {
    skip_distributions: true,
    verbatim_groups: true,
};

pub struct Request {
    pub prefix: Option<PathBuf>,
    pub nodes: Vec<i32>,
    pub locations: bool,
    pub list: bool,
    pub summary_only: bool,
    pub extremes: bool,
    pub style: Style,
}

/// Over all threads.
struct Totals {
    threads: usize,
    /// Whether the files have nothing but these totals.
    is_summary: bool,
    metric: String,
    sum: Column,
    extremes: Option<(Column, Column)>,
}

pub fn write(out: &mut (dyn Write + Send), request: &Request) -> Result<()> {
    let folder = history::profile_folder();
    let prefix = (request.prefix.clone()).unwrap_or_else(|| match &folder {
        // Joined as pprof does it, even after a slash, since it is printed.
        Some(folder) => [folder.as_os_str(), "/profile".as_ref()]
            .join(OsStr::new(""))
            .into(),
        None => "profile".into(),
    });
    let run = match Run::with_prefix(&prefix) {
        Some(run) => run,
        None => {
            let folder = history::default_folder();
            Location::find(request.prefix.as_ref().unwrap_or(&folder), &folder)?.profiles()?
        }
    };

    // Every table lists every name of the run, so all files are read before the first.
    let mut tally = Tally::new(request.locations);
    let totals = add_up(&run, request, &mut tally)?;
    if !request.style.dump {
        writeln!(out, "Reading Profile files in {}.*", prefix.display())?;
    }
    let names = || (tally.timer_names.sorted().iter()).map(|&number| tally.timer_names.get(number));
    if request.list {
        return Ok(names().try_for_each(|(name, _)| writeln!(out, "{name}"))?);
    }
    let is_text = matches!(run.kind(), Kind::Profiles | Kind::Dumps);
    let format = match is_text {
        true => (read::first_line(&run.first_file())?
            .split_whitespace()
            .nth(1))
        .unwrap_or_default()
        .into(),
        false => format!("templated_functions_MULTI_{}", totals.metric),
    };
    let tables = Tables {
        style: request.style,
        is_time: format == "templated_functions" || format.to_uppercase().contains("TIME"),
        has_groups: names().any(|(_, groups)| !groups.is_empty()),
    };
    if request.style.dump {
        let columns = match tables.is_time {
            true => "%time         msec   total msec       #call      #subrs  usec/call name",
            false => "%time       counts total counts       #call      #subrs count/call name",
        };
        writeln!(
            out,
            "default.dep\n{} {format}\n{columns}",
            tally.timer_names.sorted().len()
        )?;
    }
    if !request.summary_only && !totals.is_summary {
        let file = (is_text && run.first_file() == prefix).then_some(&*prefix);
        for is_wanted in selections(request) {
            run.read::<Error>(OPTIONS, &is_wanted, &mut |visit| match visit.is_last {
                true => Ok(write_thread(out, &tables, &mut tally, visit.profile, file)?),
                false => Ok(()),
            })?;
        }
    }
    if totals.threads > 1 || totals.is_summary || request.style.dump || request.summary_only {
        write_summaries(out, &tables, &tally, &totals)?;
    }
    Ok(())
}

/// One for each node asked for, in the order given; or one for all.
fn selections(request: &Request) -> impl Iterator<Item = impl Fn(ThreadId) -> bool> {
    let all = request.nodes.is_empty().then_some(None);
    (request.nodes.iter().copied().map(Some).chain(all))
        .map(|node| move |id: ThreadId| node.is_none_or(|node| node == id.node))
}

fn add_up(run: &Run, request: &Request, tally: &mut Tally) -> Result<Totals> {
    let mut totals = Totals {
        threads: 0,
        is_summary: false,
        metric: String::new(),
        sum: Column::new(|a, b| a + b),
        extremes: (request.extremes).then(|| (Column::new(f64::min), Column::new(f64::max))),
    };
    let mut add = |visit: Visit| {
        if visit.is_last {
            tally.load_timers(visit.profile);
            if !request.summary_only {
                tally.load_events(visit.profile);
            }
            if visit.statistics.is_some() && request.extremes {
                return Err(Error::at(
                    run.path(),
                    "-x needs each thread's profile, and this is a summary",
                ));
            }
            totals.threads += (visit.statistics).map_or(1, |it| it.threads.unwrap_or(0) as usize);
            totals.is_summary = visit.statistics.is_some();
            totals.metric.clone_from(&visit.profile.metrics[0]);
            totals.sum.add(tally);
            if let Some((min, max)) = &mut totals.extremes {
                min.add(tally);
                max.add(tally);
            }
        }
        Ok(())
    };
    for (index, is_wanted) in selections(request).enumerate() {
        // As in pprof, only the first node named must be there.
        let outcome = match index {
            0 => input::read_with_progress(run, OPTIONS, &is_wanted, &mut add),
            _ => run.read(OPTIONS, &is_wanted, &mut add),
        }?;
        let mixture = outcome.mixture.map(|mixture| mixture.to_string());
        (mixture.iter().chain(&outcome.notices)).for_each(|notice| output::warn(notice));
    }
    Ok(totals)
}

/// `file` is given when the user named that one file.
fn write_thread(
    out: &mut dyn Write,
    tables: &Tables,
    tally: &mut Tally,
    profile: &Profile,
    file: Option<&Path>,
) -> io::Result<()> {
    let ThreadId {
        node,
        context,
        thread,
    } = if file.is_some() {
        ThreadId::default()
    } else {
        profile.id
    };
    let tag = format!("{node},{context},{thread}");
    let (title, events_title) = match file.map(Path::display) {
        Some(file) => (file.to_string(), format!("USER EVENTS: {file}")),
        None => (
            format!("NODE {node};CONTEXT {context};THREAD {thread}:"),
            format!("USER EVENTS Profile :NODE {node}, CONTEXT {context}, THREAD {thread}"),
        ),
    };
    tally.load_timers(profile);
    tally.load_events(profile);
    tables.write(
        out,
        &title,
        &tag,
        &mut tally.timer_rows(tables.style.limit),
        tally.total(),
    )?;
    match (profile.events.is_empty(), tables.style.dump) {
        (true, _) => Ok(()),
        (false, true) => events::dump(
            out,
            &tag,
            tally.event_names.sorted().len(),
            &tally.event_rows(),
        ),
        (false, false) => events::write(out, &events_title, &tally.event_rows()),
    }
}

fn write_summaries(
    out: &mut dyn Write,
    tables: &Tables,
    tally: &Tally,
    totals: &Totals,
) -> io::Result<()> {
    let title = |what: &str| format!("FUNCTION SUMMARY ({what}):");
    let mut rows = totals.sum.rows(tally);
    tables.write(out, &title("total"), "t", &mut rows, totals.sum.total)?;
    if let Some((min, max)) = &totals.extremes {
        tables.write(out, &title("min"), "<", &mut min.rows(tally), min.total)?;
        tables.write(out, &title("max"), ">", &mut max.rows(tally), max.total)?;
    }
    if totals.threads == 0 {
        return Ok(());
    }
    let threads = totals.threads as f64;
    for row in &mut rows {
        row.sums = row.sums.combine(Sums::default(), |sum, _| sum / threads);
    }
    tables.write(
        out,
        &title("mean"),
        "m",
        &mut rows,
        totals.sum.total / threads,
    )
}
