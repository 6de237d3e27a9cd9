//! The memory checker's operations, under the real Valgrind and AddressSanitizer.

use std::process::Command;

use crate::harness::{Launch, Link, Program, have, output_of, stage};

const OPERATIONS: &str = "memchecker/operations.c";

fn case(name: &str) -> Launch {
    crate::harness::case(OPERATIONS, name)
}

#[test]
fn without_a_checker_every_operation_does_nothing() {
    case("nothing_selected").check(|run| assert_eq!(run.files, [""; 0]));
}

#[test]
fn memcheck_does_every_operation() {
    if !have("valgrind") {
        return;
    }
    case("memcheck")
        .under(&["valgrind", "-q"])
        .any_stderr()
        .check(|run| {
            let count = |text| run.stderr.matches(text).count();
            assert_eq!(
                count("Unaddressable byte(s) found during client check request"),
                6
            );
            assert_eq!(
                count("Uninitialised byte(s) found during client check request"),
                3
            );
            assert_eq!(count("Invalid read of size 1"), 2);
            assert_eq!(count("4 bytes inside a the outer name of size 32"), 1);
            assert_eq!((count("outer name"), count("discarded name")), (1, 0));
            assert_eq!(count("4,321 bytes in 1 blocks are definitely lost"), 1);
        });
}

#[test]
fn valgrinds_other_tools_are_not_checkers() {
    if have("valgrind") {
        case("nothing_selected")
            .under(&["valgrind", "-q", "--tool=none"])
            .run(Link::Shared);
    }
}

#[test]
fn the_sanitizer_does_what_it_can_however_it_is_linked() {
    for (compiler, runtime) in [
        ("gcc", "-g"),
        ("gcc", "-static-libasan"),
        ("clang", "-static-libsan"),
    ] {
        if !have(compiler) {
            continue;
        }
        let program = Program::new(OPERATIONS)
            .compiler(compiler)
            .flags(&["-fsanitize=address", runtime]);
        program
            .case("sanitizer")
            .env("ASAN_OPTIONS", "symbolize=0")
            .any_stderr()
            .exits_with(1)
            .check(|run| {
                assert!(run.stderr.contains("Direct leak of 4321 byte(s)"));
                assert!(run.stderr.contains("AddressSanitizer: use-after-poison"));
            });
    }
}

#[test]
fn the_setting_forces_a_checker_or_none() {
    let forced = |value| case("nothing_selected").env("TAU_MEMCHECKER", value);
    forced("purify")
        .says(&["TAU_MEMCHECKER=purify", "auto, none, valgrind, asan"])
        .run(Link::Shared);
    if have("valgrind") {
        let under_valgrind = |value| forced(value).under(&["valgrind", "-q"]);
        under_valgrind("none").run(Link::Shared);
        under_valgrind("Off").run(Link::Shared);
        under_valgrind("ASan")
            .says(&["TAU_MEMCHECKER=asan", "does not run under"])
            .run(Link::Shared);
        case("memcheck")
            .env("TAU_MEMCHECKER", "valgrind")
            .under(&["valgrind", "-q"])
            .any_stderr()
            .run(Link::Shared);
    }
}

#[test]
fn the_calls_compile_to_nothing_when_unwanted() {
    for (compiler, standard) in [
        ("gcc", "-std=c89"),
        ("clang", "-std=c11"),
        ("g++", "-std=c++11"),
    ] {
        if have(compiler) {
            let flags = ["-DOPAL_WANT_MEMCHECKER=0", "-O0", "-pedantic", standard];
            let program = Program::new("memchecker/compiled_out.c")
                .compiler(compiler)
                .flags(&flags);
            program.launch().run(Link::Without);
        }
    }
}

#[test]
fn no_name_of_open_mpis_is_exported() {
    let libraries = std::fs::read_dir(stage().join("lib"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for library in libraries.filter(|path| path.extension().is_some_and(|end| end == "a")) {
        let symbols = output_of(
            Command::new("nm")
                .args(["--extern-only", "--defined-only"])
                .arg(&library),
        );
        assert!(!symbols.contains(" opal_"), "{library:?}");
        assert!(!library.ends_with("libtau.a") || symbols.contains(" Tau_memchecker_select"));
    }
}

#[test]
fn backtraces_have_open_mpis_names_too() {
    Program::new("memchecker/backtrace_names.c")
        .launch()
        .check(|run| {
            assert!(
                run.stdout.contains("backtrace_names.c:8]"),
                "{}",
                run.stdout
            );
            assert!(run.stdout.contains("buffered: [main]"), "{}", run.stdout);
        });
}
