//! Select files at run time.

use super::{build, instrumented};
use crate::function_hooks::{assert_calls, calls};
use crate::harness::{Launch, Link, Workshop, have};

fn selecting(text: &str) -> Launch {
    let launch = instrumented("calls.c").launch();
    launch
        .file("select.tau", text)
        .env("TAU_SELECT_FILE", "select.tau")
}

#[test]
fn a_select_file_chooses_among_functions_and_timers() {
    for (text, expected) in [
        (
            "BEGIN_EXCLUDE_LIST\r\n\"#idd#\"\r\nvoid large(void) C\r\nby hand\r\nEND_EXCLUDE_LIST\r\n",
            &[("main", 1), ("leaf", 100)][..],
        ),
        (
            "BEGIN_INCLUDE_LIST\nl?rge\nEND_INCLUDE_LIST\n",
            &[("large", 1)],
        ),
        (
            "BEGIN_FILE_EXCLUDE_LIST\nca*.c\nEND_FILE_EXCLUDE_LIST\n",
            &[("by hand", 100)],
        ),
        (
            "BEGIN_FILE_INCLUDE_LIST\n../function_names/calls.c\nEND_FILE_INCLUDE_LIST\nBEGIN_EXCLUDE_LIST\nl*\n",
            &[("main", 1), ("middle", 100), ("by hand", 100)],
        ),
    ] {
        selecting(text).check(|run| assert_calls(run.main(), expected));
    }
}

#[test]
fn a_faulty_select_file_is_reported_and_everything_is_measured() {
    let missing = selecting("").env("TAU_SELECT_FILE", "none.tau");
    for launch in [
        selecting("\nmiddle\n").says(&["select.tau", "line 2", "everything is measured"]),
        selecting("BEGIN_INSTRUMENT_SECTION\nloops routine=\"#\"\n").says(&["line 2", "source"]),
        missing.says(&["none.tau", "No such file"]),
    ] {
        assert_eq!(calls(launch.run(Link::Shared).main()).len(), 5);
    }
}

#[test]
fn each_name_in_a_narrow_report_or_a_profile_selects_its_function() {
    let workshop = Workshop::new("function_names");
    workshop.sh("mkdir 'my run'; mv copies.c namesakes.c 'my run'");
    build(&workshop, "cc -finstrument-functions my*/*.c");
    let profile = workshop.profile_from("./a.out");
    let in_profile = profile
        .timers
        .iter()
        .find(|row| row.name.starts_with("helper") && row.calls == 3);
    let report = workshop.sh("COLUMNS=80 tauprof report | grep -o 'helper.*namesakes.*'");
    for entry in [&in_profile.unwrap().name, report.trim()] {
        std::fs::write(
            workshop.path().join("list"),
            format!("BEGIN_INCLUDE_LIST\n{entry}\n"),
        )
        .unwrap();
        assert_calls(
            &workshop.profile_from("TAU_SELECT_FILE=list ./a.out"),
            &[("helper", 3)],
        );
    }
}

#[test]
fn fortran_is_selected_by_the_names_of_the_source_and_of_the_linker() {
    if !have("gfortran") {
        return;
    }
    let workshop = Workshop::new("function_names");
    build(&workshop, "gfortran -finstrument-functions mesh.f90");
    let list = "printf '%s\\n' BEGIN_INCLUDE_LIST MESH::SPLIT __mesh_MOD_refine MAIN__ report_ REFINE::STEP >list";
    let expected = [
        "mesh::split",
        "mesh::refine",
        "heat",
        "report",
        "mesh::refine::step",
    ];
    let profile = workshop.profile_from(&format!("{list}; TAU_SELECT_FILE=list ./a.out"));
    assert_calls(&profile, &expected.map(|name| (name, 1)));
}

#[test]
fn an_entry_is_reported_only_if_the_program_has_nothing_that_it_could_mean() {
    if !have("clang") {
        return;
    }
    let workshop = Workshop::new("function_names");
    build(
        &workshop,
        "clang -O2 -finstrument-functions-after-inlining inlined.c",
    );
    let said = |lines: &str, settings: &str| {
        workshop.sh(&format!(
            "printf '%s\\n' {lines} >list; {settings} TAU_SELECT_FILE=list ./a.out"
        ))
    };
    assert_eq!(said("BEGIN_EXCLUDE_LIST used tiny unused", ""), "");
    let mistaken = "BEGIN_EXCLUDE_LIST used Used END_EXCLUDE_LIST BEGIN_FILE_EXCLUDE_LIST inline.c";
    assert_eq!(
        said(mistaken, ""),
        "TAU: node 0: in TAU_SELECT_FILE, \"Used\" (line 3), \"inline.c\" (line 6) matched nothing\n"
    );
    assert_eq!(said(mistaken, "PMI_RANK=1 PMI_SIZE=2"), "");
    assert!(said("BEGIN_INCLUDE_LIST tiny", "").contains("\"tiny\" (line 2) matched nothing"));
}
