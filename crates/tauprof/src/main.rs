//! The command-line tool. It reads files, and does not link the runtime.

mod cli;
mod commands;
mod diagnosis;
mod diff;
mod error;
mod escaping;
mod export;
mod history;
mod html;
mod inheritance;
mod input;
mod installation;
mod live;
mod memory;
mod output;
mod places;
mod pprof;
mod records;
mod report;
mod scaling;
mod short_names;
mod summary;
mod terminal;
mod trace;
mod units;

use std::io::{self, Write};
use std::process::ExitCode;

fn main() -> ExitCode {
    match cli::parse(std::env::args_os().collect()).run() {
        Ok(code) => code,
        Err(error::Error::ClosedPipe) => ExitCode::SUCCESS,
        Err(error::Error::Failed(message)) => {
            _ = writeln!(
                io::stderr(),
                "tauprof: {}",
                escaping::harmless_lines(&message)
            );
            ExitCode::from(error::FAILURE)
        }
    }
}
