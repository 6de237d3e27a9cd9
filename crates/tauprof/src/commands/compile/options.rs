//! TAU's own options, from `TAU_OPTIONS`, `TAU_MAKEFILE` and the command line.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use tau_select::Selection;

use crate::error::{Error, Result};
use crate::installation::note;

pub const HELP: &str = "\
Use it in place of the compiler: make CC=tau_cc.sh CXX=tau_cxx.sh FC=tau_f90.sh

TAU's options, among the arguments or in TAU_OPTIONS:
  -optCompInst             instrument functions (the default)
  -optLinkOnly             instrument none; only add the header and the library
  -optTauSelectFile=FILE   choose functions and files; give it when linking too
  -optVerbose              print each command before running it
  -optQuiet                do not say what is left unmeasured
  -tau_makefile=FILE       as TAU_MAKEFILE: a name with -mpi in it asks for MPI
  -tau:show                print the command, and do not run it
  -tau:showcompiler, -tau:showincludes, -tau:showlibs

TAU_CC, TAU_CXX and TAU_F90 name the compilers, which are otherwise cc, c++ and gfortran.
If one misses MPI, it is that of mpicc, mpicxx or mpif90, or of TAU_MPICC, TAU_MPICXX or TAU_MPIF90.";

#[derive(Clone, Copy, PartialEq)]
pub enum Show {
    Help,
    Command,
    Compiler,
    Includes,
    Libraries,
}

#[derive(Default)]
pub struct Options {
    pub link_only: bool,
    pub verbose: bool,
    pub quiet: bool,
    pub wants_mpi: bool,
    pub show: Option<Show>,
    select_file: Option<PathBuf>,
}

pub struct SelectFile {
    pub path: PathBuf,
    pub text: Vec<u8>,
    pub selection: Selection,
}

fn split(what: &str, text: &[u8]) -> Result<Vec<OsString>> {
    let words = shlex::bytes::split(text);
    let words = words.ok_or_else(|| Error::new(format_args!("{what} has an unclosed quote")))?;
    Ok(words.into_iter().map(OsString::from_vec).collect())
}

/// A variable's value, split as a shell would.
pub fn words_in(variable: &str) -> Result<Vec<OsString>> {
    split(
        variable,
        env::var_os(variable).unwrap_or_default().as_bytes(),
    )
}

/// Intel's compilers have options such as `-opt-report`.
fn is_ours(argument: &[u8]) -> bool {
    matches!(
        argument,
        [b'-', b'o', b'p', b't', b'A'..=b'Z', ..] | b"-show"
    ) || argument.starts_with(b"-tau:")
        || argument.starts_with(b"-tau_")
}

impl Options {
    /// The options, and the arguments that are left for the compiler.
    pub fn take_from(arguments: Vec<OsString>) -> Result<(Self, Vec<OsString>)> {
        let mut options = Self::default();
        options.use_makefile(&env::var_os("TAU_MAKEFILE").unwrap_or_default());
        for option in words_in("TAU_OPTIONS")? {
            options.take(&option)?;
        }
        let (mut rest, mut arguments) = (Vec::new(), arguments.into_iter());
        while let Some(mut argument) = arguments.next() {
            if argument == "-tau:makefile" || argument == "-tau:options" {
                argument.push("=");
                argument.push(arguments.next().unwrap_or_default());
            }
            match is_ours(argument.as_bytes()) {
                true => options.take(&argument)?,
                false => rest.push(argument),
            }
        }
        Ok((options, rest))
    }

    fn take(&mut self, option: &OsStr) -> Result<()> {
        let mut parts = option.as_bytes().splitn(2, |&byte| byte == b'=');
        let (name, value) = (parts.next().unwrap_or_default(), parts.next());
        match (name, value) {
            (b"-optCompInst" | b"-tau:compinst", None) => self.link_only = false,
            (b"-optLinkOnly", None) => self.link_only = true,
            (b"-optVerbose" | b"-tau:verbose", None) => (self.verbose, self.quiet) = (true, false),
            (b"-optQuiet", None) => (self.verbose, self.quiet) = (false, true),
            // What is done anyway.
            (b"-optShared" | b"-optNoRevert", None) => {}
            (b"-optTauSelectFile", Some(path)) => {
                self.select_file = (!path.is_empty()).then(|| OsStr::from_bytes(path).into());
            }
            (b"-tau_makefile" | b"-tau:makefile", Some(path)) => {
                self.use_makefile(OsStr::from_bytes(path));
            }
            (b"-tau_options" | b"-tau:options", Some(list)) => {
                // TAU takes a caret for a blank here.
                let spaced = list
                    .split(|&byte| byte == b'^')
                    .collect::<Vec<_>>()
                    .join(&b' ');
                (split("-tau_options", &spaced)?.iter()).try_for_each(|one| self.take(one))?;
            }
            (b"-tau:help", None) => self.show = Some(Show::Help),
            (b"-tau:show" | b"-show", None) => self.show = Some(Show::Command),
            (b"-tau:showcompiler", None) => self.show = Some(Show::Compiler),
            (b"-tau:showincludes", None) => self.show = Some(Show::Includes),
            (b"-tau:showlibs" | b"-tau:showsharedlibs", None) => self.show = Some(Show::Libraries),
            _ => note(format_args!(
                "{} is not supported, and is ignored; -tau:help lists the options",
                option.display()
            )),
        }
        Ok(())
    }

    /// One library serves every configuration, so only the name matters.
    fn use_makefile(&mut self, path: &OsStr) {
        let name = Path::new(path).file_name().unwrap_or_default();
        self.wants_mpi = (name.as_bytes().split(|&byte| byte == b'-')).any(|tag| tag == b"mpi");
    }

    pub fn select_file(&self) -> Result<Option<SelectFile>> {
        let Some(path) = &self.select_file else {
            return Ok(None);
        };
        let (text, selection) = tau_select::read(path).map_err(|error| Error::at(path, error))?;
        if let Some(warning) = selection.warning() {
            note(format_args!("{}: {warning}", path.display()));
        }
        Ok(Some(SelectFile {
            path: path.clone(),
            text,
            selection,
        }))
    }
}
