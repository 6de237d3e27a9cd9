//! What the libraries define, and the ways to get them into a program.

#[cfg(target_arch = "x86_64")]
mod guards;
mod machine_code;
mod namespace;
mod released;

use std::collections::BTreeSet;
use std::process::Command;

use crate::harness::{
    Link, ProfileExt, Program, ROOT, have, output_of, scratch_folder, stage, suite_file,
};

/// How our names start: in C, in Fortran's manglings, and in other tools' hooks.
const PREFIXES: &[&str] = &[
    "Tau_",
    "tau_",
    "TAU_",
    "__cyg_profile_func_",
    "__wrap___cyg_profile_func_",
    "__pat_tp_func_",
    "ompt_start_tool",
    "ps_tool_",
    "kokkosp_",
];

pub fn defined_symbols(library: &str, table: &str) -> BTreeSet<String> {
    let library = stage().join("lib").join(library);
    let listing = output_of(
        Command::new("nm")
            .args([table, "--defined-only"])
            .arg(library),
    );
    listing
        .lines()
        .filter_map(|line| line.split(' ').nth(2))
        .map(str::to_owned)
        .collect()
}

#[test]
fn the_libraries_define_the_interface_and_nothing_else() {
    let exported = defined_symbols("libtau.so", "--dynamic");
    assert_eq!(defined_symbols("libtau.a", "--extern-only"), exported);
    for name in &exported {
        assert!(
            PREFIXES.iter().any(|prefix| name.starts_with(prefix)),
            "{name}"
        );
    }
}

#[test]
fn the_shared_library_has_a_versioned_name() {
    let headers = output_of(
        Command::new("readelf")
            .arg("-d")
            .arg(stage().join("lib/libtau.so")),
    );
    assert!(headers.contains("[libtau.so.0]"), "{headers}");
}

#[test]
fn a_fully_static_program_links_without_warnings() {
    Program::new("lifetime/threads.c")
        .links(&[Link::FullyStatic])
        .case("key_destructor")
        .check(|run| {
            run.profile("profile.0.0.1").has_timers(&[
                (ROOT, 1, 2),
                ("task", 1, 0),
                ("clean up", 1, 0),
            ]);
        });
}

#[test]
fn the_library_outlives_dlclose() {
    let library = stage().join("lib/libtau.so");
    let loader = Program::new("linking/loader.c").links(&[Link::Without]);
    loader
        .launch()
        .args(&[library.to_str().unwrap()])
        .check(|run| {
            run.main().has_timers(&[(ROOT, 1, 2), ("loaded", 2, 0)]);
            run.profile("profile.0.0.1")
                .has_timers(&[(ROOT, 1, 1), ("thread", 1, 0)]);
        });
}

#[test]
fn a_cpp_host_still_unwinds() {
    if !have("c++") {
        return;
    }
    let program = Program::new("linking/exceptions.cpp")
        .compiler("c++")
        .flags(&["-Wl,--gc-sections"]);
    program
        .launch()
        .check(|run| run.main().has_timers(&[(ROOT, 1, 1), ("scope", 1, 0)]));
}

#[test]
fn a_rust_host_keeps_its_own_standard_library() {
    if !have("rustc") {
        return;
    }
    let folder = scratch_folder();
    output_of(
        Command::new("rustc")
            .args(["--edition=2024", "-Dwarnings", "-lstatic=tau", "-L"])
            .args([stage().join("lib"), suite_file("linking/rust_host.rs")])
            .current_dir(&folder),
    );
    output_of(
        Command::new(folder.path().join("rust_host"))
            .env_clear()
            .current_dir(&folder),
    );
    let profile = tau_format::text::read_file(&folder.path().join("profile.0.0.0")).unwrap();
    profile.has_timers(&[(ROOT, 1, 1), ("scope", 1, 0)]);
}
