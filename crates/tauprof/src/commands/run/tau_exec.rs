//! The command line of TAU's `tau_exec`, whose long options have one dash.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use crate::error::{Error, Result};
use crate::installation::{note, print_line};

const USAGE: &str = "\
usage: tau_exec [-T TAGS] [-v] [-s] [-disable-kokkos] [-loadlib=FILE] [--] PROGRAM ARGUMENTS
`tauprof run --help` has more options.";

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut run = super::Args::default();
    let mut words = args.arguments.into_iter().peekable();
    while let Some(option) = words.next_if(|word| word.as_bytes().starts_with(b"-")) {
        match option.as_bytes() {
            b"--" => break,
            b"-h" | b"-help" | b"--help" => return print_line(USAGE),
            b"-T" => {
                let tags = words.next().unwrap_or_default();
                (run.tags).extend(tags.to_string_lossy().split(',').map(String::from));
            }
            b"-v" | b"-vv" | b"-d" | b"-verbose" | b"--verbose" => run.verbose = true,
            b"-s" => run.dry_run = true,
            b"-disable-kokkos" => run.no_kokkos = true,
            other => match other.strip_prefix(b"-loadlib=") {
                Some(library) => run.preload.push(OsStr::from_bytes(library).into()),
                None => note(format_args!(
                    "tau_exec's {} is not supported, and is ignored",
                    option.display()
                )),
            },
        }
    }
    run.command = words.collect();
    if run.command.is_empty() {
        return Err(Error::new(USAGE));
    }
    super::run(run)
}
