//! One compiler's command for the user's arguments, with what profiling needs added.

use std::env;
use std::env::consts::ARCH;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

use super::attempt::Attempt;
use super::command_line::{CommandLine, Goal};
use super::compiler::Compiler;
use super::flags::{self, Linking, Runtime};
use super::hooks::{self, Hooks};
use super::mpi::linked::LinkedMpi;
use super::options::{Options, SelectFile};
use super::plan::{Family, Plan};
use super::{Language, mpi, select};
use crate::error::Result;
use crate::installation::{Installation, note, shell_line, words_of};

pub struct Build<'a> {
    pub tree: &'a Installation,
    pub options: &'a Options,
    pub select_file: Option<&'a SelectFile>,
    /// The select file as an object, for a link.
    pub select_note: Option<&'a Path>,
    pub language: Language,
    pub line: &'a CommandLine,
    /// A build system is testing the compiler.
    pub is_test: bool,
    pub cache_flags: &'a [OsString],
    pub compiler: &'a Compiler,
    pub plan: Plan,
    /// The compiler missed MPI, and we have supplied one.
    pub is_mpi_our_choice: bool,
    /// They follow the user's flags, which therefore win.
    pub mpi_flags: Vec<OsString>,
}

/// The compiler's last run, and what we have to add to its messages.
pub struct Outcome {
    pub attempt: Attempt,
    pub notices: Vec<String>,
}

