//! Random sequences of probes, on a fake clock, against a model that keeps every call and works
//! its rows out from their definitions.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::clock::FAKE;
use super::names::{Description, event, registry};
use super::probe::{Probe, overhead};
use super::{Detail, Owner, Reading, Timer, Totals};
use crate::settings::{Rules, ThrottleRule, WALL_CLOCK};

const NAMES: [&str; 5] = ["root", "a", "b", "c", "d"];

#[derive(Clone, Debug)]
enum Step {
    Start(usize),
    StartPhase(usize),
    Stop(usize),
    StopInnermost,
    Switch(usize),
    Wait(u64),
    ContextEvent,
    Purge,
    Dump,
}

fn steps(most: usize) -> impl Strategy<Value = Vec<Step>> {
    let timer = || 1..NAMES.len();
    let step = prop_oneof![
        30 => timer().prop_map(Step::Start),
        4 => timer().prop_map(Step::StartPhase),
        4 => timer().prop_map(Step::Stop),
        28 => Just(Step::StopInnermost),
        3 => timer().prop_map(Step::Switch),
        30 => (0u64..2000).prop_map(Step::Wait),
        4 => Just(Step::ContextEvent),
        1 => Just(Step::Dump),
    ];
    let purge = prop_oneof![100 => step, 1 => Just(Step::Purge)];
    proptest::collection::vec(purge, if cfg!(miri) { 30..31 } else { 1..most })
}

struct Call {
    timer: usize,
    caller: Option<usize>,
    is_phase: bool,
    start: u64,
    stop: Option<u64>,
    purged: bool,
}

type Rows = BTreeMap<Vec<usize>, Totals>;

struct Model {
    now: u64,
    calls: Vec<Call>,
    /// Each started timer, with its call unless its group was off.
    open: Vec<(usize, Option<usize>)>,
    contexts: BTreeMap<Vec<usize>, u64>,
}

impl Model {
    fn start(&mut self, timer: usize, runs: bool, is_phase: bool) {
        let call = runs.then_some(self.calls.len());
        if runs {
            self.calls.push(Call {
                timer,
                caller: self.open.iter().rev().find_map(|open| open.1),
                is_phase,
                start: self.now,
                stop: None,
                purged: false,
            });
        }
        self.open.push((timer, call));
    }

    fn stop(&mut self, timer: usize) {
        let Some(place) = self.open.iter().rposition(|open| open.0 == timer) else {
            return;
        };
        if self.open[place].1.is_none() {
            self.open.remove(place);
            return;
        }
        for (timer, call) in self.open.split_off(place) {
            match call {
                Some(call) => self.calls[call].stop = Some(self.now),
                None => self.open.push((timer, None)),
            }
        }
    }

    fn purge(&mut self) {
        self.contexts.clear();
        for call in &mut self.calls {
            (call.purged, call.start) = (call.stop.is_some(), self.now);
        }
    }

    /// The call, then its caller, and so on to the root.
    fn chain<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Call> {
        std::iter::successors(Some(call), |call| Some(&self.calls[call.caller?]))
    }

    fn path(&self, call: &Call, depth: usize) -> Vec<usize> {
        let mut path: Vec<usize> = self
            .chain(call)
            .take(depth)
            .map(|call| call.timer)
            .collect();
        path.reverse();
        path
    }

    fn phase_row(&self, call: &Call) -> Vec<usize> {
        let phase = self.chain(call).skip(1).find(|outer| outer.is_phase);
        (phase.into_iter().chain([call]).map(|call| call.timer)).collect()
    }

    fn length(&self, call: &Call) -> u64 {
        call.stop.unwrap_or(self.now) - call.start
    }

