//! Functions without a timer, in the report of a program that a wrapper built.

use serde_json::Value;

use crate::harness::{Workshop, have};

#[test]
fn a_driver_is_split_among_the_functions_inlined_in_it() {
    let workshop = Workshop::new("function_names");
    for compiler in ["g++", "clang++"].into_iter().filter(|it| have(it)) {
        workshop.sh(&format!(
            "TAU_CXX={compiler} tau_cxx.sh -O2 driver.cpp; ./a.out"
        ));
        let report: Value =
            serde_json::from_str(&workshop.sh("tauprof report --format json")).unwrap();
        let parts = report["parts"].as_array().unwrap();
        let samples = |function: &str| {
            let is_it = |part: &&Value| {
                let starts = |field, start| part[field].as_str().unwrap().starts_with(start);
                starts("timer", "drive(") && starts("name", function)
            };
            parts.iter().find(is_it).unwrap()["samples"]
                .as_f64()
                .unwrap()
        };
        // Samples fall by CPU time, as the program divides its work.
        let ratio = samples("forces") / samples("energy");
        assert!((2.0..4.5).contains(&ratio), "{parts:?}");
        let text = workshop.sh("tauprof report");
        assert_eq!(
            [
                text.matches("forces").count(),
                text.matches("operator[]").count()
            ],
            [1, 0]
        );
    }
}
