//! One process: what it leaves, and that it runs as it would without checkpoints.

use tau_format::runs::keys::FINAL;

use super::{STATUSES, assert_has};
use crate::harness::{ProfileExt, ROOT, Workshop, available, have};

/// A heap that grows asks for a checkpoint long before the first one that is due by the clock.
const EAGER: &str = "TAU_HEAP_CHECKPOINT_MB=20 TAU_STATUS_SECONDS=0.001 tauprof run --memory";

fn shop() -> Workshop {
    let shop = Workshop::new("live");
    shop.sh("cc -g -O1 -Wall -Wextra -Werror serial.c -o serial");
    shop
}

fn files(shop: &Workshop) -> String {
    shop.sh("find . -name '.tau-*.tmp' -o -name 'status' -o -name '*.0.0.*' | sort")
}

#[test]
fn a_job_that_is_killed_for_its_memory_shows_who_held_it() {
    let shop = shop();
    let steps = "hoard hoard hoard hoard hoard hoard await profile.0.0.0 die";
    shop.sh(&format!("tauprof run --memory ./serial {steps} || true"));
    let report = shop.sh("tauprof report --view memory");
    assert_has(&report, &["did not finish", "hoard", "serial.c:30"]);
}

#[test]
fn an_idle_program_tells_where_it_sleeps_with_or_without_samples() {
    let shop = shop();
    let job = "TAU_CHECKPOINT_SECONDS=0.2 tauprof run --live ./serial await profile.0.0.0 hang";
    shop.stop_at(job, &["pause .*asleep, for"], "KILL");
    assert_has(
        &shop.top("--stacks"),
        &["serial.c:39 asleep", " hang serial.c:39"],
    );
    assert_has(&shop.sh("tauprof report"), &["Partial", "serial.c:39"]);

    let job = "TAU_STATUS_SECONDS=0.1 tauprof run --no-sampling ./serial hang";
    shop.sh("rm -r .tau-runs profile.*");
    shop.stop_at(job, &["(no timer) *asleep"], "KILL");
    assert_has(
        &shop.sh("! tauprof report"),
        &["has left no profile", "asleep"],
    );
}

#[test]
fn a_busy_program_has_its_recent_functions_and_is_not_said_to_hang() {
    let shop = shop();
    let job = "TAU_STATUS_SECONDS=0.2 tauprof run ./serial burn 100";
    shop.stop_at(job, &["burn .*serial.c:.* running", "% .* burn"], "KILL");
    assert!(!shop.top("").contains("No thread"));
}

#[test]
fn a_program_with_one_thread_stays_one_and_leaves_only_its_profile() {
    let shop = shop();
    for flags in ["", "--no-sampling"] {
        let steps = format!("await {STATUSES} hoard await profile.0.0.0 alone");
        let profile = shop.profile_from(&format!("{EAGER} {flags} ./serial {steps}"));
        assert_eq!(profile.attribute(FINAL), "yes");
        assert_eq!(files(&shop), "./profile.0.0.0\n");
    }
}

#[test]
fn a_library_that_stands_in_for_libc_is_called_only_on_threads_that_have_its_variables() {
    let shop = shop();
    let checked = include_str!("../../../src/sys/thread_storage.rs");
    let imports = shop.sh("readelf -W --dyn-syms $TAU/lib/libtau.so.0 | sed -n 's/.* FUNC .* UND \\([^@]*\\)@GLIBC.*/\\1/p'");
    // The loader's own functions ask who has called them, and a thread-local variable needs `malloc`.
    let can_stand_in = |name: &&str| {
        !["dl", "__cxa", "__tls", "__register", "gnu_get"]
            .iter()
            .any(|it| name.starts_with(it))
            && !["alloc", "free"].iter().any(|it| name.contains(it))
    };
    let is_unchecked = |name: &&str| !checked.contains(&format!("{name} as _")) && *name != "statx";
    let unchecked = Vec::from_iter(imports.lines().filter(can_stand_in).filter(is_unchecked));
    assert!(unchecked.contains(&"getenv"));
    // One that is checked gets an ordinary thread. The others are never called on ours.
    for names in [&["memset"][..], &["statx"], &unchecked] {
        let lines = String::from_iter(names.iter().map(|name| format!("STAND_IN({name})\n")));
        std::fs::write(shop.path().join("names.h"), lines).unwrap();
        shop.sh("cc -shared -fPIC -fno-builtin stand_in.c -o stand_in.so");
        let job = format!("{EAGER} ./serial burn 0.15 hoard await profile.0.0.0");
        let profile = shop.profile_from(&format!("LD_PRELOAD=$PWD/stand_in.so {job}"));
        assert_eq!(profile.attribute(FINAL), "yes", "{names:?}");
    }
}

#[test]
fn the_child_of_a_program_that_has_restricted_its_system_calls_gets_no_thread() {
    assert_eq!(shop().sh("tauprof run --no-sampling ./serial sandbox"), "");
}

#[test]
fn counters_go_on_counting_through_a_checkpoint() {
    let shop = shop();
    let file = "MULTI__page-faults/profile.0.0.0";
    let job = format!("{EAGER} --metrics TIME,page-faults ./serial hoard");
    if available("perf_event_open", shop.sh(&job).is_empty()) {
        assert_eq!(shop.sh(&format!("rm {file}; {job} await {file} hoard")), "");
        assert!(shop.profile(file).timer(ROOT).values[0].inclusive > 0.0);
    }
}

#[test]
fn a_driver_gives_the_names_of_its_checkpoints_to_the_program_that_it_starts() {
    let shop = shop();
    let driver = "TAU_CHECKPOINT_SECONDS=0.05 tauprof run ./serial await profile.0.0.0 start";
    for program in ["./serial burn 0.3", "./serial burn 0.3 sleep 0.2"] {
        let profile = shop.profile_from(&format!("{driver} '{program}' sleep 0.2"));
        assert_eq!(profile.attribute("Command Line"), program);
        assert_eq!(files(&shop), "./profile.0.0.0\n");
    }
}

#[test]
fn a_full_file_system_costs_only_the_checkpoint() {
    let shop = shop();
    let steps = format!("await {STATUSES} fill hoard sleep 1 empty");
    let said = shop.sh(&format!("{EAGER} ./serial {steps}"));
    assert_has(
        &said,
        &["a checkpoint could not be written", "File too large"],
    );
    assert_eq!(said.lines().count(), 1);
    assert_eq!(files(&shop), "./profile.0.0.0\n");
}

#[test]
fn a_file_system_that_stalls_does_not_hold_up_a_fork() {
    if have("strace") {
        let shop = shop();
        let stalling = "strace -f -o log -e trace=pwrite64 -e inject=pwrite64:delay_enter=1s";
        let hidden = "'.tau-runs/*/gate/.tau-*'";
        let steps = format!("hoard await {hidden} fork see {hidden} start 'touch went_on' die");
        let job = "env TAU_HEAP_CHECKPOINT_MB=20 tauprof run --memory";
        shop.sh(&format!(
            "{stalling} {job} ./serial {steps} || test -f went_on"
        ));
    }
}
