//! `tauprof cc`, `c++` and `fortran`: the compiler, with what profiling needs added.

mod command_line;
mod flags;
mod mpi;
mod options;
mod select_note;

use std::env;
use std::ffi::OsString;
use std::process::{Command, ExitCode};

use tau_select::Selection;

use crate::error::{Error, Result};
use crate::installation::{Installation, become_command, note, print_line, shell_line, words_of};
use command_line::{CommandLine, Goal};
use options::{Options, Show};

/// Set for the compiler. An MPI wrapper may have been told to call us in turn.
const NESTED: &str = "TAUPROF_COMPILING";

#[derive(clap::Args)]
#[command(disable_help_flag = true, after_help = options::HELP)]
pub struct Args {
    /// The compiler's arguments, with TAU's options anywhere among them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// The variables that name a language's compilers, and their defaults.
#[derive(Clone, Copy)]
pub struct Language {
    plain: (&'static str, &'static str),
    mpi: (&'static str, &'static str),
}

pub const C: Language = Language {
    plain: ("TAU_CC", "cc"),
    mpi: ("TAU_MPICC", "mpicc"),
};
pub const CXX: Language = Language {
    plain: ("TAU_CXX", "c++"),
    mpi: ("TAU_MPICXX", "mpicxx"),
};
pub const FORTRAN: Language = Language {
    plain: ("TAU_F90", "gfortran"),
    mpi: ("TAU_MPIF90", "mpif90"),
};

/// A program and its first arguments, as in `ccache gcc`.
#[derive(Clone)]
struct Compiler(Vec<OsString>);

impl Compiler {
    fn from_environment((variable, default): (&str, &str)) -> Result<Self> {
        let words = options::words_in(variable)?;
        Ok(Self(if words.is_empty() {
            vec![default.into()]
        } else {
            words
        }))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]).env(NESTED, "1");
        command
    }

    /// What it says to `--version`; `None` if there is no such program.
    fn version(&self) -> Option<String> {
        let output = self.command().arg("--version").output().ok()?;
        Some(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

pub fn run(language: Language, args: Args) -> Result<ExitCode> {
    if env::var_os(NESTED).is_some() {
        return Ok(become_command(
            Command::new(language.plain.1).args(args.arguments),
        ));
    }
    let (options, arguments) = Options::take_from(args.arguments)?;
    let plain = Compiler::from_environment(language.plain)?;
    compile(
        &options,
        plain,
        Compiler::from_environment(language.mpi)?,
        arguments,
    )
}

/// `tau_compiler.sh`, which is given the compiler as its first argument.
pub fn run_named(args: Args) -> Result<ExitCode> {
    let (options, mut arguments) = Options::take_from(args.arguments)?;
    if arguments.is_empty() {
        return Err(Error::new(
            "usage: tau_compiler.sh [TAU's options] COMPILER ARGUMENTS",
        ));
    }
    let compiler = Compiler(vec![arguments.remove(0)]);
    compile(&options, compiler.clone(), compiler, arguments)
}

fn compile(
    options: &Options,
    plain: Compiler,
    with_mpi: Compiler,
    arguments: Vec<OsString>,
) -> Result<ExitCode> {
    if options.show == Some(Show::Help) || (arguments.is_empty() && options.show.is_none()) {
        return print_line(options::HELP);
    }
    let tree = Installation::find()?;
    let mut line = CommandLine::new(arguments);
    if options.show.is_some() && line.goal == Goal::Nothing {
        line.goal = Goal::Link;
    }
    let need = match options.wants_mpi {
        true => mpi::Need::ALL,
        false => mpi::Need::of(&line, &plain, &flags::preprocessing(&tree)),
    };
    // A site whose plain compiler knows MPI, as Cray's does, may have no other.
    let switches =
        need.compiler && line.first_mpi_library().is_none() && with_mpi.version().is_some();
    let compiler = if switches { with_mpi } else { plain };
    match options.show {
        Some(Show::Compiler) => return print_line(&shell_line(&compiler.0)),
        Some(Show::Includes) => return print_line(&shell_line(flags::preprocessing(&tree))),
        Some(Show::Libraries) => {
            return print_line(&shell_line(flags::linking(&tree, &line, need.library)));
        }
        _ => {}
    }

    let select_file = options.select_file()?;
    let mut command = compiler.command();
    if line.goal == Goal::Preprocess || !line.sources.is_empty() || line.is_bare() {
        command.args(flags::preprocessing(&tree));
        let selection = select_file.as_ref().map(|file| &file.1);
        if line.goal != Goal::Preprocess && !options.link_only && is_measured(&line, selection) {
            command.args(flags::instrumenting(&tree, &compiler));
        }
    }
    let mut arguments = line.arguments.clone();
    let mut _open_note = None;
    if line.goal == Goal::Link {
        let place = line.first_mpi_library().unwrap_or(arguments.len());
        arguments.splice(place..place, flags::linking(&tree, &line, need.library));
        if let Some((text, _)) = select_file {
            arguments.extend(
                _open_note
                    .insert(select_note::Source::new(&text)?)
                    .arguments(),
            );
        }
    }
    command.args(arguments);

    if options.show.is_some() {
        return print_line(&shell_line(words_of(&command)));
    }
    if options.verbose {
        note(shell_line(words_of(&command)));
    }
    Ok(become_command(&mut command))
}

/// Not if the select file leaves out every source, nor for the test programs of `configure`,
/// each of which would leave a profile in the build folder.
fn is_measured(line: &CommandLine, selection: Option<&Selection>) -> bool {
    line.is_bare()
        || line.sources.iter().any(|source| {
            let path = std::path::absolute(source).unwrap_or_default();
            source.file_stem().is_none_or(|stem| stem != "conftest")
                && selection.is_none_or(|chosen| chosen.admits_file(&path.to_string_lossy()))
        })
}
