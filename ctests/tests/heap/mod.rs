//! `tauprof run --memory`, and its view.

use std::path::Path;

use crate::harness::{
    Launch, Link, ProfileExt, Program, Run, Workshop, assert_close, available, have,
};
use crate::io::{report, rows_of, total, under_launcher};

fn case(name: &str) -> Launch {
    under_launcher(Program::new("heap/blocks.c").case(name), "--memory")
}

/// What to preload for glibc's, and for each other that is installed.
fn allocators() -> impl Iterator<Item = String> {
    let folder = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let others =
        ["libjemalloc.so.2", "libtcmalloc_minimal.so.4"].map(|name| format!("{folder}/{name}"));
    let others = others
        .into_iter()
        .filter(|path| available(path, Path::new(path).exists()));
    [String::new()].into_iter().chain(others)
}

/// The bytes, their margin and the blocks of the view's rows of one kind whose path has the text.
fn held(run: &Run, kind: &str, text: &str) -> [u64; 3] {
    let mut rows = rows_of(run, "memory");
    rows.retain(|row| {
        row["kind"] == kind && row["path"].as_str().unwrap_or_default().contains(text)
    });
    ["bytes", "bytes_margin", "blocks"]
        .map(|key| rows.iter().filter_map(|row| row[key].as_u64()).sum())
}

fn blocks_and_bytes(run: &Run, event: &str) -> (u64, u64) {
    (run.main().event(event).count, total(run, event))
}

#[test]
fn every_function_counts_what_was_asked_for_over_any_allocator() {
    for allocator in allocators() {
        let launch = case("every_function").env("LD_PRELOAD", &allocator);
        let run = launch
            .env(
                "TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD",
                i64::MAX.to_string(),
            )
            .any_stderr()
            .run(Link::Shared);
        let all = 511 + 6 + 40_000 + 5_000_000_000;
        assert_eq!(
            blocks_and_bytes(&run, "Heap Allocate : allocates"),
            (12, all)
        );
        assert_eq!(blocks_and_bytes(&run, "Heap Free : grows"), (1, 1));
        assert_eq!(blocks_and_bytes(&run, "Heap Allocate : grows"), (1, 1000));
        assert_eq!(blocks_and_bytes(&run, "Heap Free : frees"), (12, all + 999));
        assert!(
            run.main()
                .events
                .iter()
                .all(|row| !row.name.contains("fails"))
        );
        assert_eq!(held(&run, "at_end", "every_function"), [0; 3]);
    }
}

#[test]
fn new_and_delete_count_once_and_still_throw() {
    let program = Program::new("heap/operators.cpp")
        .compiler("c++")
        .flags(&["-std=c++17"]);
    let module = program
        .clone()
        .flags(&["-shared", "-fPIC"])
        .build(Link::Without);
    let host = Program::new("heap/host.c")
        .launch()
        .args(&[module.to_str().unwrap()]);
    for allocator in allocators() {
        for launch in [program.clone().launch(), host.clone()] {
            let launch = under_launcher(launch, "--memory").env("LD_PRELOAD", &allocator);
            let run = launch.any_stderr().run(Link::Without);
            assert_eq!(
                held(&run, "at_end", "keep [operators.cpp"),
                [1_000_000, 0, 4]
            );
            let [allocated, freed] = ["Heap Allocate", "Heap Free"].map(|event| total(&run, event));
            assert!(
                (2_000_000..2_150_000).contains(&allocated)
                    && (1_000_000..1_050_000).contains(&freed)
            );
        }
    }
}

#[test]
fn a_module_keeps_the_operators_that_it_has_brought() {
    let module = Program::new("heap/own_new.cpp").flags(&["-shared", "-fPIC", "-fno-inline"]);
    let module = module.build(Link::Without);
    let host = Program::new("heap/host.c")
        .launch()
        .args(&[module.to_str().unwrap()]);
    assert!(
        total(
            &under_launcher(host, "--memory").run(Link::Without),
            "Heap Allocate"
        ) >= 8
    );
}

#[test]
fn a_leak_checker_keeps_its_verdict() {
    let script = "echo 'int main(void) { return 0; }' | gcc -fsanitize=address -x c -
                  tauprof run --memory ./a.out; ls profile.*";
    let said = Workshop::new("launcher").sh(script);
    assert!(said.contains("the heap is not measured") && said.ends_with("profile.0.0.0\n"));
}

#[test]
fn fortrans_arrays_are_held_by_their_line() {
    if have("gfortran") {
        let program = Program::new("heap/arrays.f90").compiler("gfortran");
        let run = under_launcher(program.launch(), "--memory").run(Link::Without);
        assert_eq!(held(&run, "at_peak", "[arrays.f90:5]"), [4_000_000, 0, 1]);
    }
}

fn assert_peak(run: &Run) {
    assert_eq!(held(run, "at_peak", "grid [blocks.c"), [40_000_000, 0, 4]);
    assert_eq!(held(run, "at_peak", "halo [blocks.c"), [2_500_000, 0, 100]);
    assert_eq!(
        held(run, "at_peak", "setup => main ["),
        [42_500_000, 0, 104]
    );
    assert_eq!(held(run, "at_peak", "early ["), [0; 3]);
    let peak = held(run, "peak", "")[0];
    assert_eq!(peak, held(run, "at_peak", "")[0]);
    // libc has a few blocks of its own.
    assert!((42_500_000..42_505_000).contains(&peak), "{peak}");
}

