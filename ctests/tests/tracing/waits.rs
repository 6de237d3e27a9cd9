//! The waits of a real run, against the program's own clock.

use serde_json::Value;

use super::tauprof;
use crate::harness::Mpi;

#[test]
fn each_wait_is_found_at_its_line_with_its_length_and_cause() {
    for mpi in Mpi::each() {
        let launch = mpi.case("tracing/waits.c", "patterns", 2);
        let launch = launch.env("TAU_TRACE", "1").env("TAU_CALLSITE", "1");
        launch.check(|run| {
            let (status, json, _) = tauprof(&run.path("."), "report --view waits --format json");
            assert_eq!(status, 0);
            let report: Value = serde_json::from_str(&json).unwrap();
            let lines = run.stdout.lines();
            let mut arrivals = Vec::from_iter(lines.map(|line| Vec::from_iter(line.split(','))));
            arrivals.sort();
            assert_eq!(arrivals.len(), 2 * 11);
            let mut agreeing = 0;
            for pair in arrivals.chunks(2) {
                let number = |rank: usize, field: usize| pair[rank][field].parse::<f64>().unwrap();
                let found = |kind: &str, rank: i32| -> f64 {
                    (report["waits"].as_array().unwrap().iter())
                        .filter(|row| row["kind"] == kind && row["rank"] == rank)
                        .filter(|row| row["line"] == number(0, 0) && row["pattern"] == pair[0][1])
                        .map(|row| row["time"].as_f64().unwrap())
                        .sum()
                };
                let (waited, late) = (found("waiting", 0), number(1, 3) - number(0, 3));
                assert!(waited > 0.0 || late < 50e3, "{pair:?}: {json}");
                assert_eq!(waited, found("causing", 1));
                agreeing += usize::from((waited - late).abs() <= 0.02 * late);
            }
            // A rank may lose its core between reading the clock and making its call.
            assert!(agreeing >= 6, "{}{json}", run.stdout);
        });
    }
}
