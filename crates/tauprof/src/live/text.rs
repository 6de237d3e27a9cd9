//! One screen about a job.

use std::io;
use std::time::Duration;

use console::{Alignment, measure_text_width, pad_str};
use rustc_hash::FxHashMap;
use tau_format::runs::{Ending, Outcome};
use tau_format::status::Status;

use super::groups::{self, Group, Namer, Survey};
use super::stand::Stand;
use super::{Job, span, verdict};
use crate::history;
use crate::terminal::{Column, Row, Screen, Tone, bar, cell};
use crate::units::{bytes, counted, percent};

const MOST_HOT: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Choice {
    /// Of the first process in each group.
    pub has_stacks: bool,
    /// The one whose threads are shown.
    pub rank: Option<u32>,
}

pub fn write(screen: &mut Screen, job: &Job, choice: Choice, namer: &mut Namer) -> io::Result<()> {
    const MOST_GROUPS: usize = 24;
    let state = format!("The run {}.", history::verdict(&job.outcome));
    if job.statuses.is_empty() {
        screen.line(Tone::Strong, &job.command)?;
        let advice = match job.outcome {
            Outcome::Ended(_) => "`tauprof report` shows its profile.",
            _ => {
                "It has written no status. Under `tauprof run` the first comes after 10 s, and with --live after one."
            }
        };
        return screen.line(Tone::Plain, &format!("{state} {advice}"));
    }
    let extent = match job.ranks().len() {
        0 => format!("{} after its start", span(job.clock)),
        ranks => format!(
            "{}, {} into the job",
            counted((ranks + job.absent.len()) as u64, "rank"),
            span(job.clock)
        ),
    };
    screen.line(Tone::Strong, &format!("{}: {extent}", job.command))?;
    screen.line(Tone::Plain, &state)?;
    let survey = Survey::of(job, namer);
    (verdict::of(&survey).iter()).try_for_each(|(tone, text)| screen.line(*tone, text))?;

    screen.heading(match (&job.outcome, job.ranks()) {
        (Outcome::Ended(Ending::Status(0)), _) => {
            "Its processes that were killed, or have outlived it, as they last stood"
        }
        (_, []) => "Where it stands",
        _ => "Where the ranks stand",
    })?;
    let groups = survey.groups();
    (lines_of(&groups, MOST_GROUPS).iter()).try_for_each(|line| screen.line(Tone::Plain, line))?;
    recent(screen, job.main_processes())?;
    match choice.rank {
        Some(rank) => match survey.place_of(rank) {
            Some(place) => threads(screen, &survey, &job.statuses[place], namer),
            None => screen.heading(&format!("Rank {rank} has no status")),
        },
        None => (groups
            .iter()
            .take(if choice.has_stacks { MOST_GROUPS } else { 0 }))
        .filter_map(|group| group.statuses.first())
        .try_for_each(|status| threads(screen, &survey, status, namer)),
    }
}

/// For a report on a run that has not finished.
pub fn notices(job: &Job) -> Vec<String> {
    const MOST_GROUPS: usize = 5;
    let survey = Survey::of(job, &mut Namer::default());
    let findings = verdict::of(&survey).into_iter().map(|finding| finding.1);
    let heading = format!(
        "Where it stood after {} (`tauprof top --once` tells more):",
        span(job.clock)
    );
    let lines = lines_of(&survey.groups(), MOST_GROUPS).into_iter();
    (findings
        .chain([heading])
        .chain(lines.map(|line| format!("  {line}"))))
    .collect()
}

/// In columns. The largest group is always among them.
fn lines_of(groups: &[Group], most: usize) -> Vec<String> {
    let left_out = groups.len().saturating_sub(most);
    let (first, last) = match left_out {
        0 => (groups, &[][..]),
        _ => (&groups[..most - 1], &groups[groups.len() - 1..]),
    };
    let rows = Vec::from_iter(first.iter().chain(last).map(Group::cells));
    let widths: [usize; 3] = std::array::from_fn(|column| {
        (rows
            .iter()
            .map(|row| measure_text_width(&row[column]))
            .max())
        .unwrap_or(0)
    });
    let spell = |row: &[String; 4]| {
        let filled = row.iter().zip(widths).filter(|it| it.1 > 0);
        let padded = filled
            .map(|(text, width)| format!("{}  ", pad_str(text, width, Alignment::Left, None)));
        (String::from_iter(padded) + &row[3]).trim_end().to_owned()
    };
    let mut lines = Vec::from_iter(rows.iter().map(spell));
    if left_out > 0 {
        lines.insert(
            most - 1,
            format!("… and {}", counted(left_out as u64, "more group")),
        );
    }
    lines
}

