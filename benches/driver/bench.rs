//! `make bench [ONLY=probes,scale] [BASE_PREFIX=DIR] [TAU_PREFIX=DIR] [GPTL_PREFIX=DIR]`
//!
//! Each section prints one table. Contenders take turns, and each keeps its best run.

mod diagnosis;
mod exports;
mod hooks;
mod languages;
mod large_runs;
mod library;
mod live;
mod mpi;
mod openmp;
mod page;
mod probes;
mod process;
mod reader;
mod sampling;
mod scale;
mod stand_ins;
mod startup;
mod table;
mod trace;
mod waits;
mod whole_program;

use std::env;
use std::process::ExitCode;

use library::Library;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Takes our library followed by the peers.
type Section = fn(&[Library]) -> Result<()>;

const SECTIONS: &[(&str, Section)] = &[
    ("program", whole_program::run),
    ("probes", probes::run),
    ("languages", languages::run),
    ("hooks", hooks::run),
    ("trace", trace::run),
    ("exports", exports::run),
    ("sampling", sampling::run),
    ("scale", scale::run),
    ("startup", startup::run),
    ("mpi", mpi::run),
    ("openmp", openmp::run),
    ("io", stand_ins::io),
    ("heap", stand_ins::heap),
    ("checkpoints", live::cost),
    ("top", live::reading),
    ("reader", reader::beside_cat),
    ("growth", reader::growth),
    ("page", page::run),
    ("diagnosis", diagnosis::run),
    ("waits", waits::run),
];

fn run() -> Result<()> {
    let arguments = env::args().skip(1).collect::<Vec<_>>().join(",");
    let chosen: Vec<&str> = arguments
        .split(',')
        .filter(|name| !name.is_empty())
        .collect();
    let known: Vec<&str> = SECTIONS.iter().map(|section| section.0).collect();
    if let Some(name) = chosen.iter().find(|name| !known.contains(name)) {
        return Err(format!("no section named {name}; there are {}", known.join(", ")).into());
    }
    let libraries = Library::contenders()?;
    for (name, section) in SECTIONS {
        if chosen.is_empty() || chosen.contains(name) {
            section(&libraries)?;
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("bench: {error}");
            ExitCode::FAILURE
        }
    }
}
