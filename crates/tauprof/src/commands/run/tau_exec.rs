//! The command line of TAU's `tau_exec`, whose long options have one dash.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitCode;

use crate::error::{Error, Result};
use crate::installation::{note, print_line};

const USAGE: &str = "\
usage: tau_exec [-T TAGS] [-v] [-s] [-disable-kokkos] [-loadlib=FILE] [-ebs] [-ebs_unwind]
                [-ebs_period=MICROSECONDS] [-ebs_source=CLOCK] [-ebs_resolution=line|function|file]
                [-io] [-memory] [--] PROGRAM ARGUMENTS
       tau_exec [OPTIONS] -python [-tau-python-interpreter=PROGRAM] [-tau-python-args=WORDS]
                SCRIPT|-m MODULE ARGUMENTS
`tauprof run --help` has more options.";

const OPTIONS: &str = "\
Options:
  -T TAGS                   serial preloads the library that has no MPI wrappers;
                            other tags make no difference
  -v                        print the settings in force and the files written
  -s                        print the environment and the command, and do not run it
  -loadlib=FILE             preload this library too
  -disable-kokkos           do not offer the library to Kokkos
  -ebs                      take samples (TAU_SAMPLING), as each -ebs_ option does too
  -ebs_unwind               keep their whole stacks (TAU_EBS_UNWIND)
  -ebs_period=MICROSECONDS  the time between samples (TAU_EBS_PERIOD)
  -ebs_source=CLOCK         the clock that drives them (TAU_EBS_SOURCE)
  -ebs_resolution=KIND      name them by line, function or file (TAU_EBS_RESOLUTION)
  -io                       record reads, writes and opens, by file
  -memory                   record the heap
  -python                   run SCRIPT or MODULE with python3; its own functions are not timed";

fn help() -> String {
    format!("{USAGE}\n\n{OPTIONS}")
}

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

/// The options that make the program a Python script.
#[derive(Default)]
struct Python {
    is_asked_for: bool,
    interpreter: Option<OsString>,
    arguments: Vec<OsString>,
}

impl Python {
    /// Whether the option is one of them.
    fn take(&mut self, option: &OsStr) -> bool {
        let text = option.to_string_lossy();
        match text.split_once('=').unwrap_or((&text, "")) {
            ("-python", "") => {}
            ("-tau-python-interpreter", program) => self.interpreter = Some(program.into()),
            ("-tau-python-args", words) => {
                (self.arguments).extend(words.split_whitespace().map(OsString::from));
            }
            _ => return false,
        }
        self.is_asked_for = true;
        true
    }

    fn put_before(self, command: &mut Vec<OsString>) {
        if !self.is_asked_for {
            return;
        }
        note("Python's own functions are not timed; MPI, timers and samples of native code are");
        let name = Path::new(&command[0]).file_name().unwrap_or_default();
        if !name.as_bytes().starts_with(b"python") || name.as_bytes().ends_with(b".py") {
            let default = if which::which("python3").is_ok() {
                "python3"
            } else {
                "python"
            };
            let interpreter = self.interpreter.unwrap_or(default.into());
            command.splice(..0, [interpreter].into_iter().chain(self.arguments));
        }
    }
}

#[derive(clap::Args)]
#[command(disable_help_flag = true, after_help = help())]
pub struct Args {
    /// The options, then the program and its arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut run = super::Args::default();
    let mut words = args.arguments.into_iter().peekable();
    let mut settings = Vec::new();
    let mut python = Python::default();
    let is_option = |word: &OsString| word.as_bytes().starts_with(b"-") && word != "-m";
    while let Some(option) = words.next_if(is_option) {
        if python.take(&option) {
            continue;
        }
        if let Some(setting) = sampling_setting(&option) {
            settings.push(setting);
            continue;
        }
        match option.as_bytes() {
            b"--" => break,
            b"-h" | b"-help" | b"--help" => return print_line(&help()),
            b"-T" => {
                let tags = words.next().unwrap_or_default();
                (run.tags).extend(tags.to_string_lossy().split(',').map(String::from));
            }
            b"-v" | b"-vv" | b"-d" | b"-verbose" | b"--verbose" => run.verbose = true,
            b"-ebs" => settings.push(("TAU_SAMPLING", "1".into())),
            b"-ebs_unwind" => settings.push(("TAU_EBS_UNWIND", "1".into())),
            // It is on anyway.
            b"-ompt" => {}
            b"-io" => run.io = true,
            b"-memory" => run.memory = true,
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
    if run.memory && std::env::var_os("TAU_TRACK_HEAP").is_none() {
        settings.push(("TAU_TRACK_HEAP", "1".into()));
    }
    run.tau_exec_settings = Some(settings);
    run.command = words.collect();
    if run.command.is_empty() {
        return Err(Error::new(USAGE));
    }
    python.put_before(&mut run.command);
    super::run(run)
}
