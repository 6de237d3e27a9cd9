//! `tauprof run`: starts a program with the library preloaded.

mod program;
pub mod tau_exec;

use std::env;
use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::process::{self, Command, ExitCode};

use tau_format::runs::RunId;

use crate::error::Result;
use crate::installation::{
    Installation, PRELOAD_LIBRARY, become_command, library, print_line, shell_line, words_of,
};

const EXAMPLES: &str = "\
Examples:
  tauprof run -- ./solver input.dat
  mpirun -n 4 tauprof run --callpath -o run1 -- ./solver";

const LAUNCH_VARIABLE: &str = "TAUPROF_RUN";
/// Turns on samples, call sites and sizes, which their settings or a tau.conf can still overrule.
const DEFAULTS_VARIABLE: &str = "TAUPROF_DEFAULTS";

/// Kokkos aborts if both are set and differ, so only the first is. The preload library passes it
/// on to a Kokkos that knows only the second.
const KOKKOS_VARIABLES: [&str; 2] = ["KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"];

#[derive(clap::Args, Default)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The folder for the profile (PROFILEDIR, and TRACEDIR with --trace)
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// A name for this run, by which commands find it (TAU_RUN_LABEL)
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// Record call paths, of this many frames (TAU_CALLPATH, TAU_CALLPATH_DEPTH)
    #[arg(long, value_name = "DEPTH", num_args = 0..=1, require_equals = true)]
    callpath: Option<Option<u32>>,
    /// Samples for each second that a thread runs; 100 by default (TAU_EBS_PERIOD)
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    sample_rate: Option<u32>,
    /// Take no samples (TAU_SAMPLING=0)
    #[arg(long, conflicts_with = "sample_rate")]
    no_sampling: bool,
    /// The kind of files to write (TAU_PROFILE_FORMAT)
    #[arg(long, value_parser = ["profile", "merged", "snapshot", "none"])]
    format: Option<String>,
    /// What to measure, such as TIME,PAPI_TOT_INS (TAU_METRICS)
    #[arg(long, value_name = "LIST")]
    metrics: Option<String>,
    /// A selective-instrumentation file (TAU_SELECT_FILE)
    #[arg(long, value_name = "FILE")]
    select: Option<PathBuf>,
    /// Write a trace as well as the profile (TAU_TRACE, TAU_PROFILE)
    #[arg(long)]
    trace: bool,
    /// Tell `tauprof top` where the job stands every second, and not every ten (TAU_STATUS_SECONDS)
    #[arg(long)]
    live: bool,
    /// Record reads, writes and opens, by file
    #[arg(long)]
    io: bool,
    /// Record the heap: its peak, who holds that, and what is never freed
    #[arg(long)]
    memory: bool,
    /// Record the messages between each pair of ranks (TAU_COMM_MATRIX)
    #[arg(long)]
    comm_matrix: bool,
    /// Write the profile and a backtrace on a crash (TAU_TRACK_SIGNALS)
    #[arg(long)]
    track_signals: bool,
    /// Time every call of even the smallest functions (TAU_THROTTLE=0)
    #[arg(long)]
    no_throttle: bool,
    /// Preload the library that has no MPI wrappers
    #[arg(long)]
    no_mpi: bool,
    /// Do not offer the library to Kokkos
    #[arg(long)]
    no_kokkos: bool,
    /// tau_exec's tags; serial is --no-mpi, and the rest make no difference
    #[arg(short = 'T', value_name = "TAGS", value_delimiter = ',')]
    tags: Vec<String>,
    /// Preload this library too
    #[arg(long, value_name = "LIBRARY")]
    preload: Vec<OsString>,
    /// Print the settings in force and the files written (TAU_VERBOSE)
    #[arg(short, long)]
    verbose: bool,
    /// Print the environment and the command, and do not run it
    #[arg(long)]
    dry_run: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
    /// For `tau_exec`, which samples only when asked: what its other options set.
    #[arg(skip)]
    tau_exec_settings: Option<Vec<(&'static str, OsString)>>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let tree = Installation::find()?;
    let mut command = Command::new(&args.command[0]);
    command.args(&args.command[1..]);
    let settings = settings_of(&args)?;
    command.envs(settings.iter().cloned());
    match args.tau_exec_settings {
        None => _ = command.env(DEFAULTS_VARIABLE, "1"),
        Some(_) if env::var_os(DEFAULTS_VARIABLE).is_some() => {
            _ = command.env_remove(DEFAULTS_VARIABLE)
        }
        Some(_) => {}
    }

    // The MPI wrappers cost nothing until they are called, and a script or an interpreter gives no
    // sign that it will load MPI.
    let is_serial = args.no_mpi
        || args
            .tags
            .iter()
            .any(|tag| tag.eq_ignore_ascii_case("serial"));
    let ours = [PRELOAD_LIBRARY, library(!is_serial)].map(|name| format!("lib{name}.so.0"));
    let on_request = [
        (args.memory, "libtau_heap.so.0"),
        (args.io, "libtau_io.so.0"),
    ];
    let first = Vec::from_iter(on_request.iter().filter(|it| it.0).map(|it| it.1));
    preload(&tree.lib, &first, &ours, &args.preload, &mut command);
    if !args.no_kokkos
        && KOKKOS_VARIABLES
            .iter()
            .all(|name| env::var_os(name).is_none())
    {
        command.env(KOKKOS_VARIABLES[0], tree.lib.join(&ours[1]));
    }
    if args.dry_run {
        let settings = command
            .get_envs()
            .map(|(name, value)| format!("{}={} ", name.display(), shell_line(value)));
        return print_line(&(settings.collect::<String>() + &shell_line(words_of(&command))));
    }
    program::say_if_out_of_reach(&args.command[0]);
    // Under these names they win over tau.conf, and over what a script sets.
    command.envs(
        settings
            .iter()
            .map(|(name, value)| (format!("TAUPROF_FLAG_{name}"), value)),
    );
    Ok(become_command(
        command.env(LAUNCH_VARIABLE, launch_record()),
    ))
}

