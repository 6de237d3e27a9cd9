//! Threads that the sampler knows before their first probe.

use super::{has_samples, milliseconds_in};
use crate::harness::{Launch, ProfileExt, Program, ROOT};

fn case(name: &str) -> Launch {
    (Program::new("sampling/arrivals.c").case(name)).env("TAU_SAMPLING", "1")
}

#[test]
fn a_root_covers_all_that_its_samples_stand_for() {
    let launch = case("between_sleeps").env("TAU_EBS_PERIOD", "100000");
    launch.check(|run| {
        let worker = run.profile("profile.0.0.1");
        let root = worker.timer(ROOT).values[0].inclusive / 1e3;
        let sampled = milliseconds_in(worker, &[]);
        assert!(sampled <= root, "{sampled} ms of samples in {root} ms");
    });
}

#[test]
fn a_dump_within_the_first_probe_makes_no_second_profile() {
    case("during_a_dump").check(|run| {
        assert_eq!(run.profiles_from("profile.").len(), 2);
        let worker = run.profile("profile.0.0.1");
        assert!(has_samples(worker) && worker.timer("late").calls == 1);
    });
}
