//! Messages between ranks, and their clocks.

use std::collections::BTreeMap;

use serde_json::Value;

use super::timeline;
use crate::harness::{Launch, Mpi, Run};

const MESSAGES: usize = 5 * (4 + 4 + 2);

fn exchange(mpi: Mpi) -> Launch {
    (mpi.case("tracing/ranks.c", "exchange", 4)).env("TAU_TRACE", "1")
}

/// How many microseconds each message took, and the export's warnings.
pub fn flights(run: &Run) -> (Vec<i64>, String) {
    let (events, warnings) = timeline(&run.path("."), "");
    let ends = |flow: &str| -> BTreeMap<String, &Value> {
        let ends = events.iter().filter(|event| event[flow] == true);
        ends.map(|end| (end["bind_id"].to_string(), end)).collect()
    };
    let (sends, receives) = (ends("flow_out"), ends("flow_in"));
    assert_eq!((sends.len(), receives.len()), (MESSAGES, MESSAGES));
    let flights = receives.iter().map(|(arrow, receive)| {
        let (send, number) = (sends[arrow], |value: &Value| value.as_i64().unwrap());
        assert_eq!(number(&send["args"]["to"]) + 1, number(&receive["pid"]));
        let facts = |end: &Value| ["tag", "bytes"].map(|fact| number(&end["args"][fact]));
        assert_eq!(facts(send), facts(receive));
        assert!([[1, 4], [100_000, 800], [2, 12]].contains(&facts(send)));
        assert_eq!(send["args"]["communicator"] == 0, facts(send)[0] < 3);
        number(&receive["ts"]) - number(&send["ts"])
    });
    (flights.collect(), warnings)
}

#[test]
fn every_receive_matches_a_send_that_precedes_it() {
    for mpi in Mpi::each() {
        exchange(mpi).check(|run| {
            let (flights, warnings) = flights(run);
            assert!(flights.iter().all(|&micros| micros >= 0), "{flights:?}");
            assert_eq!(warnings, "");
        });
    }
}

#[test]
fn clocks_that_differ_are_reported_or_else_synchronized() {
    const HALF_THE_SKEW: i64 = 500_000_000;
    for mpi in Mpi::each() {
        let skewed = exchange(mpi).env("SKEW", "1000");
        skewed.check(|run| {
            let (flights, warnings) = flights(run);
            assert!(flights.iter().any(|&micros| micros < -HALF_THE_SKEW));
            assert!(warnings.contains("before they are sent"), "{warnings}");
        });
        skewed.env("TAU_SYNCHRONIZE_CLOCKS", "1").check(|run| {
            let flights = flights(run).0;
            assert!(flights.iter().all(|micros| micros.abs() < HALF_THE_SKEW));
            let (events, _) = timeline(&run.path("."), "");
            let mut times = events.iter().filter_map(|event| event["ts"].as_i64());
            assert!(times.all(|time| time < HALF_THE_SKEW));
        });
    }
}
