//! The command line of TAU's `tau_exec`, whose long options have one dash.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use crate::error::{Error, Result};
use crate::installation::{note, print_line};

const USAGE: &str = "\
usage: tau_exec [-T TAGS] [-v] [-s] [-disable-kokkos] [-loadlib=FILE] [-ebs] [-ebs_unwind]
                [-ebs_period=MICROSECONDS] [-ebs_source=CLOCK] [-ebs_resolution=line|function|file]
                [--] PROGRAM ARGUMENTS
`tauprof run --help` has more options.";

/// Each of them turns sampling on.
const SAMPLING_OPTIONS: [(&str, &str); 3] = [
    ("-ebs_period", "TAU_EBS_PERIOD"),
    ("-ebs_source", "TAU_EBS_SOURCE"),
    ("-ebs_resolution", "TAU_EBS_RESOLUTION"),
];

fn sampling_setting(option: &OsStr) -> Option<(&'static str, OsString)> {
    let (name, value) = option.to_str()?.split_once('=')?;
    let known = SAMPLING_OPTIONS.iter().find(|known| known.0 == name)?;
    Some((known.1, value.into()))
}

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut run = super::Args::default();
    let mut words = args.arguments.into_iter().peekable();
    let mut settings = Vec::new();
    while let Some(option) = words.next_if(|word| word.as_bytes().starts_with(b"-")) {
        if let Some(setting) = sampling_setting(&option) {
            settings.push(setting);
            continue;
        }
        match option.as_bytes() {
            b"--" => break,
            b"-h" | b"-help" | b"--help" => return print_line(USAGE),
            b"-T" => {
                let tags = words.next().unwrap_or_default();
                (run.tags).extend(tags.to_string_lossy().split(',').map(String::from));
            }
            b"-v" | b"-vv" | b"-d" | b"-verbose" | b"--verbose" => run.verbose = true,
            b"-ebs" => settings.push(("TAU_SAMPLING", "1".into())),
            b"-ebs_unwind" => settings.push(("TAU_EBS_UNWIND", "1".into())),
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
    if !settings.is_empty() {
        settings.push(("TAU_SAMPLING", "1".into()));
    }
    run.tau_exec_settings = Some(settings);
    run.command = words.collect();
    if run.command.is_empty() {
        return Err(Error::new(USAGE));
    }
    super::run(run)
}
