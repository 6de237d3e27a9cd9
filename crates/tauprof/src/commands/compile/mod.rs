//! `tauprof cc`, `c++` and `fortran`: the compiler, with what profiling needs added.

mod attempt;
mod build;
mod caller;
mod command_line;
mod compiler;
mod flags;
mod hooks;
mod mpi;
mod options;
mod plan;
mod response_file;
mod select;

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use crate::error::{Error, Result};
use crate::installation::{Installation, become_command, note, print_line, shell_line, words_of};
use build::{Build, Outcome};
use command_line::{CommandLine, Goal};
use compiler::{Compiler, NESTED, Setting};
use flags::Linking;
use options::{Options, Show};
use plan::Plan;
pub use select::assembly_filter;

#[derive(clap::Args)]
#[command(disable_help_flag = true, after_help = options::HELP)]
pub struct Args {
    /// The compiler's arguments, with TAU's options anywhere among them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

#[derive(Clone, Copy)]
pub struct Language {
    plain: Setting,
    mpi: Setting,
    /// A file's name and text, with which to try a flag.
    sample: (&'static str, &'static str),
}

pub const C: Language = Language {
    plain: ("TAU_CC", "cc"),
    mpi: ("TAU_MPICC", "mpicc"),
    sample: ("sample.c", "void sample(void) {}\n"),
};
pub const CXX: Language = Language {
    plain: ("TAU_CXX", "c++"),
    mpi: ("TAU_MPICXX", "mpicxx"),
    sample: ("sample.cpp", "void sample() {}\n"),
};
pub const FORTRAN: Language = Language {
    plain: ("TAU_F90", "gfortran"),
    mpi: ("TAU_MPIF90", "mpif90"),
    sample: ("sample.f90", "      subroutine sample\n      end\n"),
};

pub fn run(language: Language, args: Args) -> Result<ExitCode> {
    if env::var_os(NESTED).is_some() {
        return Ok(become_command(
            Command::new(language.plain.1).args(args.arguments),
        ));
    }
    let (options, arguments) = Options::take_from(args.arguments)?;
    let compiler = Compiler::from_environment(language.plain)?;
    compile(&options, language, &compiler, CommandLine::new(arguments))
}

/// `tau_compiler.sh`, which is given the compiler as its first argument.
pub fn run_named(args: Args) -> Result<ExitCode> {
    let (options, mut arguments) = Options::take_from(args.arguments)?;
    if arguments.is_empty() {
        return Err(Error::new(
            "usage: tau_compiler.sh [TAU's options] COMPILER ARGUMENTS",
        ));
    }
    let compiler = Compiler::named(arguments.remove(0));
    let line = CommandLine::new(arguments);
    let name = compiler.name();
    let is_named = |signs: &[&str]| signs.iter().any(|sign| name.contains(sign));
    let has_fortran = (line.sources()).any(|it| tau_select::is_fortran(&it.path.to_string_lossy()));
    let language = if has_fortran || is_named(&["fort", "flang", "ftn", "f90", "f77", "ifx"]) {
        FORTRAN
    } else if is_named(&["++", "cxx", "CC", "icp"]) {
        CXX
    } else {
        C
    };
    compile(&options, language, &compiler, line)
}

fn compile(
    options: &Options,
    language: Language,
    named: &Compiler,
    mut line: CommandLine,
) -> Result<ExitCode> {
    if options.show == Some(Show::Help) || (line.arguments.is_empty() && options.show.is_none()) {
        return print_line(options::HELP);
    }
    let tree = Installation::find()?;
    if options.show.is_some() && line.goal == Goal::Nothing {
        line.goal = Goal::Link;
    }
    let line = &line;
    let for_mpi = mpi::compiler(language, named)?;
    // A site whose plain compiler knows MPI, as Cray's does, may have no other.
    let may_switch = !named.is_named && for_mpi.is_installed();
    let compiler = match options.wants_mpi && may_switch && !mpi::is_on(line) {
        true => &for_mpi,
        false => named,
    };
    if line.goal == Goal::Nothing {
        return Ok(become_command(compiler.command().args(&line.arguments)));
    }

    let is_test = caller::is_testing_the_compiler(line);
    let select_file = if is_test {
        None
    } else {
        options.select_file()?
    };
    let select_file = select_file.as_ref();
    let select_note = (select_file.filter(|_| line.goal == Goal::Link))
        .map(|file| select::note::object_with(&file.text))
        .transpose()?;
    let cache_flags = caller::flags_for_cache(&tree, [named, &for_mpi], options, select_file);
    let mut build = Build {
        tree: &tree,
        options,
        select_file,
        select_note: select_note.as_ref().map(|file| file.path()),
        language,
        line,
        is_test,
        cache_flags: &cache_flags,
        compiler,
        plan: Plan::of(compiler, line),
        is_mpi_our_choice: false,
        mpi_flags: Vec::new(),
    };
    if let Some(part) = options.show {
        return print_line(&shown(&build, part));
    }

    let input = (line.reads_standard_input().then(attempt::saved_input)).transpose()?;
    let can_repeat = !line.inputs.iter().any(|input| is_pipe(&input.path));
    let mut outcome = build.run(input.as_ref(), can_repeat)?;
    if can_repeat && has_missed_mpi(&build, &outcome) {
        build.is_mpi_our_choice = true;
        if may_switch {
            (build.compiler, build.plan) = (&for_mpi, Plan::of(&for_mpi, line));
            outcome = build.run(input.as_ref(), can_repeat)?;
        } else if let Some(flags) = mpi::missed::flags_of(&for_mpi, line, &build.plan) {
            build.mpi_flags = flags;
            outcome = build.run(input.as_ref(), can_repeat)?;
        }
    }
    let is_heard = outcome.attempt.has_succeeded() && !options.quiet;
    let status = outcome.attempt.pass_on();
    outcome.notices.iter().filter(|_| is_heard).for_each(note);
    status
}

/// One MPI is never added to another, and a build system's search for MPI is its own.
fn has_missed_mpi(build: &Build, outcome: &Outcome) -> bool {
    !outcome.attempt.has_succeeded()
        && (!build.is_test || build.options.wants_mpi)
        && !build.links_mpi()
        && !build.compiler.name().starts_with("mpi")
        && mpi::missed::is_the_cause(outcome.attempt.diagnostics(), build.line)
}

/// Also a response file that is one. Standard input is saved, and can be read again.
fn is_pipe(path: &Path) -> bool {
    let bytes = path.as_os_str().as_bytes();
    let path = Path::new(OsStr::from_bytes(bytes.strip_prefix(b"@").unwrap_or(bytes)));
    path != Path::new("/dev/stdin") && path.metadata().is_ok_and(|file| file.file_type().is_fifo())
}

fn shown(build: &Build, part: Show) -> String {
    match part {
        Show::Compiler => shell_line(&build.compiler.words),
        Show::Includes => shell_line(flags::preprocessing(build.tree)),
        Show::Libraries => {
            let flags = Linking::new(
                build.tree,
                build.line,
                &build.plan,
                build.expected_runtime(),
            );
            shell_line([flags.before, flags.after].concat())
        }
        Show::Command | Show::Help => shell_line(words_of(&build.first_command())),
    }
}
