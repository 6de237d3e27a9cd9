//! `Tau_backtrace_print` and `Tau_backtrace_buffer`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::harness::{Link, Program, Run, have, output_of, scratch_folder, suite_file};

const SOURCE: &str = "backtraces/frames.cpp";

/// The number of the line that holds the text.
pub fn line_of(file: &str, text: &str) -> usize {
    let source = fs::read_to_string(suite_file(file)).unwrap();
    source.lines().position(|line| line.contains(text)).unwrap() + 1
}

fn program() -> Program {
    Program::new(SOURCE).compiler("c++")
}

/// Each frame's function, file and line, and module.
fn frames(run: &Run) -> Vec<[&str; 3]> {
    let lines = run.stdout.lines().filter(|line| line.starts_with('#'));
    let parts = lines.zip(1..).map(|(line, number)| {
        let inside = line
            .strip_prefix(&format!("#{number} ["))
            .unwrap()
            .strip_suffix(']')
            .unwrap();
        inside.split("] [").collect::<Vec<_>>().try_into().unwrap()
    });
    parts.collect()
}

fn place(file: &str, text: &str) -> String {
    format!("{}:{}", suite_file(file).display(), line_of(file, text))
}

fn library() -> std::path::PathBuf {
    Program::new("backtraces/library.c")
        .flags(&["-shared", "-fPIC"])
        .build(Link::Without)
}

fn through(library: &Path) -> Run {
    program()
        .case("through_library")
        .args(&[library.to_str().unwrap()])
        .run(Link::Shared)
}

#[test]
fn frames_have_demangled_names_and_lines() {
    if !have("c++") {
        return;
    }
    let builds = [
        (&[][..], Link::Shared),
        (&[], Link::Static),
        (&["-no-pie", "-gz", "-gdwarf-4", "-O0"], Link::Static),
    ];
    for (flags, link) in builds {
        let program = program().flags(flags);
        let run = program.clone().case("print").run(link);
        let frames = frames(&run);
        let executable = program.build(link).display().to_string();
        let expected = [
            ("inlined", "innermost call"),
            ("mesh::Grid::relax(int, double)", "inlined call"),
            ("mesh::solve(char const*)", "call of relax"),
        ];
        for (frame, (function, text)) in frames.iter().zip(expected) {
            assert_eq!(*frame, [function, &place(SOURCE, text), &executable]);
        }
        assert!(frames.iter().any(|frame| frame[0] == "main"));
        assert!(run.stdout.starts_with("before\n") && run.stdout.ends_with("after\n"));
        assert!(run.files.is_empty());
    }
}

#[test]
fn the_buffer_is_released_by_one_free() {
    if !have("c++") {
        return;
    }
    let launch = program().flags(&["-fsanitize=address"]).case("buffer");
    let run = launch.says(&["null pointer"]).run(Link::Shared);
    assert_eq!(
        frames(&run)[0][..2],
        ["case_buffer()", &place(SOURCE, "buffer call")]
    );
}

#[test]
fn a_stream_into_memory_is_written_too() {
    if have("c++") {
        program()
            .case("into_memory")
            .check(|run| assert_eq!(frames(run)[0][0], "case_into_memory()"));
    }
}

#[test]
fn a_handler_can_print_from_inside_malloc() {
    if !have("c++") {
        return;
    }
    program().case("in_handler").check(|run| {
        assert_eq!(frames(run)[0][0], "print_and_leave(int)");
        assert!(
            frames(run)
                .iter()
                .any(|frame| frame[1] == place(SOURCE, "crashing call"))
        );
    });
}

#[test]
fn a_library_is_named_as_far_as_it_is_not_stripped() {
    if !have("c++") {
        return;
    }
    let (full, folder) = (library(), scratch_folder());
    let line = place("backtraces/library.c", "call back");
    assert_eq!(
        frames(&through(&full))[1],
        ["hidden_step", &line, full.to_str().unwrap()]
    );

    let (stripped, apart) = (
        folder.path().join("my lib.so"),
        folder.path().join("lib.debug"),
    );
    output_of(
        Command::new("objcopy")
            .arg("--only-keep-debug")
            .args([&full, &apart]),
    );
    let link = format!("--add-gnu-debuglink={}", apart.display());
    output_of(
        Command::new("objcopy")
            .args(["--strip-all", &link])
            .args([&full, &stripped]),
    );
    assert_eq!(frames(&through(&stripped))[1][..2], ["hidden_step", &line]);

    fs::remove_file(apart).unwrap();
    let run = through(&stripped);
    let frames = frames(&run);
    assert_eq!(
        frames[2],
        ["library_entry", "(unknown):0", stripped.to_str().unwrap()]
    );
    let offset = frames[1][0]
        .strip_prefix("addr=<")
        .unwrap()
        .trim_end_matches('>');
    let resolved = output_of(
        Command::new("addr2line")
            .args(["-f", "-e"])
            .arg(&full)
            .arg(offset),
    );
    assert_eq!(resolved, format!("hidden_step\n{line}\n"));
}

#[test]
fn a_program_that_was_removed_while_it_ran_keeps_its_names() {
    if !have("c++") {
        return;
    }
    let folder = scratch_folder();
    let copy = folder.path().join("program");
    output_of(Command::new("cp").args([&program().build(Link::Shared), &copy]));
    let printed = output_of(Command::new(&copy).arg("rebuilt").arg(&copy));
    assert!(printed.starts_with("#1 [call_back()] [/"), "{printed}");
}
