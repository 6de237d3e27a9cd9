//! The installed tree that this program is part of, wherever it has been moved to.

use std::env;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use crate::error::{Error, Result};
use crate::{inheritance, output};

/// Names a tree for a `tauprof` that was installed alone.
const PREFIX_VARIABLE: &str = "TAUPROF_PREFIX";

pub struct Installation {
    pub include: PathBuf,
    pub lib: PathBuf,
}

impl Installation {
    pub fn find() -> Result<Self> {
        let prefix = match env::var_os(PREFIX_VARIABLE).filter(|value| !value.is_empty()) {
            Some(named) => std::path::absolute(named)?,
            None => (env::current_exe()?.ancestors().nth(2).map(PathBuf::from)).unwrap_or_default(),
        };
        let lib = prefix.join("lib");
        if !lib.join("libtau.so.0").exists() {
            return Err(Error::new(format_args!(
                "this command needs the runtime library, and {} has no libtau.so.0. `cargo install` \
                 gives only the reader: run `make install PREFIX=DIR` in a clone of the same \
                 repository, then use DIR/bin/tauprof or set {PREFIX_VARIABLE}=DIR",
                lib.display()
            )));
        }
        let include = prefix.join("include");
        Ok(Self { include, lib })
    }

    /// One of the files that the compiler wrappers add to a build.
    pub fn support(&self, name: &str) -> PathBuf {
        self.lib.join("tau").join(name)
    }
}

/// The linker's name for the library that stands in for some of libc's functions.
pub const PRELOAD_LIBRARY: &str = "tau_preload";

/// The runtime's name for the linker.
pub fn library(with_mpi: bool) -> &'static str {
    if with_mpi { "tau_mpi" } else { "tau" }
}

/// A message that does not stop the command.
pub fn note(message: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "tauprof: {message}");
}

/// Words as a shell would take them.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quoted = |word: &OsStr| {
        let word = word.to_string_lossy();
        // Left bare where possible, since `$(tau_cc.sh -tau:showlibs)` does not remove quotes.
        let is_plain = |c: char| c.is_alphanumeric() || "-_=+,.:/@%".contains(c);
        match !word.is_empty() && word.chars().all(is_plain) {
            true => word.into_owned(),
            false => shlex::try_quote(&word).unwrap_or_default().into_owned(),
        }
    };
    let words: Vec<String> = words
        .into_iter()
        .map(|word| quoted(word.as_ref()))
        .collect();
    words.join(" ")
}

pub fn words_of(command: &Command) -> impl Iterator<Item = &OsStr> {
    [command.get_program()]
        .into_iter()
        .chain(command.get_args())
}

pub fn print_line(line: &str) -> Result<ExitCode> {
    output::to(None, |out| Ok(writeln!(out, "{line}")?))?;
    Ok(ExitCode::SUCCESS)
}

/// Becomes the command, so that its signals and its exit status are the caller's own business.
/// It returns only on failure.
pub fn become_command(command: &mut Command) -> ExitCode {
    let error = inheritance::hand_to(command).exec();
    ExitCode::from(cannot_run(command, &error))
}

/// Says so, and returns the status that a shell gives.
pub fn cannot_run(command: &Command, error: &io::Error) -> u8 {
    note(format_args!(
        "cannot run {}: {error}",
        command.get_program().display()
    ));
    if error.kind() == io::ErrorKind::NotFound {
        127
    } else {
        126
    }
}