fn name_of(status: &Status) -> String {
    match status.rank {
        Some(rank) => format!("rank {rank}"),
        None => format!("pid {}", status.pid),
    }
}

fn recent(screen: &mut Screen, all: &[Status]) -> io::Result<()> {
    let window = all.iter().map(|it| it.window).max().unwrap_or_default();
    screen.heading(&format!("In the last {}", span(window)))?;
    let spread = |of: &dyn Fn(&Status) -> f64, show: &dyn Fn(f64) -> String| {
        let in_order = |a: &&Status, b: &&Status| of(a).total_cmp(&of(b));
        let mean = show(all.iter().map(of).sum::<f64>() / all.len() as f64);
        let ends = all.iter().min_by(in_order).zip(all.iter().max_by(in_order));
        let end = |status| format!("{} on {}", show(of(status)), name_of(status));
        match ends.filter(|(least, most)| show(of(least)) != show(of(most))) {
            Some((least, most)) => {
                format!("{mean} on average, from {} to {}", end(least), end(most))
            }
            None => mean,
        }
    };
    let share = |part: Duration, status: &Status| {
        part.as_secs_f64() / status.window.as_secs_f64().max(1e-9)
    };
    let cpu = |status: &Status| status.threads.iter().map(|it| it.cpu).sum::<Duration>();
    if all.iter().any(|it| !it.in_mpi.is_zero()) {
        let text = spread(&|it| share(it.in_mpi, it), &percent);
        screen.line(Tone::Plain, &format!("MPI     {text}"))?;
    }
    screen.line(
        Tone::Plain,
        &format!("CPU     {}", spread(&|it| share(cpu(it), it), &percent)),
    )?;
    let memory = spread(&|it| it.resident_bytes as f64, &|it| bytes(it as u64));
    let peak = bytes(all.iter().map(|it| it.peak_bytes).max().unwrap_or(0));
    screen.line(
        Tone::Plain,
        &format!("Memory  {memory}; the highest peak is {peak}"),
    )?;

    let mut sums = FxHashMap::<&str, Duration>::default();
    for (time, name) in all.iter().flat_map(|it| &it.hot) {
        *sums.entry(name).or_default() += *time;
    }
    let whole = (all.iter().map(cpu).sum::<Duration>()).max(sums.values().sum());
    let mut sums = Vec::from_iter(sums);
    sums.sort_by_key(|&(name, time)| (std::cmp::Reverse(time), name));
    let rows = sums.iter().take(MOST_HOT).map(|&(name, time)| {
        let share = time.as_secs_f64() / whole.as_secs_f64().max(1e-9);
        Row::new(name, [cell(percent(share)), bar(share)])
    });
    let rows = Vec::from_iter(rows);
    if !rows.is_empty() {
        screen.line(Tone::Plain, "")?;
        screen.table(
            &[
                Column::number("Share"),
                Column::text(""),
                Column::text("Function"),
            ],
            &rows,
        )?;
    }
    Ok(())
}

/// Threads that stand in the same place are shown once.
fn threads(
    screen: &mut Screen,
    survey: &Survey,
    status: &Status,
    namer: &mut Namer,
) -> io::Result<()> {
    let rank = status
        .rank
        .map_or(String::new(), |rank| format!("rank {rank}, "));
    screen.heading(&format!(
        "The threads of {rank}pid {} on {}",
        status.pid, status.host
    ))?;
    let mut shown = Vec::new();
    for thread in &status.threads {
        let key = (&thread.stack, &thread.timers);
        if shown.contains(&key) {
            continue;
        }
        shown.push(key);
        let alike = status
            .threads
            .iter()
            .filter(|it| (&it.stack, &it.timers) == key)
            .count();
        let others = if alike > 1 {
            format!(" and {} more", alike - 1)
        } else {
            String::new()
        };
        let stand = Stand::of_thread(status, thread, &survey.members, namer);
        let remark = groups::remark(&stand, [stand.lasted; 2]);
        screen.line(
            Tone::Accent,
            &format!(
                "tid {}{others}  {}  {remark}",
                thread.id,
                stand.what_and_where()
            ),
        )?;
        if !thread.timers.is_empty() {
            let timers = Vec::from_iter(thread.timers.iter().rev().map(String::as_str));
            screen.line(Tone::Plain, &format!("  timers: {}", timers.join(" => ")))?;
        }
        for (number, frame) in (1..).zip(namer.stack(status, thread)) {
            screen.line(
                Tone::Plain,
                &format!("{number:4}  {}  {}", frame.function, frame.place()),
            )?;
        }
    }
    Ok(())
}
