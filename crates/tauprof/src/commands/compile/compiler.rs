//! The compiler that the user named, and questions to it.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::options;
use crate::error::Result;

/// Set for the compiler. An MPI wrapper may have been told to call us in turn.
pub const NESTED: &str = "TAUPROF_COMPILING";

/// A variable that names a compiler, and the compiler if it is unset.
pub type Setting = (&'static str, &'static str);

#[derive(Clone)]
pub struct Compiler {
    /// A program and its first arguments, as in `ccache gcc`.
    pub words: Vec<OsString>,
    /// It is no default, so nothing may take its place.
    pub is_named: bool,
}

impl Compiler {
    pub fn named(program: OsString) -> Self {
        Self {
            words: vec![program],
            is_named: true,
        }
    }

    pub fn from_environment((variable, default): Setting) -> Result<Self> {
        let mut words = options::words_in(variable)?;
        let is_named = !words.is_empty();
        if !is_named {
            words.push(default.into());
        }
        Ok(Self { words, is_named })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).env(NESTED, "1");
        command
    }

    /// The file name of its last word that is no option: `gcc`, for `ccache /bin/gcc -m64`.
    pub fn name(&self) -> String {
        let is_program = |word: &&OsString| !word.as_encoded_bytes().starts_with(b"-");
        let program = self.words.iter().take_while(is_program).last();
        let name = program.and_then(|word| Path::new(word).file_name());
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn is_installed(&self) -> bool {
        which::which(&self.words[0]).is_ok()
    }

    /// Runs it out of the user's sight, and in English.
    pub fn ask(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<Output> {
        let mut command = self.command();
        command.args(arguments).stdin(Stdio::null());
        let command = command.env("LC_ALL", "C").env("CCACHE_DISABLE", "1");
        command.output().ok()
    }

    /// All that it says to `--version`.
    pub fn banner(&self) -> String {
        let said = self.ask(["--version"]).map(|it| [it.stdout, it.stderr]);
        String::from_utf8_lossy(&said.unwrap_or_default().concat()).into_owned()
    }
}
