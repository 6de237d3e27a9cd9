//! One run of the compiler. What it prints is held back, since another run may take its place.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Signal, set_parent_process_death_signal};

use crate::error::Result;
use crate::inheritance;
use crate::installation::cannot_run;

pub struct Attempt {
    status: ExitStatus,
    output: File,
    diagnostics: Vec<u8>,
}

/// Unlike a pipe, it need not be closed by a server that the compiler leaves running.
fn unnamed_file() -> io::Result<File> {
    Ok(memfd_create("tauprof", MemfdFlags::CLOEXEC)?.into())
}

/// All of standard input, to be read by each attempt.
pub fn saved_input() -> io::Result<File> {
    let mut file = unnamed_file()?;
    io::copy(&mut io::stdin(), &mut file)?;
    Ok(file)
}

impl Attempt {
    pub fn run(command: &mut Command, input: Option<&File>) -> Result<Self> {
        let (output, mut errors) = (unnamed_file()?, unnamed_file()?);
        if let Some(mut input) = input {
            input.rewind()?;
            command.stdin(input.try_clone()?);
        }
        command
            .stdout(output.try_clone()?)
            .stderr(errors.try_clone()?);
        // A build tool that kills us means the compiler.
        let end_with_us = || Ok(set_parent_process_death_signal(Some(Signal::TERM))?);
        // SAFETY: it makes one system call.
        unsafe { inheritance::hand_to(command).pre_exec(end_with_us) };
        let status = command.status().unwrap_or_else(|error| {
            ExitStatus::from_raw(i32::from(cannot_run(command, &error)) << 8)
        });
        let mut diagnostics = Vec::new();
        errors.rewind()?;
        errors.read_to_end(&mut diagnostics)?;
        Ok(Self {
            status,
            output,
            diagnostics,
        })
    }

    pub fn has_succeeded(&self) -> bool {
        self.status.success()
    }

    pub fn diagnostics(&self) -> &[u8] {
        &self.diagnostics
    }

    /// Prints what the compiler printed, and gives its status as a shell would.
    pub fn pass_on(mut self) -> Result<ExitCode> {
        _ = io::stderr().write_all(&self.diagnostics);
        self.output.rewind()?;
        io::copy(&mut self.output, &mut io::stdout())?;
        io::stdout().flush()?;
        let code = (self.status.code()).unwrap_or_else(|| 128 + self.status.signal().unwrap_or(0));
        Ok(ExitCode::from(code as u8))
    }
}
