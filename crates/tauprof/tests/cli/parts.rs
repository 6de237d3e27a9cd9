//! A large timer, split among the functions that were inlined in it.

use serde_json::json;
use tempfile::TempDir;

use crate::run::*;
use crate::samples::sample;

const DRIVER: &str = "drive(Mesh&) [{/s/a.cc} {40,0}]";
const MAIN: &str = "main [{/s/a.cc} {90,0}]";

/// `drive` takes 9 s of 10, and samples cover 8.
fn program(has_paths: bool) -> TempDir {
    let path = format!("{MAIN} => {DRIVER}");
    let rows = [
        (MAIN, 1, 1e6, 10e6),
        (DRIVER, 100, 9e6, 9e6),
        (&path, 100, 9e6, 9e6),
    ];
    let mut run = profile(0, &rows[..2 + usize::from(has_paths)]);
    let force = "force(Mesh&) [{/s/a.cc} {12}]";
    let index = "std::vector<double>::operator[](unsigned long) [{/usr/include/c++/12/vector} {5}]";
    let sort = "std::sort<int*>(int*, int*) [{/usr/include/c++/12/algo.h} {1}]";
    let inside_sort =
        |line| format!("{sort} > std::__insert(int*) [{{/usr/include/c++/12/algo.h}} {{{line}}}]");
    for (stack, count) in [
        (format!(" > {force}"), 200),
        (
            format!(" > {force} > Mesh::x(int) [{{/s/mesh.h}} {{3}}]"),
            40,
        ),
        (
            format!(" > {force} > Mesh::x(int) [{{/s/mesh.h}} {{3}}] > {index}"),
            30,
        ),
        (format!(" > {force} > {index}"), 125),
        (format!(" > {force} > tiny() [{{/s/a.cc}} {{2}}]"), 5),
        (format!(" > {force} > volume() [{{/s/a.cc}} {{7}}]"), 150),
        (
            format!(" > {force} > cbrt [{{/l/libm.so.6}} {{0}}] > scalbn [{{/l/libm.so.6}} {{0}}]"),
            80,
        ),
        (
            " > free [{./malloc/malloc.c} {3}] > brk [{./misc/brk.c} {9}]".into(),
            50,
        ),
        (format!(" > {}", inside_sort(7)), 20),
        (format!(" > {}", inside_sort(8)), 20),
        (format!(" > {}", inside_sort(9)), 20),
        (String::new(), 60),
    ] {
        let stack = format!("main [{{/s/a.cc}} {{95}}] > drive(Mesh&) [{{/s/a.cc}} {{44}}]{stack}");
        sample(
            &mut run,
            if has_paths { &path } else { DRIVER },
            &stack,
            count,
        );
    }
    sample(&mut run, MAIN, "main [{/s/a.cc} {97}]", 100);
    folder_of(&[run])
}

#[test]
fn the_parts_are_the_large_functions_and_add_up_to_their_timer() {
    for has_paths in [false, true] {
        let all = json(&program(has_paths), "report --format json");
        assert_eq!(
            fields(&all["parts"], &["timer", "kind", "name", "exclusive"]),
            json!([
                [DRIVER, "function", "force(Mesh&)", 4e6],
                [DRIVER, "function", "volume()", 1.5e6],
                [DRIVER, "function", "cbrt", 8e5],
                [DRIVER, "function", "std::sort<int*>(int*, int*)", 6e5],
                [DRIVER, "function", "free", 5e5],
                [DRIVER, "own", "(its own code)", 6e5],
                [DRIVER, "unsampled", "(not sampled)", 1e6],
            ])
        );
    }
}

#[test]
fn the_summary_has_one_table_and_each_function_once() {
    let folder = program(false);
    let out = tauprof(&folder, "report");
    assert_has(
        &out,
        &format!("9.00 s 9.00 s 100 {DRIVER} ├ 40.0% ±3.0 4.00 s force(Mesh&) [a.cc] ├ 15.0%"),
    );
    assert_has(&out, "└ 10.0% 1.00 s (not sampled) 10.0%");
    for (text, count) in [
        ("drive(", 1),
        ("main [", 1),
        ("Functions", 0),
        ("operator[]", 0),
    ] {
        assert_eq!(out.matches(text).count(), count, "{text} in {out}");
    }
    assert_has(
        &tauprof(&folder, "report --filter volume"),
        "volume() [a.cc]",
    );
}

#[test]
fn the_tree_does_not_repeat_a_timers_function_or_its_callers() {
    let folded = tauprof(&program(true), "export --format folded");
    assert_has(
        &folded,
        &format!("{MAIN} 1000000 {MAIN};{DRIVER} 1600000 {MAIN};{DRIVER};force(Mesh&) 2000000"),
    );
}

#[test]
fn what_chance_leaves_unsampled_in_a_covered_run_is_shared_out() {
    let mut run = profile(0, &[(MAIN, 1, 4e5, 1e6), (DRIVER, 9, 6e5, 6e5)]);
    sample(&mut run, MAIN, "main", 50);
    sample(&mut run, DRIVER, "main > drive(Mesh&) > force", 25);
    sample(&mut run, DRIVER, "main > drive(Mesh&)", 25);
    let all = json(&folder_of(&[run]), "report --format json");
    assert_eq!(
        fields(&all["parts"], &["kind", "share"]),
        json!([["function", 0.3], ["own", 0.3]])
    );
}
