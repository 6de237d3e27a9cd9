//! Compares what a run has left with what the generator has counted.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;
use std::sync::Arc;

use tau_format::names::{self, heap, io};
use tau_format::trace::definitions::Definitions;
use tau_format::trace::{self, Ending, Reader, What};
use tau_format::{Profile, TimerRow};

use super::expected::{Counts, SIGNED_IN, Scenario, Source};
use super::setup::{Setup, WayIn};
use crate::harness::{ROOT, Run, output_of, stage};

/// What a message may be about. Any other is a fault.
const MESSAGES: &[&str] = &[
    ": caught SIG",
    ": running timers: ",
    ": #",
    "merged cannot join",
    "the program took signal",
];

/// A handler's probe may interrupt another, or come after its thread's destructors.
const IN_A_STORM: &[&str] = &["came from a signal handler", "has not been seen to end"];

pub fn check(run: &Run, plain: &Run, scenario: &Scenario, setup: &Setup) {
    check_output(run, plain, scenario, setup);
    let found = final_profiles(run, setup);
    let mut recorded = Vec::new();
    for (process, profiles) in &found {
        profiles
            .iter()
            .for_each(|profile| check_calls_add_up(process, profile));
        recorded.push((process.clone(), counts_in(profiles, setup)));
    }
    check_counts("profile", recorded, scenario, setup, |_| true);
    if setup.has("TAU_TRACE", "1") {
        let is_traced = |source| !matches!(source, Source::Event | Source::Io | Source::Heap);
        check_counts(
            "trace",
            traced_calls(run, setup),
            scenario,
            setup,
            is_traced,
        );
    }
    if scenario
        .processes
        .iter()
        .all(|process| setup.notices(process.seen))
    {
        let mut report = Command::new(stage().join("bin/tauprof"));
        output_of(report.arg("report").arg(run.path("")));
    }
}

fn check_output(run: &Run, plain: &Run, scenario: &Scenario, setup: &Setup) {
    // Ranks and children write side by side, so lines have no order.
    let lines = |text: &str| {
        let mut lines: Vec<String> = text.lines().map(Into::into).collect();
        lines.sort();
        lines
    };
    assert_eq!(lines(&run.stdout), lines(&plain.stdout), "output");
    let (ours, others): (Vec<_>, Vec<_>) = lines(&run.stderr)
        .into_iter()
        .partition(|line| line.starts_with("TAU: "));
    let mut allowed = MESSAGES.to_vec();
    if scenario.processes.iter().any(|process| process.is_stormy) {
        allowed.extend(IN_A_STORM);
    }
    // Without probes of its own, a program may start two others before it measures anything.
    if matches!(setup.build.way, WayIn::Unmodified) && scenario.processes.len() > 2 {
        allowed.push("another process of this run writes");
    }
    // `mpirun` passes on each rank's output in pieces of this size, so long backtraces cut into each other.
    let may_be_spliced = setup.build.parts.mpi && run.stderr.len() > 4096;
    for line in &ours {
        let is_splice = may_be_spliced && (line.ends_with(']') || line.ends_with(" times)"));
        assert!(
            is_splice || allowed.iter().any(|it| line.contains(it)),
            "{line}"
        );
    }
    // MPI prints a backtrace of its own, with addresses.
    if !setup.build.parts.mpi {
        assert_eq!(others, lines(&plain.stderr), "errors");
    }
}

/// By process, in any format.
fn final_profiles(run: &Run, setup: &Setup) -> BTreeMap<String, Vec<Profile>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for file in run
        .files
        .iter()
        .filter(|file| !file.contains("dump") && !file.contains("CPU_TIME"))
    {
        let name = file.rsplit('/').next().unwrap();
        let profiles = match run.profiles.get(file) {
            Some(profile) => vec![profile.clone()],
            None if name.starts_with('.') => continue,
            None if name.ends_with(".xml") => run.xml(file).into_iter().map(|it| it.1).collect(),
            None if name.contains("snapshot.") && setup.has("TAU_PROFILE_FORMAT", "snapshot") => {
                Vec::from_iter(run.xml(file).pop().map(|it| it.1))
            }
            None => continue,
        };
        let stem = name.split('.').next().unwrap();
        for profile in profiles {
            if profile.metadata_value("TAU Profile Final") == Some("yes") {
                found
                    .entry(format!("{stem} of node {}", profile.id.node))
                    .or_default()
                    .push(profile);
            }
        }
    }
    found
}

/// Each call is some timer's child, and has one path.
fn check_calls_add_up(process: &str, profile: &Profile) {
    let flat = || profile.timers.iter().filter(|row| row.kind().is_flat());
    let calls: u64 = flat()
        .filter(|row| row.name != ROOT)
        .map(|row| row.calls)
        .sum();
    let children: u64 = flat().map(|row| row.child_calls).sum();
    assert_eq!(
        calls, children,
        "calls and child calls of {process}, {}",
        profile.id
    );
    if profile.metadata_value("TAU_CALLPATH") == Some("on") {
        let paths = profile.timers.iter().filter(|row| row.kind().is_path());
        let by_path: u64 = paths.map(|row: &TimerRow| row.calls).sum();
        assert_eq!(
            calls, by_path,
            "calls and paths of {process}, {}",
            profile.id
        );
    }
}