    fn kept(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| !call.purged)
    }

    fn rows(&self, row_of: impl Fn(&Call) -> Vec<usize>) -> Rows {
        let mut rows = Rows::new();
        for call in self.kept() {
            let (key, length) = (row_of(call), self.length(call));
            let is_recursive = self.chain(call).skip(1).any(|outer| row_of(outer) == key);
            let row = rows.entry(key).or_default();
            row.calls += 1;
            row.exclusive += length;
            row.inclusive += if is_recursive { 0 } else { length };
            if let Some(caller) = call.caller {
                let row = rows.get_mut(&row_of(&self.calls[caller])).unwrap();
                row.child_calls += 1;
                row.exclusive -= length;
            }
        }
        rows
    }
}

fn timers() -> [&'static Timer; 5] {
    NAMES.map(|name| match name {
        "root" => registry::root(),
        _ => registry::register(&Description::named(name.as_bytes())),
    })
}

fn numbers(path: impl IntoIterator<Item = &'static Timer>) -> Vec<usize> {
    let timers = timers();
    let number = |timer| timers.iter().position(|known| known.is(timer)).unwrap();
    path.into_iter().map(number).collect()
}

fn flat_rows(reading: &Reading) -> Rows {
    let called = reading.by_timer().into_iter().filter(|row| row.1.calls > 0);
    (called.map(|(node, totals)| (numbers([node.timer()]), totals))).collect()
}

fn path_rows(reading: &Reading) -> Rows {
    let mut rows = Rows::new();
    for (node, totals) in reading
        .by_node(WALL_CLOCK)
        .into_iter()
        .filter(|row| row.1.calls > 0)
    {
        let path = node.prefix.timers().into_iter().chain([node.timer()]);
        *rows.entry(numbers(path)).or_default() += totals;
    }
    rows
}

/// Plays the steps on a recorder and on the model, and checks at each dump and at the end.
fn play(rules: Rules, steps: &[Step], check: impl Fn(Reading, &Model)) {
    FAKE.set(Some(1));
    let (owner, timers) = (Owner::unlisted(rules), timers());
    let mut model = Model {
        now: 1,
        calls: Vec::new(),
        open: Vec::new(),
        contexts: BTreeMap::new(),
    };
    model.start(0, true, true);
    let mut enabled = [true; NAMES.len()];
    for step in steps.iter().chain([&Step::Dump]) {
        match *step {
            Step::Start(timer) => {
                overhead::start(owner, timers[timer], enabled[timer]);
                model.start(timer, enabled[timer], false);
            }
            Step::StartPhase(timer) => {
                let is_phase = rules.call_path_depth.is_none();
                owner.with_session(|session| {
                    session.start_as(timers[timer], enabled[timer], is_phase)
                });
                model.start(timer, enabled[timer], is_phase);
            }
            Step::Stop(timer) => {
                overhead::stop(owner, timers[timer]);
                model.stop(timer);
            }
            Step::StopInnermost => {
                if let Some(&(timer @ 1.., _)) = model.open.last() {
                    overhead::stop(owner, timers[timer]);
                    model.stop(timer);
                }
            }
            Step::Switch(timer) => enabled[timer] ^= true,
            Step::Wait(ticks) => {
                model.now += ticks;
                FAKE.set(Some(model.now));
            }
            Step::ContextEvent => {
                let event = event::register(b"in context");
                let quickly = |probe: Probe| {
                    probe.recall_context();
                    probe.record_in_context::<false>(event, 1f64.to_bits())
                };
                if Probe::of(owner).and_then(quickly).is_none() {
                    owner.with_session(|session| session.record_in_context(event, 1.0));
                }
                let measured = model.open[1..].iter().filter(|open| open.1.is_some());
                let stack: Vec<usize> = measured.map(|open| open.0).collect();
                *model
                    .contexts
                    .entry(stack[stack.len().saturating_sub(100)..].into())
                    .or_default() += 1;
            }
            Step::Purge => {
                owner.with_session(|session| session.forget_before(model.now));
                model.purge();
            }
            Step::Dump => {
                let reading = owner.recorder().read(Detail::Everything);
                for (node, totals) in reading
                    .by_timer()
                    .into_iter()
                    .filter(|_| !reading.has_untimed_calls())
                {
                    let alone = owner.recorder().read(Detail::Timer(node.timer()));
                    assert_eq!(alone.of_timer(node.timer(), WALL_CLOCK), totals);
                }
                check(reading, &model);
            }
        }
    }
}

