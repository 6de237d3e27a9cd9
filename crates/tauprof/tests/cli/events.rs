use tau_format::{Distribution, EventRow};

use crate::run::*;

/// The view of one event, which has each value that many times.
fn shown(name: &str, values: &[(f64, u64)]) -> String {
    let sum = |power| -> f64 { (values.iter().map(|it| it.0.powi(power) * it.1 as f64)).sum() };
    let (min, max) = (values[0].0, values[values.len() - 1].0);
    let mut profile = profile(0, &[(ROOT, 1, 1.0, 1.0)]);
    profile.events.push(EventRow {
        name: name.into(),
        count: sum(0) as u64,
        max,
        min,
        mean: sum(1) / sum(0),
        sum_of_squares: sum(2),
        values: Distribution::new(min, max, values.iter().copied()).map(Box::new),
    });
    tauprof(&folder_of(&[profile]), "report --view events")
}

#[test]
fn percentiles_of_sizes_are_sizes() {
    for (sizes, expected) in [
        ([4.0, 4.0, 8.0, 8.0], " 4 4 8 8 "),
        ([1.0, 4.0, 8.0, 16.0], " 1 4 8 16 "),
        ([0.0, 1000.0, 3072.0, 9999.0], " 0 1,000 3,072 9,999 "),
        ([8.0, 2400.0, 65536.0, 1e6], " 8 2,400 65,536 1.00M "),
    ] {
        let values = Vec::from_iter(sizes.into_iter().zip([10, 500, 488, 2]));
        assert_has(&shown("Message size", &values), expected);
    }
}

#[test]
fn a_unit_in_the_name_is_the_values_unit() {
    for (name, value, expected) in [
        ("Memory Footprint (VmRSS) (KB)", 208_000.0, "203 MiB"),
        ("Headroom (MB) at Entry : f(int)", 1536.0, "1.50 GiB"),
        ("Write Bandwidth (MB/s) <file=a (KB)>", 2500.0, "2.50 GB/s"),
        ("Read Time (us)", 208_000.0, "208 ms"),
        ("Cell(s) : step (ms)", 208_000.0, "208k"),
    ] {
        assert_has(&shown(name, &[(value, 1)]), &format!("{expected} {name}"));
    }
}

#[test]
fn values_that_lie_close_get_the_digits_that_tell_them_apart() {
    let out = shown("cells", &[(1_000_000.0, 1), (1_000_990.0, 1)]);
    assert_has(&out, "2 1.0005M 495 1.0000M");
    assert_has(&out, "1.0010M 2.00M cells");
}

#[test]
fn the_deviation_of_large_values_that_lie_close_survives_many_ranks() {
    // Half the ranks have 0 and 6 above the base, and the others 8 and 14: a variance of 9 + 16.
    let of_rank = |rank| {
        let min = 5e9 + f64::from(rank % 2 * 8);
        let mut profile = profile(rank, &[(ROOT, 1, 1.0, 1.0)]);
        profile.events.push(EventRow {
            name: "cells".into(),
            count: 2,
            max: min + 6.0,
            min,
            mean: min + 3.0,
            sum_of_squares: min.powi(2) + (min + 6.0).powi(2),
            values: None,
        });
        profile
    };
    let folder = folder_of(&Vec::from_iter((0..50).map(of_rank)));
    let deviation = json(&folder, "report --format json")["events"][0]["deviation"].as_f64();
    assert!((deviation.unwrap() - 5.0).abs() < 1e-4, "{deviation:?}");
}

#[test]
fn an_event_without_its_maximum_keeps_its_deviation() {
    let mut profile = profile(0, &[(ROOT, 1, 1.0, 1.0)]);
    profile.events.push(EventRow {
        name: "cells".into(),
        count: 2,
        max: 0.0,
        min: 2.0,
        mean: 3.0,
        sum_of_squares: 20.0,
        values: None,
    });
    let report = json(&folder_of(&[profile]), "report --format json");
    assert_eq!(report["events"][0]["deviation"], 1.0);
}
