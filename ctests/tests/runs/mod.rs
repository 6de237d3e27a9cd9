//! Every run leaves one whole result of its own, however it starts and ends.

mod commands;
mod crowd;
mod endings;
mod folders;
mod members;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::path::Path;

use serde_json::Value;
use tau_format::names::samples::THREAD_CPU_KEY;
use tau_format::read::{Options, Run};
use tau_format::runs::{self, Listed, RunId};
use tau_format::trace::definitions::Definitions;
use tau_format::trace::{self, Reader, What};
use tau_format::{ReadError, ThreadId};

use crate::harness::{Link, Program, ROOT, Workshop};

/// A folder with `./job`, which is linked with the archive and has no preload library.
struct Shop(Workshop);

impl Deref for Shop {
    type Target = Workshop;

    fn deref(&self) -> &Workshop {
        &self.0
    }
}

/// `hold NAME COMMAND` starts a job and waits until it is half way; `go NAME` lets it end.
const HELPERS: &str = "
    hold() { h=$1; shift; env HOLD=$h \"$@\" & echo $! >$h.pid; until [ -e $h.up ]; do sleep 0.01; done; }
    go() { touch $1; wait $(cat $1.pid); }
    slay() { kill -KILL $(cat $1.pid); wait $(cat $1.pid) 2>/dev/null || true; }\n";

impl Shop {
    fn new() -> Self {
        let shop = Self(Workshop::new("runs"));
        shop.install("job", &Program::new("runs/project/job.c"), Link::Static);
        shop
    }

    fn install(&self, name: &str, program: &Program, link: Link) {
        std::os::unix::fs::symlink(program.build(link), self.path().join(name)).unwrap();
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        self.0.sh(&format!("{HELPERS}{script}"))
    }

    /// What `tauprof runs` says of the folder.
    fn listed(&self, folder: &str) -> Vec<Value> {
        serde_json::from_str(&self.sh(&format!("tauprof runs {folder} --format json"))).unwrap()
    }

    /// One field of each run, newest first.
    fn column(&self, field: &str) -> Vec<String> {
        let text = |run: &Value| {
            run[field]
                .as_str()
                .map_or(run[field].to_string(), String::from)
        };
        self.listed(".").iter().map(text).collect()
    }

    /// Of each run with profiles, as `contents` has it; in order of that text.
    fn results(&self) -> Vec<String> {
        let runs = runs::list(self.path()).into_iter();
        let mut all = Vec::from_iter(runs.filter_map(|run| Some(contents(&profiles_of(&run)?))));
        all.sort();
        all
    }

    /// What TAU's readers would find in the folder itself.
    fn at_top(&self) -> String {
        contents(&calls_in(&Run::find(self.path()).unwrap()))
    }
}

/// Each thread's timers and their calls, without the root and MPI's.
type Calls = BTreeMap<ThreadId, BTreeMap<String, u64>>;

fn is_programs(timer: &str) -> bool {
    timer.trim() != ROOT && !timer.trim_start_matches("[CALLSITE] ").starts_with("MPI_")
}

/// Such as `0.0.0 a=4, 1.0.0 a=4`.
fn contents(calls: &Calls) -> String {
    let thread = |(id, timers): (&ThreadId, &BTreeMap<String, u64>)| {
        let timers = timers
            .iter()
            .map(|(name, calls)| format!(" {name}={calls}"));
        id.to_string() + &timers.collect::<String>()
    };
    Vec::from_iter(calls.iter().map(thread)).join(", ")
}

/// The files must be of one run, and say so.
fn calls_in(run: &Run) -> Calls {
    let (mut calls, mut ids) = (Calls::new(), BTreeSet::new());
    let outcome = run.read::<ReadError>(Options::default(), &|_| true, &mut |visit| {
        let rows =
            (visit.profile.timers.iter()).filter(|row| !row.is_sample() && is_programs(&row.name));
        let rows = rows.map(|row| (row.name.trim().into(), row.calls));
        let rows: BTreeMap<_, _> = rows.collect();
        let is_only_sampled =
            rows.is_empty() && visit.profile.metadata_value(THREAD_CPU_KEY).is_some();
        if visit.profile.id.thread == 0 || !is_only_sampled {
            calls.insert(visit.profile.id, rows);
        }
        ids.insert(RunId::of(visit.profile));
        Ok(())
    });
    assert!(outcome.unwrap().mixture.is_none() && ids.len() == 1);
    calls
}

fn profiles_of(run: &Listed) -> Option<Calls> {
    Some(calls_in(&Run::among(Path::new("."), &run.files).ok()?))
}

fn trace_of(run: &Listed) -> Calls {
    let mut calls = Calls::new();
    for source in trace::discover_among(Path::new("."), &run.files).unwrap() {
        let ids = [&source.records, &source.definitions].map(|path| RunId::of_file(path));
        assert_eq!(ids, [run.run; 2]);
        let mut reader = Reader::new(
            &source,
            Definitions::read(&source.definitions).unwrap().into(),
        );
        let timers = calls.entry(source.id).or_default();
        while let Some(step) = reader.next_step().unwrap() {
            if let What::Enter(timer) = step.what {
                *timers
                    .entry(reader.definitions().all[timer].name.clone())
                    .or_default() += 1;
            }
        }
        timers.retain(|name, _| is_programs(name));
    }
    calls
}

fn traces_in(folder: &Path) -> Vec<String> {
    let mut all = Vec::from_iter(
        runs::list(folder)
            .iter()
            .map(|run| contents(&trace_of(run))),
    );
    all.retain(|trace| !trace.is_empty());
    all.sort();
    all
}
