//! Libraries that are closed, rebuilt or removed while the program runs.

use std::fs;

use super::instrumented;
use crate::function_hooks::{assert_calls, calls};
use crate::harness::{Launch, Link, Run};

/// Too large to be copied.
const LARGE: &str = "-DPADDING=(20<<20)";

/// Both libraries are built with `flags`.
fn loader(flags: &str, libraries: &[&str]) -> Launch {
    with_plugins(instrumented("loader.c").launch().args(libraries), flags)
}

fn with_plugins(launch: Launch, flags: &str) -> Launch {
    let plugin = |name: &str| {
        let flags = format!("-shared -fPIC {flags} -DNAME={name}");
        let flags: Vec<&str> = flags.split(' ').collect();
        fs::read(instrumented("plugin.c").flags(&flags).build(Link::Without)).unwrap()
    };
    launch
        .file("a.so", plugin("alpha"))
        .file("b.so", plugin("omega"))
}

#[test]
fn closed_libraries_keep_their_own_names_at_one_address() {
    loader("-g", &["./a.so", "./b.so", "./a.so", "./b.so", "./a.so"]).check(|run| {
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
fn closed_libraries_keep_their_own_names_at_one_address_in_a_child() {
    for (flags, steps, alphas) in [
        ("-g", "fork ./a.so ./b.so ./a.so", 4),
        ("-Wl,-z,now", "fork ./a.so ./b.so ./a.so", 4),
        ("-DCLOSES_LATE", "fork ./a.so ./a.so ./b.so", 4),
        ("-DCLOSES_LATE", "+./a.so ./a.so ./b.so", 3),
    ] {
        let launch = loader(flags, &Vec::from_iter(steps.split(' ')));
        launch.check(|run| assert_child_has(run, &[("alpha", alphas), ("omega", 2)]));
    }
}

#[test]
fn a_child_uses_a_library_though_the_exit_handlers_were_locked() {
    with_plugins(instrumented("exit_lock.c").launch(), "-g")
        .check(|run| assert_child_has(run, &[("alpha", 1)]));
}

#[track_caller]
fn assert_child_has(run: &Run, expected: &[(&str, u64)]) {
    let found = calls(run.profiles_from("child_")[0]);
    for &(name, count) in expected {
        assert!(found.contains(&(name.into(), count)), "{found:?}");
    }
}

#[track_caller]
fn assert_has_line(run: &Run, function: &str) {
    let is_it = |name: &str| {
        name.starts_with(&format!("{function} [{{")) && name.contains("plugin.c} {2,0}]")
    };
    assert!(
        run.main().timers.iter().any(|row| is_it(&row.name)),
        "{:?}",
        calls(run.main())
    );
}

#[test]
fn a_library_that_is_removed_or_rebuilt_keeps_its_names_and_lines() {
    for flag in ["-g", LARGE] {
        assert_has_line(
            &loader(flag, &["./a.so", "rm a.so"]).run(Link::Shared),
            "alpha",
        );
        let run = loader(flag, &["./a.so", "mv b.so a.so", "./a.so"]).run(Link::Shared);
        assert_has_line(&run, "alpha");
        assert_has_line(&run, "omega");
    }
    let run = loader("-g", &["./a.so", "cp b.so a.so", "./a.so"]).run(Link::Shared);
    assert_has_line(&run, "alpha");
    assert_has_line(&run, "omega");
}

#[test]
fn a_large_library_that_is_overwritten_is_named_by_address() {
    for (build_id, command) in [
        ("sha1", "cp b.so a.so"),
        ("none", "cp b.so a.so"),
        ("sha1", "truncate -s 5000 a.so"),
        ("sha1", "truncate -s 0 a.so; rm a.so"),
    ] {
        let flags = format!("{LARGE} -Wl,--build-id={build_id}");
        let launch = loader(&flags, &["./a.so", command]).says(&["a.so has changed"]);
        let rows = calls(launch.run(Link::Shared).main());
        assert_eq!(
            rows.iter().filter(|row| row.0.contains("/a.so+0x")).count(),
            3,
            "{rows:?}"
        );
    }
}

#[test]
fn little_is_kept_mapped_under_a_limit_on_address_space() {
    let limited = ["sh", "-c", "ulimit -v 300000; exec \"$@\"", "sh"];
    let is_unmapped = "! grep a.so /proc/$PPID/maps";
    let run = loader(LARGE, &["./a.so", is_unmapped])
        .under(&limited)
        .run(Link::Shared);
    assert_has_line(&run, "alpha");
}