/// The generator's name for a timer that it counts.
fn counted_as(timer: &str) -> Option<(Source, String)> {
    let word = timer.split([' ', '(']).next()?;
    if timer.split(" [").next()?.contains("::") {
        return None;
    }
    let is_numbered = word
        .get(1..)
        .is_some_and(|rest| rest.parse::<u32>().is_ok());
    let source = match word {
        _ if is_numbered && word.starts_with('f') => Source::Function,
        _ if is_numbered => Source::Timer,
        "child" | "allocating" => Source::Timer,
        "OpenMP_Parallel_Region" | "OpenMP_Implicit_Task" | "OpenMP_Task" => Source::OpenMp,
        "MPI_Allreduce" | "MPI_Irecv" | "MPI_Isend" | "MPI_Waitall" => {
            return Some((Source::Mpi, format!("{word}()")));
        }
        _ => return None,
    };
    Some((source, word.into()))
}

fn counts_in(profiles: &[Profile], setup: &Setup) -> Counts {
    let mut counts = Counts::new();
    for profile in profiles {
        let flat = profile.timers.iter().filter(|row| row.kind().is_flat());
        let calls = flat.filter_map(|row| Some((counted_as(&row.name)?, row.calls)));
        let sums = profile.events.iter().filter_map(|row| {
            let key = match io::parse(&row.name) {
                Some((event, file, None))
                    if event.starts_with("Bytes") && file.contains("/scratch.") =>
                {
                    (Source::Io, event)
                }
                _ if row.name.starts_with(heap::ALLOCATE)
                    && row.name.trim_end().ends_with("allocating") =>
                {
                    (Source::Heap, "allocating")
                }
                _ if row.name == SIGNED_IN => return Some(((Source::Event, SIGNED_IN.into()), 1)),
                _ if row.name.len() == 2 => (Source::Event, &*row.name),
                _ => return None,
            };
            Some((
                (key.0, key.1.into()),
                (row.mean * row.count as f64).round() as u64,
            ))
        });
        for (key, count) in calls.chain(sums).filter(|(key, _)| setup.measures(key.0)) {
            *counts.entry(key).or_default() += count;
        }
    }
    counts
}

fn traced_calls(run: &Run, setup: &Setup) -> Vec<(String, Counts)> {
    let (mut found, mut unfinished) = (BTreeMap::<_, Counts>::new(), BTreeSet::new());
    for file in &run.files {
        let Some((prefix, id)) = trace::parse_records_name(file) else {
            continue;
        };
        let source = trace::discover(&run.path(file)).unwrap().remove(0);
        let definitions = Arc::new(Definitions::read(&source.definitions).unwrap());
        let mut reader = Reader::new(&source, Arc::clone(&definitions));
        let process = format!("{prefix}tautrace of node {}", id.node);
        let counts = found.entry(process.clone()).or_default();
        let mut calls = BTreeMap::<usize, u64>::new();
        while let Some(step) = reader.next_step().unwrap() {
            if let What::Enter(timer) = step.what {
                *calls.entry(timer).or_default() += 1;
            }
        }
        if reader.flaws().ending != Some(Ending::Complete) {
            unfinished.insert(process);
            continue;
        }
        // Of timers that were throttled, or have calls in several pieces.
        calls.extend(
            definitions
                .totals_of(id.thread)
                .iter()
                .map(|(timer, totals)| (*timer, totals.calls)),
        );
        for (timer, calls) in calls {
            let key = counted_as(&names::plain(&definitions.all[timer].name));
            if let Some(key) = key.filter(|key| calls > 0 && setup.measures(key.0)) {
                *counts.entry(key).or_default() += calls;
            }
        }
        assert_eq!(reader.flaws().unusable, 0, "{file}");
    }
    // The totals come at the end. Without them, each piece of a call looks like one: of a function in a
    // coroutine, or of a timer that outlasts its function.
    let has_pieces = |source| matches!(source, Source::Function | Source::Timer);
    for process in unfinished
        .into_iter()
        .filter(|_| setup.measures(Source::Function))
    {
        (found.entry(process).or_default()).retain(|key, _| !has_pieces(key.0));
    }
    found.into_iter().collect()
}

/// A process whose ending can be seen has its exact counts. Any other has at most those.
fn check_counts(
    what: &str,
    mut recorded: Vec<(String, Counts)>,
    scenario: &Scenario,
    setup: &Setup,
    holds: impl Fn(Source) -> bool,
) {
    let mut optional = Vec::new();
    for process in &scenario.processes {
        let mut counts = process.counts.clone();
        counts.retain(|key, _| setup.measures(key.0) && holds(key.0));
        // With only these, it passes for one of a script's tools.
        let measures = counts
            .keys()
            .any(|key| !matches!(key.0, Source::Io | Source::Heap));
        if !(measures && setup.notices(process.seen)) {
            optional.push(counts);
            continue;
        }
        for _ in 0..process.copies {
            let distance = |found: &Counts| differences(&counts, found).len();
            let nearest = (0..recorded.len()).min_by_key(|&place| distance(&recorded[place].1));
            let (name, found) =
                recorded.remove(nearest.unwrap_or_else(|| panic!("no {what} has {counts:?}")));
            let differences = differences(&counts, &found);
            assert!(
                differences.is_empty(),
                "the nearest {what}, {name}, has {differences:#?}"
            );
        }
    }
    for (name, found) in recorded {
        let covers = |counts: &Counts| {
            found
                .iter()
                .all(|(key, count)| counts.get(key) >= Some(count))
        };
        assert!(
            found.is_empty() || optional.iter().any(covers),
            "no process has made the {what} {name}: {found:?}"
        );
    }
}

fn differences(expected: &Counts, found: &Counts) -> Vec<String> {
    let keys = expected
        .keys()
        .chain(found.keys().filter(|key| !expected.contains_key(key)));
    keys.filter(|key| expected.get(key) != found.get(key))
        .map(|key| format!("{key:?}: {:?} for {:?}", found.get(key), expected.get(key)))
        .collect()
}
