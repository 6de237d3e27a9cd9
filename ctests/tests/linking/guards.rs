//! No panic leaves an export. The machine code is asked, since macros write most exports, and only
//! the compiler knows which paths can panic.

use std::collections::{HashMap, HashSet, VecDeque};
use std::process::Command;

use crate::harness::{output_of, stage};

const CATCH: &str = "panicking::catch_unwind::cleanup";
/// Not followed: messages, which a guard itself prints, and the aborts in landing pads.
const TRUSTED: [&str; 3] = ["tau::message::", "panic_cannot_unwind", "panic_in_cleanup"];

struct Function {
    name: String,
    callees: Vec<u64>,
}

fn listing(tool: &str, options: &[&str]) -> String {
    output_of(
        Command::new(tool)
            .args(options)
            .arg(stage().join("lib/libtau.so")),
    )
}

fn address(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

/// By address.
fn functions() -> HashMap<u64, Function> {
    let slots: HashMap<u64, u64> = (listing("objdump", &["--dynamic-reloc"]).lines())
        .filter_map(|line| {
            Some((
                address(line.split(' ').next()?)?,
                address(line.split_once("*ABS*+0x")?.1)?,
            ))
        })
        .collect();
    let mut all: Vec<(u64, Function)> = Vec::new();
    for line in listing("objdump", &["-d", "--demangle", "--no-show-raw-insn"]).lines() {
        let Some((before, symbol)) = line.split_once(" <") else {
            continue;
        };
        let Some(target) = before.rsplit(' ').next().and_then(address) else {
            continue;
        };
        if let Some(name) = symbol.strip_suffix(">:") {
            all.push((
                target,
                Function {
                    name: name.into(),
                    callees: Vec::new(),
                },
            ));
        } else if before.contains("\tcall") || before.contains("\tj") {
            all.last_mut()
                .unwrap()
                .1
                .callees
                .push(*slots.get(&target).unwrap_or(&target));
        }
    }
    all.into_iter().collect()
}

/// The calls that lead from `start` to a panic, through no function that calls `barrier`.
fn way_to_panic<'a>(
    functions: &'a HashMap<u64, Function>,
    start: u64,
    barrier: Option<&str>,
) -> Option<Vec<&'a str>> {
    let is_barrier = |callee: &u64| {
        (functions.get(callee).zip(barrier))
            .is_some_and(|(callee, name)| callee.name.contains(name))
    };
    let (mut queue, mut seen) = (VecDeque::from([(start, Vec::new())]), HashSet::new());
    while let Some((next, mut way)) = queue.pop_front() {
        let Some(function) = functions.get(&next).filter(|_| seen.insert(next)) else {
            continue;
        };
        if function.callees.iter().any(is_barrier)
            || TRUSTED.iter().any(|name| function.name.contains(name))
        {
            continue;
        }
        way.push(function.name.as_str());
        if function.name.contains("panicking::") {
            return Some(way);
        }
        queue.extend(function.callees.iter().map(|&callee| (callee, way.clone())));
    }
    None
}

#[test]
fn every_way_from_an_export_to_a_panic_passes_a_guard() {
    let functions = functions();
    let exports: HashSet<u64> = (listing("nm", &["--dynamic", "--defined-only"]).lines())
        .filter_map(|line| address(line.split(' ').next()?))
        .collect();
    let ways = |barrier| {
        exports
            .iter()
            .filter_map(|&export| way_to_panic(&functions, export, barrier))
            .collect::<Vec<_>>()
    };
    // Without the guards most exports could panic; if the search misses that, it is blind.
    assert!(ways(None).len() > exports.len() / 2);
    let unguarded = ways(Some(CATCH));
    assert!(unguarded.is_empty(), "{unguarded:#?}");
}
