//! What a replay has found, by name and by rank.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tau_format::names::mpi;

use super::lane::{Kind, Lane, Tally};
use super::names::{Name, Names, Role};
use super::paths::{self, Part, Point};
use super::replay::Replay;
use super::setup::Setup;
use super::{Activity, Analysis, ByRank, Efficiency, MpiCall, PathPart, Wait, notices};
use crate::summary::callers::Caller;

/// `None` if no thread has called MPI.
pub fn analysis(setup: &Setup, replay: &Replay) -> Option<Analysis> {
    let end = end_of_path(replay)?;
    let mains = || replay.lanes.iter().filter(|lane| lane.is_main);
    let (ranks, elapsed) = (
        mains().count(),
        setup.span.clamp(end.time) - setup.span.from,
    );
    let mut waits =
        Vec::from_iter((replay.totals.waits.iter()).map(|(&kind, it)| wait(replay, kind, it)));
    waits.sort_by_cached_key(|it| {
        let place = (it.call.clone(), it.timer.clone());
        (Reverse(it.micros), it.pattern, place)
    });
    let mut analysis = Analysis {
        records: setup.trace.record_count(),
        ranks,
        elapsed,
        waits,
        path: path(replay, end),
        efficiency: Some(Efficiency {
            elapsed,
            ideal: mains().map(|lane| lane.now.ideal).max()?.min(elapsed),
            most_useful: mains().map(|lane| lane.useful).max()?,
            mean_useful: mains().map(|lane| lane.useful as f64).sum::<f64>() / ranks as f64,
        }),
        clock_error: replay.totals.clock_error,
        is_partial: setup.is_cut_off(),
        notices: Vec::new(),
    };
    notices::qualify(&mut analysis, setup, replay);
    Some(analysis)
}

/// That of the rank that ends last.
pub fn end_of_path(replay: &Replay) -> Option<Point> {
    let mains = replay.lanes.iter().filter(|lane| lane.is_main);
    (mains.map(|lane| lane.now)).max_by_key(|now| (now.time, Reverse(now.lane)))
}

pub fn mpi_call(names: &Names, name: Name) -> MpiCall {
    let (text, timer) = (&names[name].text, names[name].timer);
    let caller = |frame: mpi::Frame| Caller {
        function: frame.function.into(),
        file: frame.file.into(),
        line: frame.line,
    };
    let frames = mpi::parse_site(text).into_iter().flat_map(|site| site.1);
    MpiCall {
        name: names[timer].text.clone(),
        site: (timer != name).then(|| text.clone()),
        stack: frames.map(caller).collect(),
    }
}

fn by_rank(lanes: &[Lane], by_lane: &FxHashMap<u32, u64>) -> ByRank {
    let mut sums = BTreeMap::new();
    for (&lane, micros) in by_lane {
        *sums.entry(lanes[lane as usize].id.node).or_default() += micros;
    }
    let mut ranks = Vec::from_iter(sums);
    ranks.sort_by_key(|rank| Reverse(rank.1));
    ranks
}

fn wait(replay: &Replay, kind: Kind, tally: &Tally) -> Wait {
    let (names, micros) = (&replay.shared.names, tally.waiting.values().sum());
    Wait {
        pattern: kind.pattern,
        call: mpi_call(names, kind.call),
        timer: (kind.within != Name::NONE).then(|| names[kind.within].text.clone()),
        count: tally.count,
        micros,
        waiting: by_rank(&replay.lanes, &tally.waiting),
        causing: by_rank(&replay.lanes, &tally.causing),
        is_doubtful: micros / tally.count < replay.totals.clock_error,
    }
}

fn path(replay: &Replay, end: Point) -> Vec<PathPart> {
    let mut by_activity: FxHashMap<_, FxHashMap<u32, u64>> = FxHashMap::default();
    for ((lane, part), micros) in replay.totals.paths.sums(end.tip) {
        if let Part::Doing(activity) = part {
            by_activity
                .entry(activity)
                .or_default()
                .insert(lane, micros);
        }
    }
    let takes_part = |lane: &&Lane| lane.is_main || lane.has_communicated;
    let threads = replay.lanes.iter().filter(takes_part).count() as f64;
    let mut parts = Vec::from_iter(by_activity.iter().map(|(activity, by_lane)| PathPart {
        activity: named(&replay.shared.names, *activity),
        micros: by_lane.values().sum(),
        ranks: by_rank(&replay.lanes, by_lane),
        mean: (replay.totals.activities.get(activity)).map_or(0.0, |&sum| sum as f64 / threads),
    }));
    parts.sort_by(|a, b| (b.micros, &a.activity).cmp(&(a.micros, &b.activity)));
    parts
}

fn named(names: &Names, paths::Activity { name, before }: paths::Activity) -> Activity {
    match (names[name].role, before) {
        (Role::Timer, Name::NONE) => Activity::Timer(names[name].text.clone()),
        (Role::Timer, _) => Activity::WorkBefore(mpi_call(names, before)),
        _ => Activity::Mpi(mpi_call(names, name)),
    }
}
