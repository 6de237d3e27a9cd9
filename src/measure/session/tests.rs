//! The general path's rarer work, on a fake clock.

use std::sync::atomic::AtomicPtr;

use super::{Owner, Session};
use crate::measure::clock::FAKE;
use crate::measure::names::{Description, registry};
use crate::measure::{Detail, Lead, Timer};
use crate::settings::Rules;

fn timer(name: &str) -> &'static Timer {
    registry::register(&Description::named(format!("rare {name}").as_bytes()))
}

/// Its root starts at 1, and then each timer ten ticks after the last.
fn with_running(names: &[&str]) -> Owner {
    FAKE.set(Some(1));
    let owner = Owner::unlisted(Rules::default());
    for (place, name) in (1..).zip(names) {
        at(owner, 10 * place, |session| session.start(timer(name)));
    }
    owner
}

fn at(owner: Owner, ticks: u64, work: impl FnOnce(&mut Session)) {
    FAKE.set(Some(ticks));
    owner.with_session(work).unwrap();
}

/// Each timer's calls, exclusive and inclusive ticks at 100, without the root's.
fn rows(owner: Owner) -> Vec<[u64; 3]> {
    FAKE.set(Some(100));
    let rows = owner.recorder().read(Detail::Totals).by_timer();
    Vec::from_iter((rows[1..].iter()).map(|(_, it)| [it.calls, it.exclusive, it.inclusive]))
}

#[test]
fn calls_that_are_cut_short_end_then_and_their_stops_change_nothing() {
    let owner = with_running(&["a", "b"]);
    at(owner, 50, Session::cut_short);
    at(owner, 60, |session| session.stop(timer("b")));
    assert_eq!(rows(owner), [[1, 10, 40], [1, 30, 30]]);
}

#[test]
fn an_abandoned_call_has_no_time_of_its_own_and_the_root_is_never_one() {
    let owner = with_running(&["a", "b"]);
    at(owner, 50, |session| session.abandon(timer("b")));
    at(owner, 60, |session| session.abandon(registry::root()));
    assert_eq!(rows(owner), [[1, 90, 90], [1, 0, 0]]);
    let root = owner.recorder().read(Detail::Totals).by_timer()[0].1;
    assert_eq!((root.calls, owner.recorder().running_now().len()), (1, 2));
}

#[test]
fn a_stop_of_ours_has_the_moment_that_it_is_given() {
    let owner = with_running(&["a"]);
    for _ in 0..2 {
        at(owner, 50, |session| {
            session.stop_if_running(timer("a"), Some(30))
        });
    }
    assert_eq!(rows(owner), [[1, 20, 20]]);
}

#[test]
fn a_timer_of_ours_stops_though_a_later_one_was_left_running() {
    let owner = with_running(&["a", "b"]);
    at(owner, 50, |session| {
        session.stop_if_running(timer("a"), None)
    });
    assert_eq!(rows(owner), [[1, 10, 40], [1, 30, 30]]);
}

#[test]
fn a_handlers_calls_are_added_at_the_next_probe() {
    let owner = with_running(&["a"]);
    at(owner, 20, |_| {
        for (ticks, step) in [(21, Some(timer("b"))), (25, None)] {
            FAKE.set(Some(ticks));
            assert!(owner.with_session(|_| ()).is_none());
            owner.keep_for_later(step);
        }
    });
    at(owner, 30, |session| session.stop(timer("a")));
    assert_eq!(rows(owner), [[1, 16, 20], [1, 4, 4]]);
    assert_eq!(owner.recorder().dropped_probes(), 0);
}

#[test]
fn a_helpers_last_wait_ends_with_its_region() {
    static SAMPLES: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());
    let (owner, lead) = (
        with_running(&["a"]),
        Box::leak(Box::new(Lead::of(&SAMPLES))),
    );
    owner.recorder().help.begin(lead, 3, 5);
    owner.recorder().begin_last_wait();
    assert_eq!(rows(owner), [[1, 90, 90]]);
    lead.end(3, 40, std::iter::empty);
    assert_eq!(rows(owner), [[1, 30, 30]]);
}

#[test]
fn a_purge_forgets_what_was_allocated() {
    let owner = with_running(&["a"]);
    let tally = owner.find_heap_tally().unwrap();
    tally.allocated.record(8);
    at(owner, 50, |session| session.forget_before(50));
    assert_eq!(tally.allocated.summary().count, 0);
}

#[test]
fn a_parameters_value_has_one_row_however_often_it_is_set() {
    let owner = with_running(&["a"]);
    for value in [4, 5, 4, 4] {
        at(owner, 20, |session| session.set_parameter(b"n", value));
    }
    let rows = owner.recorder().read(Detail::Everything).parameters;
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.value)), [4, 5]);
}

#[test]
fn a_purge_forgets_what_the_counters_gave_an_edge() {
    let owner = with_running(&["a"]);
    at(owner, 20, |session| {
        let (edge, arena) = (session.frames.top().edge.get(), session.private().arena);
        let account = &edge.extra(arena).accounts.open(arena, 1)[0];
        account.inclusive.add(9);
        session.forget_before(20);
        assert_eq!(account.inclusive.get(), 0);
    });
}