fn check_extremes(reading: &Reading, model: &Model) {
    for (node, _) in reading.by_timer().into_iter().filter(|row| row.1.calls > 1) {
        let own = model
            .kept()
            .filter(|call| [call.timer] == numbers([node.timer()])[..]);
        let lengths: Vec<u64> = own.map(|call| model.length(call)).collect();
        let spread = reading.spread(node).unwrap();
        let extremes = lengths
            .iter()
            .copied()
            .min()
            .zip(lengths.iter().copied().max());
        assert_eq!(spread.extremes, extremes);
        assert_eq!(
            spread.bins().map(|bin| bin.1).sum::<u64>(),
            lengths.len() as u64
        );
    }
}

fn check_contexts(reading: &Reading, model: &Model) {
    let counts = (reading.series.iter()).map(|series| {
        (
            numbers(series.context.unwrap().timers()),
            series.summary.count(),
        )
    });
    let counts: BTreeMap<_, _> = counts.filter(|count| count.1 > 0).collect();
    assert_eq!(counts, model.contexts);
}

fn rules(call_path_depth: Option<u32>, throttle_after: Option<u64>) -> Rules {
    Rules {
        call_path_depth,
        context_rows: true,
        throttle: ThrottleRule {
            all_timers: throttle_after.is_some(),
            calls: throttle_after.unwrap_or(0),
            nanos_per_call: 1 << 40,
            ..ThrottleRule::default()
        },
        ..Rules::default()
    }
}

proptest! {
    #![proptest_config(Config {
        cases: if cfg!(miri) { 1 } else { 400 },
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_row_is_the_models(depth in proptest::option::of(1u32..6), steps in steps(400)) {
        play(rules(depth, None), &steps, |reading, model| {
            assert_eq!(flat_rows(&reading), model.rows(|call| vec![call.timer]));
            let expected = model.rows(|call| match depth {
                Some(depth) => model.path(call, depth as usize),
                None => model.phase_row(call),
            });
            assert_eq!(path_rows(&reading), expected);
            check_extremes(&reading, model);
            check_contexts(&reading, model);
        });
    }

    #[test]
    fn throttling_keeps_counts_exact_and_times_adding_up(
        depth in proptest::option::of(1u32..4),
        steps in steps(600),
        sampled in 0u64..2000,
    ) {
        play(rules(depth, Some(3)), &steps, |mut reading, model| {
            // However much the samples say, no more is moved than there is.
            reading.add_untimed(|_| sampled);
            let (rows, expected) = (flat_rows(&reading), model.rows(|call| vec![call.timer]));
            let counts = |rows: &Rows| -> Vec<_> {
                rows.iter().map(|(key, row)| (key.clone(), row.calls, row.child_calls)).collect()
            };
            assert_eq!(counts(&rows), counts(&expected));
            let whole = expected[&vec![0]].inclusive;
            for rows in [rows, path_rows(&reading)] {
                assert_eq!(rows.values().map(|row| row.exclusive).sum::<u64>(), whole);
                assert!(rows.values().all(|row| row.exclusive <= row.inclusive && row.inclusive <= whole));
            }
        });
    }
}

#[test]
fn a_context_names_the_innermost_hundred_timers() {
    let level = |depth: usize| [Step::Start(1 + depth % 3), Step::ContextEvent];
    let steps: Vec<Step> = (0..130)
        .flat_map(level)
        .chain((0..250).map(|_| Step::Start(4)))
        .chain([Step::ContextEvent])
        .collect();
    play(rules(None, None), &steps, |reading, model| {
        check_contexts(&reading, model)
    });
}
