//! What `tauprof run --io` and `--memory` add to a call of libc's.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::library::{Library, finish, repository};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 3;

/// A name, and the words that start a program under it if it is there.
type Peer = (&'static str, Option<Vec<String>>);

pub fn io(_: &[Library]) -> Result<()> {
    let darshan = env::var("DARSHAN_LIBRARY").ok().map(|library| {
        let preload = format!("LD_PRELOAD={library}");
        words(&[
            "/usr/bin/env",
            &preload,
            "DARSHAN_ENABLE_NONMPI=1",
            "DARSHAN_LOGFILE=log",
            "DARSHAN_EXCLUDE_DIRS=/proc",
        ])
    });
    let cases = [
        ("write, 64 B", 80.0),
        ("read, 64 B", 80.0),
        ("fprintf, a number", 50.0),
        ("fscanf, a number", 50.0),
        ("fwrite, 8 B", 50.0),
        ("open and close", 600.0),
    ];
    let peers = [("Darshan", darshan), tau("-io")];
    compare(
        "Nanoseconds added to an I/O call",
        "io_calls.c",
        "--io",
        &peers,
        cases,
    )
}

pub fn heap(_: &[Library]) -> Result<()> {
    let heaptrack = Some(words(&["/bin/sh", "-c", "heaptrack $0 2>/dev/null"]))
        .filter(|_| Path::new("/usr/bin/heaptrack").exists());
    let cases = [("16 to 271 B", 10.0), ("64 B", 10.0)];
    let peers = [("heaptrack", heaptrack), tau("-memory")];
    compare(
        "Nanoseconds added to a malloc and a free",
        "heap_calls.c",
        "--memory",
        &peers,
        cases,
    )
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

fn tau(flag: &str) -> Peer {
    let launcher = env::var("TAU_PREFIX").map(|prefix| {
        format!(
            "{prefix}/{}/bin/tau_exec",
            env::consts::ARCH.replace("aarch64", "arm64_linux")
        )
    });
    let launcher = launcher.ok().filter(|path| Path::new(path).exists());
    (
        "TAU",
        launcher.map(|path| words(&[&path, "-T", "serial", flag])),
    )
}

/// The program prints a figure for each case, each on a line of its own.
fn compare<const N: usize>(
    title: &str,
    source: &str,
    flag: &str,
    peers: &[Peer],
    cases: [(&str, f64); N],
) -> Result<()> {
    let program = build(source)?.display().to_string();
    let tauprof = repository()
        .join("target/stage/bin/tauprof")
        .display()
        .to_string();
    let mut contenders = vec![
        ("plain call", Some(Vec::new())),
        ("ours", Some(words(&[&tauprof, "run", flag, "--"]))),
    ];
    contenders.extend(peers.iter().filter(|peer| peer.1.is_some()).cloned());
    let (names, starters): (Vec<_>, Vec<_>) = contenders.into_iter().unzip();
    table::heading_of(title, &names);
    let best = best_in_turns(TURNS, &starters, |starter| {
        let line = Vec::from_iter(starter.iter().chain([&program]).map(String::as_str));
        let output = measure(line[0].as_ref(), &line[1..], &[("PATH", "/usr/bin")])?.stdout;
        let figures = Vec::from_iter(output.lines().filter_map(|line| line.parse().ok()));
        Ok(<[f64; N]>::try_from(figures).map_err(|_| "figures are missing")?)
    })?;
    let best = Vec::from_iter(best.into_iter().flatten());
    for (index, (case, target)) in cases.into_iter().enumerate() {
        let plain = best[0][index];
        let added = Vec::from_iter(best[1..].iter().map(|figures| figures[index] - plain));
        let cells = [plain].into_iter().chain(added.clone());
        let verdict = table::verdict(added[0], target, "");
        table::row(
            case,
            cells.map(|figure| Some(format!("{figure:.1}"))),
            &verdict,
        );
    }
    Ok(())
}

fn build(source: &str) -> Result<PathBuf> {
    let mut command = Command::new("cc");
    command
        .args(["-O2", "-Wall", "-Wextra", "-Werror", "-pthread"])
        .arg(repository().join("benches/programs").join(source));
    finish(command, source.trim_end_matches(".c"))
}
