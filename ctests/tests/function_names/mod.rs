//! What instrumented functions are called, and select files at run time.

mod compilers;
mod inlined;
mod libraries;
mod selecting;

use std::fs;

use crate::function_hooks::calls;
use crate::harness::{Link, ProfileExt, Program, Run, Workshop, can_build, suite_file};

fn instrumented(source: &str) -> Program {
    Program::new(&format!("function_names/{source}")).flags(&["-finstrument-functions"])
}

/// Builds `a.out` with a compiler's command, and links it with the library.
fn build(workshop: &Workshop, command: &str) {
    workshop.sh(&format!(
        "{command} -g -L$TAU/lib -Wl,-rpath,$TAU/lib,--no-as-needed -ltau"
    ));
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
    let is_address = |row: &(String, u64)| row.0.contains("/calls-") && row.0.contains("+0x");
    let (rows, others): (Vec<_>, Vec<_>) = rows.into_iter().partition(is_address);
    assert_eq!(others, [("by hand".into(), 100)]);
    assert_eq!((rows.len(), rows.iter().map(|row| row.1).sum()), (4, 202));
}

#[test]
fn a_forked_child_calls_a_new_function_though_the_loader_was_locked() {
    let check = |run: &Run| {
        let child = run.profiles_from("child_")[0];
        let row = (child.timers.iter()).find(|row| row.name.starts_with("only_in_child"));
        assert_eq!(row.map(|row| (row.calls, row.child_calls)), Some((1, 2)));
    };
    instrumented("fork.c").launch().check(check);
    if can_build() {
        let wrapped = Program::wrapped("function_names/fork.c", "cc").launch();
        check(&wrapped.run(Link::Without));
    }
}
