//! The owner's probes against a reader, under loom. A copy that the reader accepts must be one that
//! the owner could have taken between two probes.

use std::cell::RefCell;

use super::*;
use crate::measure::clock::FAKE;
use crate::measure::names::{Description, event, registry};
use crate::measure::probe::{Probe, overhead};
use crate::measure::{Owner, Session, Totals};
use crate::settings::{Rules, ThrottleRule};
use crate::sys::atomic::model::{
    Scenario, Schedules, assert_holds, assert_holds_as_far_as_tried, assert_needs,
};

/// When the reader looks. Each step takes ten ticks.
const NOW: u64 = 1000;

#[derive(Clone, Copy, Debug)]
enum Step {
    Start(&'static str),
    /// With its group off.
    Skip(&'static str),
    Stop(&'static str),
    /// On the general path.
    StopInFull(&'static str),
    /// After it has waited for the trace's writer.
    StopAfterWait(&'static str),
    Value(f64),
    Parameter,
    Purge,
}

use Step::*;

fn new_timer(name: &str) -> &'static Timer {
    registry::register(&Description::named(format!("raced {name}").as_bytes()))
}

const NAMES: &str = "a b p s t u";

thread_local! {
    /// Known before any model, which must do the same each time, whatever other tests register.
    static KNOWN: (Vec<&'static Timer>, &'static Event) =
        (NAMES.split(' ').map(new_timer).collect(), event::register(b"raced"));
}

fn timer(name: &str) -> &'static Timer {
    KNOWN.with(|known| known.0[NAMES.split(' ').position(|it| it == name).unwrap()])
}

impl Step {
    fn take(self, owner: Owner) {
        let in_full = |work: &dyn Fn(&mut Session)| owner.with_session(work).unwrap();
        match self {
            Start(name) => overhead::start(owner, timer(name), true),
            Skip(name) => overhead::start(owner, timer(name), false),
            Stop(name) => overhead::stop(owner, timer(name)),
            StopInFull(name) => in_full(&|session| session.stop(timer(name))),
            StopAfterWait(name) => in_full(&|session| {
                session.recorder().trace.wait_until(|| true);
                session.stop(timer(name));
            }),
            Value(value) => {
                let event = KNOWN.with(|known| known.1);
                let quickly = |probe: Probe| probe.record::<false>(event, value.to_bits());
                if Probe::of(owner).and_then(quickly).is_none() {
                    in_full(&|session| session.record(event, value));
                }
            }
            Parameter => in_full(&|session| session.set_parameter(b"n", 1)),
            Purge => in_full(&|session| session.forget_before(clock::now())),
        }
    }
}

/// Every figure that a profile would have.
fn figures(reading: &Reading) -> String {
    let timers = (reading.by_timer().into_iter())
        .filter(|row| row.1 != Default::default())
        .map(|(node, totals)| (node.timer().to_string(), totals, reading.spread(node)));
    let events = (reading.series.iter().map(|series| &series.summary))
        .filter(|it| it.count() > 0)
        .map(|it| {
            (
                it.count(),
                it.min(),
                it.max(),
                it.mean(),
                it.sum_of_squares(),
            )
        });
    let (timers, events) = (Vec::from_iter(timers), Vec::from_iter(events));
    let parameters = reading.by_parameter(WALL_CLOCK);
    format!("{} {timers:?} {events:?} {parameters:?}", reading.started)
}

thread_local! {
    /// The figures before each step and after the last, and whether a reader has found them.
    static MOMENTS: RefCell<Vec<(String, bool)>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy)]
struct Race {
    before: &'static [Step],
    during: &'static [Step],
    /// Whether the reader tries until it succeeds, and has the owner wait. The clock stands still.
    insists: bool,
    throttles: bool,
}

impl Race {
    fn play(self, owner: Owner, steps: &[Step], first: usize, mut after_each: impl FnMut()) {
        for (place, step) in (first as u64..).zip(steps) {
            if !self.insists {
                FAKE.set(Some(10 * (place + 1)));
            }
            step.take(owner);
            FAKE.set(Some(NOW));
            after_each();
        }
    }

    fn note_moments(self) {
        let owner = self.set_up();
        let moment = || (figures(&owner.recorder().read(Detail::Everything)), false);
        let mut moments = vec![moment()];
        self.play(owner, self.during, self.before.len(), || {
            moments.push(moment())
        });
        MOMENTS.set(moments);
    }

    #[track_caller]
    fn holds(self) {
        self.note_moments();
        assert_holds(self);
        let moments = MOMENTS.take();
        assert!(moments.iter().all(|moment| moment.1), "{moments:#?}");
    }

    #[track_caller]
    fn needs(self, file: &'static str, text: &str) {
        self.note_moments();
        assert_needs(self, file, text);
    }
}

impl Scenario for Race {
    const MOST_ATOMICS: usize = 400;

    type State = Owner;
    type Found = Option<Reading>;

    fn schedules(self) -> Schedules {
        match self.insists {
            true => Schedules::Preemptions(1),
            false => Schedules::OneWriter,
        }
    }

    fn set_up(self) -> Owner {
        FAKE.set(Some(1));
        let throttle = ThrottleRule {
            all_timers: self.throttles,
            calls: 3,
            nanos_per_call: 1 << 40,
            ..ThrottleRule::default()
        };
        let owner = Owner::unlisted(Rules {
            throttle,
            ..Rules::default()
        });
        FAKE.set(Some(NOW));
        self.play(owner, self.before, 0, || ());
        owner
    }

    fn first(self, &owner: &Owner) {
        self.play(owner, self.during, self.before.len(), || ());
    }

    fn second(self, owner: &Owner) -> Option<Reading> {
        match self.insists {
            true => Some(owner.recorder().read(Detail::Everything)),
            false => owner.recorder().try_read(Detail::Everything),
        }
    }

    fn judge(self, _: &Owner, found: Option<Reading>) -> Result<(), String> {
        let Some(found) = found.as_ref().map(figures) else {
            return Ok(());
        };
        MOMENTS.with_borrow_mut(|moments| {
            let same = moments.iter_mut().filter(|moment| moment.0 == found);
            match same.map(|moment| moment.1 = true).count() {
                0 => Err(format!("{found} is none of {moments:#?}")),
                _ => Ok(()),
            }
        })
    }
}

const fn race(before: &'static [Step], during: &'static [Step]) -> Race {
    Race {
        before,
        during,
        insists: false,
        throttles: false,
    }
}

/// Its third call is running, and its stop takes the quick path.
const WARM: &[Step] = &[Start("a"), Stop("a"), Start("a"), Stop("a"), Start("a")];

const QUICK_STOP: Race = race(WARM, &[Stop("a")]);
const QUICK_START: Race = race(WARM.split_at(4).0, &[Start("a")]);
const FULL_STOP: Race = race(WARM, &[StopInFull("a")]);
const WAITING_STOP: Race = race(WARM, &[StopAfterWait("a")]);
const VALUE: Race = race(&[Value(1.0)], &[Value(1.5)]);
const SKIPPED_STOP: Race = race(
    &[Start("p"), Parameter, Skip("s"), Start("b"), Stop("b")],
    &[Stop("s")],
);

#[test]
fn a_quick_stop_or_start_is_seen_whole_or_not_at_all() {
    QUICK_STOP.holds();
    QUICK_START.holds();
}

#[test]
fn a_stack_that_is_as_it_was_hides_no_call() {
    race(WARM, &[Stop("a"), Start("a")]).holds();
    race(QUICK_START.before, &[Start("a"), Stop("a")]).holds();
}

#[test]
fn a_stop_on_the_general_path_is_seen_whole_or_not_at_all() {
    FULL_STOP.holds();
}

#[test]
fn an_owner_that_waits_for_the_trace_is_idle_only_until_it_goes_on() {
    WAITING_STOP.holds();
}

#[test]
fn a_new_edge_is_seen_whole_or_not_at_all() {
    race(&[], &[Start("a")]).holds();
}

#[test]
fn a_value_is_seen_whole_or_not_at_all() {
    VALUE.holds();
}

#[test]
fn the_stop_of_a_skipped_start_loses_no_children() {
    SKIPPED_STOP.holds();
}

#[test]
fn a_skipped_start_that_comes_again_has_its_children_once() {
    race(SKIPPED_STOP.before, &[Stop("s"), Skip("s")]).holds();
}

#[test]
fn a_frame_that_is_being_filled_for_a_skipped_start_is_no_call() {
    race(&[Start("a"), Skip("s")], &[Stop("s"), Skip("t")]).holds();
}

#[test]
fn a_purge_is_seen_whole_or_not_at_all() {
    race(&[Start("a"), Stop("a")], &[Purge]).holds();
}

#[test]
fn a_stack_may_grow_while_it_is_read() {
    race(&[Start("a"); 14], &[Start("a")]).holds();
}

#[test]
fn a_reader_that_insists_gets_a_whole_copy_and_the_owner_goes_on() {
    Race {
        insists: true,
        ..QUICK_STOP
    }
    .holds();
}

#[test]
fn each_ordering_is_needed() {
    const STACK: &str = "src/measure/recorder/stack.rs";
    const COPY: &str = "src/measure/reading/copy.rs";
    const TRACE: &str = "src/measure/trace_buffer/buffer.rs";
    for (race, file, text) in [
        (QUICK_STOP, STACK, "fence(Release);\n        compiler_fence"),
        (FULL_STOP, STACK, "fence(Release);\n        Some(Mark"),
        (QUICK_STOP, STACK, "mark.store(0, Release)"),
        (QUICK_STOP, STACK, "mark.load(Acquire)"),
        (QUICK_STOP, COPY, "fence(Acquire);\n        (is_idle()"),
        (VALUE, COPY, "fence(Acquire);\n        activity"),
        (WAITING_STOP, TRACE, "fence(Release)"),
    ] {
        race.needs(file, text);
    }
}

/// What a program may do to its stack next.
fn choices(so_far: &[Step]) -> Vec<Step> {
    let mut open = Vec::new();
    for step in so_far {
        match *step {
            Start(name) | Skip(name) => open.push(name),
            Stop(_) => _ = open.pop(),
            _ => {}
        }
    }
    let mut all = vec![Start("u"), Start("b"), Skip("s"), Skip("t")];
    all.extend(open.last().map(|name| Stop(name)));
    // It would keep another timer from being throttled, in all tests.
    all.extend((open.last() == Some(&"p")).then_some(Parameter));
    all
}

#[test]
#[ignore = "it is slow; `make interleavings` runs it"]
fn any_two_probes_are_seen_whole_or_not_at_all() {
    let calls = [Start("u"), Stop("u")].repeat(6);
    let in_parameter = &SKIPPED_STOP.before[..2];
    for (throttles, before) in [
        (false, [&[Start("p")], &calls[..4]].concat()),
        (false, SKIPPED_STOP.before.to_vec()),
        (
            true,
            [in_parameter, &calls, &[Start("u"), Start("b"), Stop("b")]].concat(),
        ),
    ] {
        let before = &*before.leak();
        for first in choices(before) {
            for second in choices(&[before, &[first]].concat()) {
                println!("{before:?}, then {first:?} and {second:?}");
                let race = Race {
                    throttles,
                    ..race(before, vec![first, second].leak())
                };
                race.note_moments();
                assert_holds_as_far_as_tried(race);
            }
        }
    }
}

/// The models do not see plain fields. Miri does, when it runs this.
#[test]
fn a_reader_on_another_core_finds_new_rows_whole() {
    const CALLS: u64 = if cfg!(miri) { 5 } else { 300 };
    let recorder = Recorder::create(Rules::default());
    let timers = Vec::from_iter((0..CALLS).map(|number| new_timer(&number.to_string())));
    let calls_in = |reading: Reading| {
        let rows = reading.by_timer();
        let sum = |of: fn(&Totals) -> u64| rows.iter().map(|row| of(&row.1)).sum::<u64>();
        assert_eq!(sum(|it| it.calls), sum(|it| it.child_calls) + 1);
        assert_eq!(sum(|it| it.exclusive), rows[0].1.inclusive);
        rows.iter().filter(|row| row.1.calls == 3).count() as u64
    };
    std::thread::scope(|scope| {
        let thread = scope.spawn(|| {
            // SAFETY: no other thread records.
            let owner = unsafe { Owner::assume(recorder) };
            for &timer in timers.iter().flat_map(|timer| [timer; 3]) {
                overhead::start(owner, timer, true);
                overhead::stop(owner, timer);
                std::thread::yield_now();
            }
        });
        while !thread.is_finished() {
            recorder.try_read(Detail::Everything).map(calls_in);
        }
    });
    assert_eq!(calls_in(recorder.read(Detail::Everything)), CALLS);
}