/// Paths are made absolute, for a script that changes its folder.
fn settings_of(args: &Args) -> Result<Vec<(&'static str, OsString)>> {
    let switches = [
        (args.callpath.is_some(), "TAU_CALLPATH", "1"),
        (args.trace, "TAU_TRACE", "1"),
        (args.trace || args.format.is_some(), "TAU_PROFILE", "1"),
        (args.sample_rate.is_some(), "TAU_SAMPLING", "1"),
        (args.no_sampling, "TAU_SAMPLING", "0"),
        (args.live, "TAU_STATUS_SECONDS", "1"),
        (args.comm_matrix, "TAU_COMM_MATRIX", "1"),
        (args.track_signals, "TAU_TRACK_SIGNALS", "1"),
        (args.no_throttle, "TAU_THROTTLE", "0"),
        (args.verbose, "TAU_VERBOSE", "1"),
    ];
    let mut settings: Vec<_> = (switches.into_iter().filter(|switch| switch.0))
        .map(|switch| (switch.1, switch.2.into()))
        .collect();
    let depth = args.callpath.flatten().map(|depth| depth.to_string());
    let period = args.sample_rate.map(|rate| (1_000_000 / rate).to_string());
    settings.extend(args.tau_exec_settings.iter().flatten().cloned());
    for (name, text) in [
        ("TAU_EBS_PERIOD", &period),
        ("TAU_CALLPATH_DEPTH", &depth),
        ("TAU_PROFILE_FORMAT", &args.format),
        ("TAU_METRICS", &args.metrics),
        ("TAU_RUN_LABEL", &args.label),
    ] {
        settings.extend(text.as_ref().map(|text| (name, text.into())));
    }
    for (name, given) in [
        ("PROFILEDIR", args.output.as_ref()),
        ("TRACEDIR", args.output.as_ref().filter(|_| args.trace)),
        ("TAU_SELECT_FILE", args.select.as_ref()),
    ] {
        let path = given.map(path::absolute).transpose()?;
        settings.extend(path.map(|path| (name, path.into())));
    }
    Ok(settings)
}

/// What is there already stays ahead of the runtime. Only `first` goes before it, to see the calls
/// that it would take.
fn preload(
    folder: &Path,
    first: &[&str],
    ours: &[String],
    others: &[OsString],
    command: &mut Command,
) {
    let after_existing = |variable, added: &[OsString]| {
        let existing = env::var_os(variable).filter(|value| !value.is_empty());
        [existing.as_slice(), added].concat().join(":".as_ref())
    };
    // AddressSanitizer stops a program in which it is not first, lest its functions be replaced.
    // What we replace, we pass on to it.
    let unchecked = after_existing("ASAN_OPTIONS", &["verify_asan_link_order=0".into()]);
    command.env("ASAN_OPTIONS", unchecked);
    let mut prefix = folder;
    // LD_PRELOAD is split at blanks, and the search path is not.
    if folder.as_os_str().as_bytes().contains(&b' ') {
        command.env(
            "LD_LIBRARY_PATH",
            after_existing("LD_LIBRARY_PATH", &[folder.into()]),
        );
        prefix = Path::new("");
    }
    let mut libraries = others.to_vec();
    libraries.extend(ours.iter().map(|name| prefix.join(name).into()));
    let mut all = Vec::from_iter(first.iter().map(|name| prefix.join(name).into_os_string()));
    all.push(after_existing("LD_PRELOAD", &libraries));
    command.env("LD_PRELOAD", all.join(":".as_ref()));
}

/// What the runtime's `launch` module reads: our process, which becomes the program; an id for the
/// run; and those of the launches that this one is below.
fn launch_record() -> String {
    const MOST_OUTER: usize = 8;
    let id = RunId::derived_from(RandomState::new().hash_one(process::id()));
    let outer = env::var(LAUNCH_VARIABLE).unwrap_or_default();
    let outer = (outer.split(':').skip(1).take(MOST_OUTER)).filter_map(|id| id.parse().ok());
    let ids = [id].into_iter().chain(outer).map(|id| format!(":{id}"));
    process::id().to_string() + &ids.collect::<String>()
}
