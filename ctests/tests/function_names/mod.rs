//! What instrumented functions are called, and select files at run time.

use std::fs;

use crate::function_hooks::{assert_calls, calls};
use crate::harness::{Launch, Link, ProfileExt, Program, suite_file};

fn instrumented(source: &str) -> Program {
    Program::new(&format!("function_names/{source}")).flags(&["-finstrument-functions"])
}

#[test]
fn functions_are_named_with_file_and_line() {
    let source = suite_file("function_names/calls.c");
    let text = fs::read_to_string(&source).unwrap();
    let line = 1 + text
        .lines()
        .position(|line| line.contains("void leaf("))
        .unwrap();
    let name = format!("leaf [{{{}}} {{{line},0}}]", source.display());
    let every_way = instrumented("calls.c").links(&[Link::Static, Link::Shared, Link::FullyStatic]);
    for program in [
        every_way,
        instrumented("calls.c")
            .flags(&["-no-pie"])
            .links(&[Link::Shared]),
    ] {
        (program.launch()).check(|run| assert_eq!(run.main().timer(&name).calls, 100));
    }
}

#[test]
fn a_stripped_program_has_a_row_for_each_address() {
    let run = instrumented("calls.c")
        .flags(&["-s"])
        .launch()
        .run(Link::Shared);
    let rows = calls(run.main());
    assert!(
        rows.iter()
            .all(|row| row.0.contains("/calls-") && row.0.contains("+0x")),
        "{rows:?}"
    );
    assert_eq!((rows.len(), rows.iter().map(|row| row.1).sum()), (4, 202));
}

fn loader(libraries: &[&str]) -> Launch {
    let plugin = |name: &str| {
        let flags = ["-shared", "-fPIC", &format!("-DNAME={name}")];
        fs::read(instrumented("plugin.c").flags(&flags).build(Link::Without)).unwrap()
    };
    let launch = instrumented("loader.c").launch().args(libraries);
    launch
        .file("a.so", plugin("alpha"))
        .file("b.so", plugin("omega"))
}

#[test]
fn closed_libraries_keep_their_own_names_at_one_address() {
    loader(&["./a.so", "./b.so", "./a.so", "./b.so", "./a.so"]).check(|run| {
        let expected = [
            ("main", 1),
            ("run", 5),
            ("closing", 5),
            ("alpha", 6),
            ("omega", 4),
        ];
        assert_calls(run.main(), &expected);
        let addresses: Vec<&str> = run.stdout.lines().collect();
        assert!(
            addresses.windows(2).any(|pair| pair[0] == pair[1]),
            "{addresses:?}"
        );
    });
}

#[test]
fn a_library_that_is_gone_is_named_by_address() {
    let run = loader(&["./a.so", "!"])
        .says(&["a.so has changed"])
        .run(Link::Shared);
    let rows = calls(run.main());
    assert_eq!(
        rows.iter().filter(|row| row.0.contains("/a.so+0x")).count(),
        3,
        "{rows:?}"
    );
}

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
            "BEGIN_FILE_INCLUDE_LIST\nother.c\nEND_FILE_INCLUDE_LIST\n",
            &[("by hand", 100)],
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
