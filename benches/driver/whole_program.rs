//! What the compiler wrappers add to a whole program, with default settings.

use std::process::Command;

use crate::library::{Library, finish, is_installed, source};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 15;
const TARGET: f64 = 1.05;

pub fn run(libraries: &[Library]) -> Result<()> {
    let wrapper = libraries[0].program("tau_compiler.sh");
    table::heading_of(
        "Seconds for a simulation in C++ (and as a multiple of the plain build's)",
        &["plain", "wrapped"],
    );
    for compiler in ["g++", "clang++"].into_iter().filter(|it| is_installed(it)) {
        let build = |mut command: Command, name: &str| {
            command.args(["-std=c++17", "-O3", "-Wall", "-Wextra", "-Werror"]);
            command.arg(source("gas.cpp"));
            finish(command, &format!("gas-{compiler}-{name}"))
        };
        let mut wrapped = Command::new(&wrapper);
        wrapped.arg(compiler);
        let plain = build(Command::new(compiler), "plain")?;
        let checksum = measure(&plain, &[], &[])?.stdout;
        let contenders = [Some(plain), Some(build(wrapped, "wrapped")?)];
        let best = best_in_turns(TURNS, &contenders, |program| {
            let run = measure(program, &[], &[("TAU_THROTTLE", "1")])?;
            match run.stdout == checksum {
                true => Ok([run.seconds]),
                false => Err(format!("{} computes something else", program.display()).into()),
            }
        })?;
        let [Some([plain]), Some([wrapped])] = best[..] else {
            unreachable!("both ran")
        };
        let cells = [
            format!("{plain:.3}"),
            format!("{wrapped:.3} ({:.3})", wrapped / plain),
        ];
        let verdict = table::verdict(wrapped / plain, TARGET, "");
        table::row(compiler, cells.map(Some), &verdict);
    }
    Ok(())
}
