//! What each way of profiling adds to a whole program, from its start to its written profile.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::library::{Kind, Library, finish, is_installed, source};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 15;
const TARGET: f64 = 1.05;

/// A way to run the simulation.
struct Way {
    name: &'static str,
    is_ours: bool,
    words: Vec<String>,
}

fn way(name: &'static str, is_ours: bool, tool: &Path, options: &str, program: &Path) -> Way {
    let words = [tool.display().to_string()].into_iter();
    let words = words.chain(options.split_whitespace().map(Into::into));
    Way {
        name,
        is_ours,
        words: words
            .chain([program.display().to_string()])
            .filter(|it| !it.is_empty())
            .collect(),
    }
}

/// The first is the plain program.
fn ways(libraries: &[Library], compiler: &str) -> Result<Vec<Way>> {
    let build = |mut command: Command, name: &str| -> Result<PathBuf> {
        command.args(["-std=c++17", "-O3", "-g", "-Wall", "-Wextra", "-Werror"]);
        command.arg(source("gas.cpp"));
        finish(command, &format!("gas-{compiler}-{name}"))
    };
    let alone = |name, is_ours, program: &Path| way(name, is_ours, Path::new(""), "", program);
    let plain = build(Command::new(compiler), "plain")?;
    let mut wrapper = Command::new(libraries[0].program("tau_compiler.sh"));
    wrapper.arg(compiler);
    let mut ways = vec![
        alone("plain", false, &plain),
        way(
            "tauprof run",
            true,
            &libraries[0].program("tauprof"),
            "run",
            &plain,
        ),
        alone("our wrapper", true, &build(wrapper, "wrapped")?),
    ];
    if is_installed("perf") {
        let options =
            "record -q -o data -F 100 --call-graph dwarf --no-buildid-cache --no-bpf-event";
        ways.push(way(
            "perf record",
            false,
            Path::new("perf"),
            options,
            &plain,
        ));
    }
    if let Some(tau) = libraries.iter().find(|it| it.kind == Kind::Tau) {
        let options = "-T serial,pthread -ebs -ebs_period=10000";
        ways.push(way(
            "TAU's tau_exec -ebs",
            false,
            &tau.program("tau_exec"),
            options,
            &plain,
        ));
    }
    Ok(ways)
}

pub fn run(libraries: &[Library]) -> Result<()> {
    table::heading_of("A simulation in C++", &["seconds", "over plain"]);
    let path = std::env::var("PATH")?;
    let run = |way: &Way| {
        let arguments = Vec::from_iter(way.words[1..].iter().map(String::as_str));
        measure(
            way.words[0].as_ref(),
            &arguments,
            &[("TAU_THROTTLE", "1"), ("PATH", &path)],
        )
    };
    for compiler in ["g++", "clang++"].into_iter().filter(|it| is_installed(it)) {
        let ways = ways(libraries, compiler)?;
        let checksum = run(&ways[0])?.stdout;
        let contenders = Vec::from_iter(ways.iter().map(Some));
        let best = best_in_turns(TURNS, &contenders, |way| match run(way)? {
            run if run.stdout == checksum => Ok([run.seconds]),
            _ => Err(format!("{} computes something else", way.name).into()),
        })?;
        let best = Vec::from_iter(best.into_iter().flatten().flatten());
        for (way, seconds) in ways.iter().zip(&best) {
            let ratio = seconds / best[0];
            let verdict = way.is_ours.then(|| table::verdict(ratio, TARGET, ""));
            let cells = [seconds, &ratio].map(|figure| Some(format!("{figure:.3}")));
            table::row(
                &format!("{compiler}, {}", way.name),
                cells,
                &verdict.unwrap_or_default(),
            );
        }
    }
    Ok(())
}