impl Build<'_> {
    /// A link is repeated if its result shows that it needs the other runtime.
    pub fn run(&self, input: Option<&File>, can_repeat: bool) -> Result<Outcome> {
        let hooks = self.hooks();
        let instrumenting = self.instrumenting(hooks);
        let run = |runtime| {
            let mut command = self.command(&[&self.colours(), &*instrumenting].concat(), runtime);
            if self.options.verbose {
                note(shell_line(words_of(&command)));
            }
            Attempt::run(&mut command, input)
        };
        let mut notices = Vec::from_iter(self.notice(hooks));
        let expected = self.expected_runtime();
        let mut attempt = run(expected)?;
        if attempt.has_succeeded() && self.links_runtime() && !self.is_test {
            let output = self.line.output().unwrap_or("a.out".as_ref());
            let needed = match LinkedMpi::of(output, self.line, &self.plan) {
                LinkedMpi::Shared => Runtime::WithMpi,
                LinkedMpi::Mismatched => {
                    notices.extend(self.is_mpi_our_choice.then(|| {
                        "Open MPI was linked since none was named, but the code seems to have been \
                         compiled with another MPI; name that one's compiler, as in TAU_MPICC=mpicc.mpich".into()
                    }));
                    Runtime::WithMpi
                }
                LinkedMpi::StandIn => Runtime::Plain,
                LinkedMpi::None => expected,
                LinkedMpi::Static => {
                    notices.push(format!(
                        "MPI is linked statically into {}, so its calls are not measured; link \
                         MPI's shared library",
                        output.display()
                    ));
                    expected
                }
            };
            if needed != expected && can_repeat {
                attempt = run(needed)?;
            }
        }
        Ok(Outcome { attempt, notices })
    }

    pub fn first_command(&self) -> Command {
        self.command(&self.instrumenting(self.hooks()), self.expected_runtime())
    }

    pub fn expected_runtime(&self) -> Runtime {
        if self.is_test {
            Runtime::IfCalled
        } else if self.options.wants_mpi || self.links_mpi() {
            Runtime::WithMpi
        } else {
            Runtime::Plain
        }
    }

    pub fn links_mpi(&self) -> bool {
        self.is_mpi_our_choice
            || mpi::is_on(self.line)
            || self.plan.values("-l").any(mpi::is_library)
    }

    fn links_runtime(&self) -> bool {
        self.plan.goal == Goal::Link && self.plan.is_for(ARCH) && !self.plan.is_freestanding()
    }

    /// `None` if nothing is to be instrumented.
    fn hooks(&self) -> Option<Hooks> {
        let is_wanted = !self.options.link_only
            && !self.is_test
            && !self.plan.is_freestanding()
            && self.plan.goal != Goal::Preprocess;
        is_wanted.then(|| Hooks::best(self.compiler, self.line, &self.plan, self.language.sample))
    }

    fn instrumenting(&self, hooks: Option<Hooks>) -> Vec<OsString> {
        let Some(hooks) = hooks else {
            return Vec::new();
        };
        let selection = self.select_file.map(|file| &file.selection);
        let mut sources = self.line.sources().peekable();
        // Those that an include list names have their hooks before link-time optimisation.
        let for_objects = || match hooks {
            Hooks::GccAfterInlining if selection.is_some_and(|it| it.names_functions()) => {
                Vec::new()
            }
            _ => hooks.for_objects(self.tree, self.line),
        };
        if sources.peek().is_none() && !self.line.is_bare() {
            return for_objects();
        }
        let mut flags = hooks::debug_flags(&self.plan, self.line);
        match selection.filter(|_| !self.line.is_bare()) {
            None => flags.extend(hooks.for_compiling(self.tree, self.line)),
            Some(chosen) if sources.any(|source| select::admits_file(chosen, &source.path)) => {
                flags.extend(select::flags(self, hooks, chosen));
            }
            Some(_) if self.plan.goal == Goal::Link => flags.extend(for_objects()),
            Some(_) => {}
        }
        flags
    }

    fn command(&self, instrumenting: &[OsString], runtime: Runtime) -> Command {
        let mut command = self.compiler.command();
        if self.line.is_preprocessed() {
            command.args(flags::preprocessing(self.tree));
        }
        command.args(instrumenting);
        let linking =
            (self.links_runtime()).then(|| Linking::new(self.tree, self.line, &self.plan, runtime));
        if let Some(linking) = &linking {
            if !self.options.link_only && !self.is_test {
                command.args(flags::module(self.tree));
            }
            command.args(self.select_note).args(&linking.before);
        }
        command.args(&self.line.arguments).args(&self.mpi_flags);
        if self.line.is_preprocessed() {
            command.args(self.cache_flags);
        }
        command.args(linking.iter().flat_map(|linking| &linking.after));
        command
    }

    /// The compiler cannot see the terminal for itself.
    fn colours(&self) -> Vec<OsString> {
        let is_wanted = matches!(self.plan.family, Family::Gcc(5..) | Family::Clang)
            && self.line.sources().next().is_some()
            && io::stderr().is_terminal()
            && env::var_os("NO_COLOR").is_none()
            && env::var_os("TERM").is_some_and(|name| name != "dumb");
        Vec::from_iter(is_wanted.then(|| "-fdiagnostics-color=always".into()))
    }

    /// Said at a link, and not for each file. Code with no hooks at all may be linked by another
    /// language's compiler, so that is also said for the first object in a folder.
    fn notice(&self, hooks: Option<Hooks>) -> Option<String> {
        let is_link = self.plan.goal == Goal::Link && !self.is_test;
        if is_link && !self.plan.is_for(ARCH) {
            return Some(format!(
                "the runtime is for 64-bit {ARCH} code, so this is linked without it and leaves no profile"
            ));
        }
        let is_due = is_link || (hooks? == Hooks::Unavailable && self.makes_first_object());
        let shortcoming = hooks?.shortcoming().filter(|_| is_due)?;
        Some(format!("{} {shortcoming}", self.compiler.name()))
    }

    fn makes_first_object(&self) -> bool {
        let folder = self.line.output().and_then(Path::parent);
        let entries = fs::read_dir(Path::new(".").join(folder.unwrap_or("".as_ref())));
        let mut paths = entries
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        self.line.has("-c") && !paths.any(|path| path.extension().is_some_and(|it| it == "o"))
    }
}
