//! Percentiles and throttling.

use tau_format::Distribution;

use crate::harness::{Launch, ProfileExt, ROOT, assert_close, assert_same_time};

fn case(name: &str) -> Launch {
    crate::harness::case("statistics/statistics.c", name)
}

/// Throttles whatever is called 1,000 times, however slow the machine.
fn eagerly_throttled(name: &str) -> Launch {
    case(name)
        .env("TAU_THROTTLE", "1")
        .env("TAU_THROTTLE_NUMCALLS", "1000")
        .env("TAU_THROTTLE_PERCALL", "1000000")
}

/// Minimum, p50, p90, p99 and maximum.
fn summary(spread: Option<&Distribution>) -> [f64; 5] {
    let spread = spread.unwrap();
    [
        spread.min(),
        spread.quantile(0.5),
        spread.quantile(0.9),
        spread.quantile(0.99),
        spread.max(),
    ]
}

#[test]
fn event_percentiles_are_within_four_percent_at_any_scale() {
    let plain = [1.0, 500.0, 900.0, 990.0, 1000.0];
    case("event_values").check(|run| {
        for (name, expected) in [
            ("plain", plain),
            ("tiny", plain.map(|value| value * 1e-150)),
            ("huge", plain.map(|value| value * 1e100)),
            ("negative", plain.map(|value| value - 1001.0)),
            ("both signs", plain.map(|value| value - 900.0)),
            ("constant", [0.3; 5]),
        ] {
            let actual = summary(run.main().event(name).values.as_deref());
            println!("{name}: {actual:?}");
            for (actual, expected) in actual.into_iter().zip(expected) {
                assert_close(actual, expected, 0.04);
            }
        }
    });
}

#[test]
fn timer_percentiles_are_within_four_percent_of_the_programs_own() {
    case("durations").check(|run| {
        let [lower, upper] = [0, 1].map(|column| {
            let bound = |line: &str| line.split(' ').nth(column).unwrap().parse().unwrap();
            let mut bounds: Vec<f64> = run.stdout.lines().map(bound).collect();
            bounds.sort_by(f64::total_cmp);
            [0, 99, 179, 197, 199].map(|rank| bounds[rank])
        });
        let actual = summary(run.main().timer("uneven").durations.as_deref());
        let within =
            |index: usize| (lower[index] * 0.96..=upper[index] * 1.04).contains(&actual[index]);
        assert!((0..5).all(within), "{lower:?} {actual:?} {upper:?}");
    });
}

#[test]
fn throttling_is_off_by_default() {
    case("frequent").check(|run| {
        run.main()
            .has_timers(&[(ROOT, 1, 1), ("driver", 1, 500_000), ("tiny", 500_000, 0)]);
    });
}

#[test]
fn a_throttled_timer_is_marked_and_keeps_an_exact_count() {
    eagerly_throttled("frequent")
        .env("TAU_CALLPATH", "1")
        .check(|run| {
            let row = run.main().timer("tiny [THROTTLED]");
            assert_eq!(
                (row.calls, &*row.groups, &row.durations),
                (500_000, "TAU_DISABLE", &None)
            );
            assert_eq!(run.main().timer("driver").child_calls, 500_000);
            assert_eq!(run.main().timer("driver => tiny").calls, 500_000);
        });
}

#[test]
fn sampled_times_cover_the_calls_not_timed_and_children_fit() {
    eagerly_throttled("frequent_parent").check(|run| {
        let (parent, child) = ("parent [THROTTLED]", "child [THROTTLED]");
        run.main()
            .has_timers(&[(ROOT, 1, 5000), (parent, 5000, 10_000), (child, 10_000, 0)]);
        let [parent, child] = [parent, child].map(|name| run.main().timer(name).values[0]);
        assert!(parent.inclusive > 5000.0 * 20.0 * 0.9, "{parent:?}");
        assert_same_time(parent.exclusive + child.inclusive, parent.inclusive);
    });
}

#[test]
fn slow_timers_and_phases_are_never_throttled() {
    case("frequent_parent")
        .env("TAU_THROTTLE", "1")
        .env("TAU_THROTTLE_NUMCALLS", "1000")
        .check(|run| {
            assert_eq!(run.main().timer("parent").calls, 5000);
        });
    eagerly_throttled("frequent_phase")
        .check(|run| assert_eq!(run.main().timer("phase").calls, 5000));
}

#[test]
fn the_probes_own_cost_is_recorded() {
    case("frequent_phase").check(|run| {
        let names = ["TAU Probe Cost (ns)", "TAU Probe Cost Inside Timer (ns)"];
        let [pair, inside] = names.map(|name| run.main().attribute(name).parse::<f64>().unwrap());
        assert!(pair > 0.0 && inside >= 0.0, "{pair} {inside}");
    });
}