#[test]
fn the_peak_has_its_holders_and_the_end_its_leaks() {
    case("peak").check(|run| {
        assert_peak(run);
        assert_eq!(held(run, "at_end", "leaks => "), [2100, 0, 3]);
        assert_eq!(held(run, "not_freed", "")[0], held(run, "at_end", "")[0]);
        assert_eq!(
            blocks_and_bytes(run, "MEMORY LEAK! Heap Allocate : leaks"),
            (3, 2100)
        );
        assert_close(
            run.main().event("Heap Memory Used (KB)").max,
            42.5e6 / 1024.0,
            1e-3,
        );
        let text = report(run, "--view memory");
        assert!(
            text.contains("42.5 MB, after ") && text.contains("lost [blocks.c:"),
            "{text}"
        );
        assert!(report(run, "--view summary").contains("grid [blocks.c:"));
        assert!(
            report(run, "--view memory --format csv")
                .contains("\nallocated,setup,42500000,0,104\n")
        );
    });
}

#[test]
fn the_holders_are_the_same_with_other_settings() {
    for (name, value) in [
        ("TAU_SAMPLING", "0"),
        ("TAU_TRACK_HEAP", "1"),
        ("TAU_EBS_RESOLUTION", "file"),
    ] {
        let run = case("peak").env(name, value).run(Link::Shared);
        assert_peak(&run);
        if name == "TAU_TRACK_HEAP" {
            let growth = run
                .main()
                .event("Increase in Heap Memory (KB) : setup")
                .mean;
            assert_close(growth, 42.5e6 / 1024.0, 1e-9);
        }
    }
}

#[test]
fn stacks_are_whole_where_the_kernel_reads_no_memory_for_us() {
    assert_peak(
        &case("peak_in_a_sandbox")
            .env("TAU_SAMPLING", "0")
            .run(Link::Shared),
    );
}

#[test]
fn a_crash_keeps_the_peaks_holders_and_claims_no_leak() {
    let run = case("peak_then_crash")
        .dies_by(libc::SIGABRT)
        .any_stderr()
        .run(Link::Shared);
    assert_peak(&run);
    assert!(
        run.main()
            .events
            .iter()
            .all(|row| !row.name.contains("LEAK"))
    );
}

#[test]
fn a_large_heap_leaves_its_holders_before_it_is_killed() {
    let run = case("killed").dies_by(libc::SIGKILL).run(Link::Shared);
    let [bytes, _, blocks] = held(&run, "at_peak", "grid [blocks.c");
    assert!(blocks >= 26 && bytes == blocks * 10_000_000);
    assert!(report(&run, "--view memory").contains("written before the program's end"));
}

#[test]
fn many_small_blocks_have_exact_totals_and_holders_within_their_margins() {
    let run = case("many_small_blocks").run(Link::Shared);
    assert_close(held(&run, "peak", "")[0] as f64, 66e6, 0.003);
    for thread in ["profile.0.0.1", "profile.0.0.2"] {
        assert_eq!(run.profile(thread).event("Heap Allocate").count, 750_000);
    }
    for (function, expected) in [("node [", 16_500_000), ("text [", 49_500_000)] {
        let [bytes, margin, _] = held(&run, "at_peak", function);
        // Twice the margin is four deviations.
        assert!(
            bytes.abs_diff(expected) < 2 * margin && margin < expected / 3,
            "{bytes} ± {margin}"
        );
    }
    assert!(held(&run, "not_freed", "")[0] < 5000);
}

#[test]
fn errno_flags_and_a_small_stack_are_as_without_us() {
    let run = case("host_state")
        .env("TAU_HEAP_SAMPLE_BYTES", "0")
        .run(Link::Shared);
    assert_eq!(held(&run, "at_peak", "halo ["), [25_000, 0, 1]);
    assert_eq!(run.main().event("Heap Sample Spacing (bytes)").max, 0.0);
}

#[test]
fn a_child_has_its_parents_blocks_but_its_own_peak_and_counts() {
    let run = case("children").run(Link::Shared);
    let [child] = run.profiles_from("child_")[..] else {
        panic!("{:?}", run.files)
    };
    assert_close(child.event("Heap Peak (bytes)").max, 10_025_000.0, 1e-3);
    let sizes = ["Heap Allocate", "Heap Free"].map(|event| child.event(event).mean);
    assert_eq!(sizes, [25_000.0, 1e7]);
}

#[test]
fn a_purge_forgets_the_counts() {
    assert_eq!(
        blocks_and_bytes(&case("purge").run(Link::Shared), "Heap Allocate"),
        (5, 3500)
    );
}

#[test]
fn a_heap_that_is_out_of_reach_or_not_asked_for_gets_a_message() {
    let launch = under_launcher(Program::new("heap/own_malloc.c").launch(), "--memory");
    let run = launch
        .says(&["heap is not measured", "malloc of its own"])
        .run(Link::Without);
    run.main().has_events(&[]);
    let launch = Program::new("heap/blocks.c")
        .case("purge")
        .env("TAU_TRACK_MEMORY_LEAKS", "1");
    launch
        .says(&["TAU_TRACK_MEMORY_LEAKS", "--memory"])
        .run(Link::Shared);
}

#[test]
fn tau_exec_measures_a_scripts_program_and_not_its_tools() {
    let shop = Workshop::new("launcher");
    shop.sh("printf 'ls >list\\ndd if=/dev/zero of=/dev/null bs=20M count=1 status=none\\ncat list >copy\\n' >job");
    let profile = shop.profile_from("tau_exec -memory -io sh job");
    assert_close(
        profile.event("Heap Peak (bytes)").max,
        20.0 * 1048576.0,
        0.01,
    );
    assert!(shop.profiles("child_").is_empty());
}
