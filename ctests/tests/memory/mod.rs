//! Heap and headroom tracking.

use std::thread;

use crate::harness::{Launch, Link, ProfileExt, assert_close};

const HEAP: &str = "Heap Memory Used (KB)";
const HEADROOM: &str = "Memory Headroom Left (MB)";

fn case(name: &str) -> Launch {
    crate::harness::case("memory/memory.c", name)
}

#[test]
fn a_heap_above_four_gigabytes_is_measured_or_said_not_to_be() {
    // SAFETY: the name is a string.
    if unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"mallinfo2".as_ptr()) }.is_null() {
        let launch = case("large_heap").says(&[HEAP, "is not recorded"]);
        return launch.check(|run| assert_eq!(run.main().event(HEAP).count, 1));
    }
    case("large_heap").check(|run| {
        let heap = run.main().event(HEAP);
        assert_eq!(heap.count, 2);
        assert_close(heap.max - heap.min, 5.0 * 1024.0 * 1024.0, 0.001);
    });
}

#[test]
fn headroom_follows_the_address_space_limit() {
    case("headroom").check(|run| {
        let headroom = run.main().event(&format!("{HEADROOM} : limited"));
        assert_eq!((headroom.count, run.main().event(HEADROOM).count), (2, 2));
        assert!(
            headroom.max <= 1024.0 && (200.0..=256.0).contains(&headroom.min),
            "{headroom:?}"
        );
    });
}

#[test]
fn tracking_can_be_switched_off_and_on() {
    case("switched_off").check(|run| {
        assert_eq!(
            [HEAP, HEADROOM].map(|name| run.main().event(name).count),
            [1, 1]
        )
    });
}

#[test]
fn periodic_samples_use_no_signal_and_add_no_thread_to_the_profile() {
    let by_call = case("periodic").args(&["set the interval"]);
    let by_setting = case("periodic").env("TAU_INTERRUPT_INTERVAL", "1");
    // Side by side, since they only sleep.
    let runs = thread::scope(|scope| {
        let first = scope.spawn(|| by_call.run(Link::Static));
        [by_setting.run(Link::Shared), first.join().unwrap()]
    });
    for run in runs {
        assert_eq!(run.files, ["profile.0.0.0"]);
        for name in [HEAP, HEADROOM] {
            assert!(run.main().event(name).min > 0.0);
        }
    }
}

#[test]
fn the_footprint_counts_touched_pages() {
    let launch = case("footprint").env("TAU_TRACK_MEMORY_FOOTPRINT", "1");
    launch.env("TAU_INTERRUPT_INTERVAL", "0.02").check(|run| {
        for name in [
            "Memory Footprint (VmRSS) (KB)",
            "Peak Memory Usage Resident Set Size (VmHWM) (KB)",
        ] {
            let megabytes = run.main().event(name).max / 1024.0;
            assert!((64.0..96.0).contains(&megabytes), "{name}: {megabytes}");
        }
    });
}

#[test]
fn a_run_shorter_than_the_interval_has_its_footprint() {
    for name in ["footprint", "footprint_and_exit_on_a_thread"] {
        let launch = case(name).env("TAU_TRACK_MEMORY_FOOTPRINT", "1");
        launch.env("TAU_INTERRUPT_INTERVAL", "1000").check(|run| {
            let resident = run.main().event("Memory Footprint (VmRSS) (KB)");
            assert_eq!(resident.count, 1);
            assert!(resident.max >= 64.0 * 1024.0);
        });
    }
}
