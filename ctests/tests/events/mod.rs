//! User events, context events and message sizes.

use crate::harness::{Launch, ProfileExt};

fn case(name: &str) -> Launch {
    crate::harness::case("events/events.c", name)
}

#[test]
fn an_event_is_its_name() {
    case("plain").check(|run| {
        run.main().has_events(&[
            ("energy", &[-2.5, 1e-3, 6e7]),
            ("debt", &[-3.0]),
            ("final", &[1.0, 2.0]),
        ]);
    });
}

#[test]
fn context_events_add_a_row_for_each_stack() {
    let all = ("request", &[1.0, 2.0, 4.0, 8.0][..]);
    case("context").check(|run| {
        run.main().has_events(&[
            all,
            ("request : load", &[1.0, 8.0]),
            ("request : load => parse", &[2.0, 4.0]),
        ]);
    });
    case("context")
        .env("TAU_CALLPATH_DEPTH", "0")
        .check(|run| run.main().has_events(&[all]));
    case("context")
        .env("TAU_CALLPATH", "1")
        .env("TAU_CONTEXT_ROWS", "off")
        .check(|run| {
            run.main().has_events(&[all]);
            assert!(run.main().timer("load => parse").calls > 0);
        });
}

#[test]
fn a_context_is_at_most_the_innermost_100_frames() {
    let name = format!("request : {}", ["near"; 100].join(" => "));
    case("deep_context").check(|run| {
        run.main()
            .has_events(&[("request", &[1.0]), (&name, &[1.0])])
    });
}

#[test]
fn a_disabled_statistic_is_written_as_zero() {
    case("disabled_statistics").check(|run| {
        let statistics = |name| {
            let row = run.main().event(name);
            (row.count, [row.min, row.max, row.mean, row.sum_of_squares])
        };
        assert_eq!(statistics("no min"), (2, [0.0, 4.0, 3.0, 20.0]));
        assert_eq!(statistics("no max"), (2, [2.0, 0.0, 3.0, 20.0]));
        assert_eq!(statistics("no mean"), (2, [2.0, 4.0, 0.0, 20.0]));
        assert_eq!(statistics("no deviation"), (2, [2.0, 4.0, 3.0, 0.0]));
        assert_eq!(statistics("count only"), (1, [0.0; 4]));
    });
}

#[test]
fn values_that_are_not_finite_are_refused() {
    case("not_finite")
        .says(&["ratio"])
        .says(&["ratio"])
        .check(|run| {
            run.main().has_events(&[("ratio", &[1.0, 3.0])]);
        });
}

#[test]
fn the_data_counters_need_no_mpi() {
    case("collectives").check(|run| {
        run.main().has_events(&[
            ("Message size for broadcast", &[1.0]),
            ("Message size for reduce", &[2.0]),
            ("Message size for all-to-all", &[3.0]),
            ("Message size for scatter", &[4.0]),
            ("Message size for gather", &[5.0]),
            ("Message size for all-reduce", &[6.0]),
            ("Message size for all-gather", &[7.0]),
            ("Message size for reduce-scatter", &[8.0]),
            ("Message size for scan", &[9.0, 2147483647.0]),
        ]);
    });
}

#[test]
fn point_to_point_sizes_are_split_by_peer_on_request() {
    let totals: [(&str, &[f64]); 2] = [
        ("Message size sent to all nodes", &[100.0, 300.0]),
        ("Message size received from all nodes", &[50.0]),
    ];
    let matrix: [(&str, &[f64]); 4] = [
        ("Message size sent to node 2", &[100.0]),
        ("Message size sent to node 2 : halo => send", &[100.0]),
        ("Message size sent to node 5", &[300.0]),
        ("Message size sent to node 5 : halo => send", &[300.0]),
    ];
    case("messages").check(|run| run.main().has_events(&totals));
    case("messages")
        .env("TAU_COMM_MATRIX", "1")
        .check(|run| run.main().has_events(&[&totals[..], &matrix].concat()));
}

#[test]
fn threads_may_register_the_same_event_at_once() {
    case("racing_registration").check(|run| {
        assert_eq!(run.profiles.len(), 16);
        for profile in run.profiles.values() {
            profile.has_events(&[
                ("plain", &[1.0]),
                ("placed", &[2.0]),
                ("placed : timer", &[2.0]),
            ]);
        }
    });
}

#[test]
fn muse_says_once_that_it_is_unavailable() {
    case("muse")
        .says(&["MUSE"])
        .check(|run| run.main().has_events(&[]));
}
