//! No panic reaches the boundary of an export. The machine code is asked, since macros write most
//! exports, and only the compiler knows which paths can panic. Each call is judged as the unwinder
//! would judge it, by its own entry in the function's exception table.
#![cfg(target_arch = "x86_64")]

use std::collections::{HashMap, HashSet, VecDeque};
use std::process::Command;

use super::machine_code::{Library, OnPanic, Use};
use crate::harness::{have, output_of, scratch_folder, stage, suite_file};

/// Not followed.
const TRUSTED: [&str; 16] = [
    // Their pointers lead to other libraries.
    "@plt",
    "__wrap___tls_get_addr",
    // The pointer that it calls is never to a function of ours.
    "inside::tell_sanitizer",
    // It calls only `Exit::call::enter`, which is judged as any function that C calls.
    "tau_call",
    // What a guard itself does with a panic.
    "::message::",
    "panics::report",
    "panicking::catch_unwind::cleanup",
    // Its name in Rust 1.88.
    "panicking::try::cleanup",
    // What the compiler puts in landing pads.
    "panic_cannot_unwind",
    "panic_in_cleanup",
    "panicking::panic_count",
    // An allocator may not unwind, so no guard could help.
    "GlobalAlloc>::",
    "__rust_alloc",
    "dlmalloc::",
    "__rust_realloc",
    "__rust_dealloc",
];
const PANICS: [&str; 3] = ["panicking::", "resume_unwind", "handle_alloc_error"];

/// The ways from an export, or from another function that C calls, to a panic that nothing catches.
/// A call through a pointer may reach any function whose address was taken on the way.
fn ways_to_panic(
    library: &Library,
    start: u64,
    heeds_catches: bool,
) -> impl Iterator<Item = Vec<&str>> {
    let name = |address| library.functions[&address].name.as_str();
    let is_among = move |names: &[&str], at| names.iter().any(|it| name(at).contains(it));
    let mut callers = HashMap::new();
    let (mut queue, mut taken) = (VecDeque::from([(None, start)]), Vec::new());
    let mut calls_through_pointers = false;
    std::iter::from_fn(move || {
        loop {
            let (caller, here) = queue.pop_front()?;
            if callers.contains_key(&here) || is_among(&TRUSTED, here) {
                continue;
            }
            if is_among(&PANICS, here) {
                let back: Vec<u64> = std::iter::successors(caller, |at| callers[at]).collect();
                return Some(back.into_iter().rev().chain([here]).map(name).collect());
            }
            callers.insert(here, caller);
            // From any other start, a panic that passes is its caller's to catch.
            let may_not_pass = here != start || library.exports.contains(&start);
            let function = &library.functions[&here];
            for &(callee, on_panic) in &function.uses {
                let is_uncaught = match on_panic {
                    OnPanic::Aborts | OnPanic::CleansUpAndAborts => true,
                    OnPanic::Passes => may_not_pass,
                    OnPanic::Catches => may_not_pass && !heeds_catches,
                    OnPanic::IsSecond => false,
                };
                match callee {
                    _ if !is_uncaught => {}
                    Use::Call(callee) => queue.push_back((Some(here), callee)),
                    Use::CallThroughPointer => calls_through_pointers = true,
                    Use::AddressOf(callee) => taken.push((Some(here), callee)),
                }
            }
            if calls_through_pointers {
                queue.extend(taken.drain(..));
            }
        }
    })
}

/// From the exports, and from the functions of the crates whose names start with `own`.
fn unguarded_ways<'a>(library: &'a Library, own: &str) -> impl Iterator<Item = Vec<&'a str>> {
    (library.functions.iter())
        .filter(move |(start, it)| {
            library.exports.contains(start) || it.name.trim_start_matches('<').starts_with(own)
        })
        .flat_map(|(&start, _)| ways_to_panic(library, start, true))
}

fn assert_guarded(file: &str) {
    let library = Library::read(&stage().join("lib").join(file));
    // Without the guards most exports could panic; if the search misses that, it is blind.
    let can_panic = |&&export: &&u64| ways_to_panic(&library, export, false).next().is_some();
    assert!(library.exports.iter().filter(can_panic).count() > library.exports.len() / 2);
    // One way is shown for each function of ours that leads on to a panic.
    let mut seen = HashSet::new();
    let ways: Vec<String> = unguarded_ways(&library, "tau")
        .filter(|way| {
            seen.insert(
                way.iter()
                    .rfind(|name| name.contains("tau"))
                    .map_or(way[0], |it| it),
            )
        })
        .map(|way| way.join(" -> "))
        .collect();
    assert!(ways.is_empty(), "\n{}", ways.join("\n"));

    // The personality routine cannot tell these from a clean-up that lets a cancellation go on.
    let aborting: Vec<&str> = (library.functions.iter())
        .filter(|(start, it)| library.exports.contains(start) || it.name.starts_with("tau"))
        .filter(|(_, it)| it.uses.iter().any(|it| it.1 == OnPanic::CleansUpAndAborts))
        .map(|(_, it)| it.name.as_str())
        .collect();
    assert!(aborting.is_empty(), "{aborting:?}");
}

#[test]
fn no_panic_reaches_an_export_of_libtau() {
    assert_guarded("libtau.so");
}

#[test]
fn no_panic_reaches_an_export_of_libtau_mpi() {
    assert_guarded("libtau_mpi.so");
}

#[test]
fn a_catch_excuses_only_the_calls_that_it_covers() {
    if !have("rustc") {
        return;
    }
    let folder = scratch_folder();
    let file = folder.path().join("libunguarded.so");
    output_of(
        Command::new("rustc")
            .args(["--edition=2024", "--crate-type=cdylib", "-O", "-o"])
            .args([&file, &suite_file("linking/unguarded/lib.rs")]),
    );
    let library = Library::read(&file);
    let mut starts: Vec<&str> = unguarded_ways(&library, "unguarded")
        .map(|way| way[0])
        .collect();
    starts.sort();
    starts.dedup();
    assert_eq!(
        starts,
        [
            "sample_after_the_guard",
            "sample_in_a_callee_with_a_guard",
            "sample_through_a_table",
            "sample_unwinding",
            "unguarded::sample_callback",
        ]
    );
}
