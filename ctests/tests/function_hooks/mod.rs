//! Programs compiled with `-finstrument-functions`, and in `wrapped` by the wrappers.

mod wrapped;

use tau_format::Profile;

use crate::harness::{Link, Program, ROOT, have};

/// Each row's name without its source locations, and its calls. The root's rows are left out.
pub fn calls(profile: &Profile) -> Vec<(String, u64)> {
    let bare = |frame: &str| frame.split(" [{").next().unwrap().trim().to_owned();
    let mut rows: Vec<_> = (profile.timers.iter())
        .filter(|row| !row.is_sample())
        .filter(|row| !row.name.starts_with(ROOT))
        .map(|row| {
            let frames: Vec<String> = row.name.split(" => ").map(bare).collect();
            (frames.join(" > "), row.calls)
        })
        .collect();
    rows.sort();
    rows
}

#[track_caller]
pub fn assert_calls(profile: &Profile, expected: &[(&str, u64)]) {
    let mut expected: Vec<_> = expected
        .iter()
        .map(|row| (row.0.to_owned(), row.1))
        .collect();
    expected.sort();
    assert_eq!(calls(profile), expected);
}

fn instrumented(source: &str) -> Program {
    Program::new(&format!("function_hooks/{source}")).flags(&["-finstrument-functions"])
}

/// Checks the callers of each function, from each compiler with and without optimisation.
fn assert_paths(source: &str, compilers: [&str; 2], case: &str, expected: &[(&str, u64)]) {
    for compiler in compilers.into_iter().filter(|compiler| have(compiler)) {
        for level in ["-O0", "-O2"] {
            let program = instrumented(source).compiler(compiler).flags(&[level]);
            let run = program
                .case(case)
                .env("TAU_CALLPATH", "1")
                .run(Link::Shared);
            let mut paths = run.main().clone();
            paths
                .timers
                .retain(|row| row.name.contains(" => ") && row.calls > 0);
            assert_calls(&paths, expected);
        }
    }
}

fn assert_jump(case: &str, expected: &[(&str, u64)]) {
    assert_paths("jumps.c", ["gcc", "clang"], case, expected);
}

#[test]
fn a_jump_closes_the_functions_and_timers_that_it_leaves() {
    let expected = [
        ("repeated > middle", 100),
        ("middle > by hand", 100),
        ("by hand > jump", 100),
        ("repeated > large", 1),
    ];
    assert_jump("repeated", &expected);
}

#[test]
fn a_jump_within_a_recursion_keeps_the_outer_calls() {
    let expected = [
        ("descend > descend", 4),
        ("descend > jump", 1),
        ("descend > leaf", 1),
    ];
    assert_jump("recursion", &expected);
    let launch = instrumented("jumps.c")
        .case("recursion")
        .env("TAU_CALLPATH", "1");
    let run = launch.env("TAU_CALLPATH_DEPTH", "9").run(Link::Shared);
    let path = (run.main().timers.iter()).rfind(|row| row.name.contains("=> leaf"));
    assert_eq!(path.unwrap().name.matches("descend").count(), 1);
}

#[test]
fn functions_called_from_one_place_are_not_taken_for_inlined() {
    let expected = [
        ("dispatch > first", 2),
        ("dispatch > second", 2),
        ("first > jump", 2),
        ("second > jump", 2),
    ];
    assert_jump("dispatch", &expected);
}

#[test]
fn inlined_calls_in_a_frame_of_varying_size_are_not_taken_for_jumps() {
    assert_jump(
        "elastic",
        &[
            ("elastic > outer", 4),
            ("outer > inner", 8),
            ("inner > leaf", 8),
        ],
    );
}

#[test]
fn a_handler_on_its_own_stack_is_not_taken_for_a_jump() {
    let expected = [
        ("interrupted > handler", 1),
        ("handler > leaf", 1),
        ("interrupted > large", 1),
    ];
    assert_jump("signal_stack", &expected);
}

#[test]
fn exceptions_unwind_and_names_are_demangled() {
    let expected = [
        ("main > void mesh::refine<int>(int)", 3),
        (
            "void mesh::refine<int>(int) > void mesh::refine<int>(int)",
            6,
        ),
        ("main > mesh::Grid::repair(double) const", 3),
    ];
    assert_paths("throws.cpp", ["g++", "clang++"], "", &expected);
}

#[test]
fn threads_count_their_own_calls() {
    instrumented("jumps.c").case("threads").check(|run| {
        assert_eq!(run.profiles.len(), 4);
        (run.profiles.values()).for_each(|one| assert_calls(one, &[("worker", 1), ("leaf", 1000)]));
    });
}

#[test]
fn a_hot_function_is_throttled_and_still_counted() {
    let hot = instrumented("jumps.c")
        .case("hot")
        .env("TAU_THROTTLE_PERCALL", "1000");
    for (launch, is_throttled) in [(hot.clone(), true), (hot.env("TAU_THROTTLE", "0"), false)] {
        let run = launch.run(Link::Shared);
        assert_calls(run.main(), &[("leaf", 3_000_000)]);
        assert_eq!(
            run.main().timers[1].name.contains("[THROTTLED]"),
            is_throttled
        );
    }
}

#[test]
fn a_timer_goes_on_when_the_function_that_started_it_returns() {
    let expected = [
        ("with_helpers > begin_timer", 1),
        ("with_helpers > by hand", 1),
        ("by hand > leaf", 1),
        ("by hand > end_timer", 1),
    ];
    assert_jump("helpers", &expected);
}
