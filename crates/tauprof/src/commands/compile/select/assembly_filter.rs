//! Takes the hooks out of the functions that a select file excludes. GCC cannot leave out the ones
//! that it adds after inlining, but it can run each of its jobs through us.

use std::collections::HashMap;
use std::ffi::OsString;
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs, path};

use rustc_hash::FxBuildHasher;
use tau_select::Selection;

use super::{FORTRAN_MAIN, admits};
use crate::commands::compile::build::Build;
use crate::error::{Error, Result};
use crate::installation::become_command;

#[derive(clap::Args)]
pub struct Args {
    select_file: PathBuf,
    /// Of the file's text. It is only there for a compiler cache to see.
    digest: u64,
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    job: Vec<OsString>,
}

pub(super) fn flags(build: &Build) -> Vec<OsString> {
    let wrapper = || {
        let paths = [
            env::current_exe().ok()?,
            path::absolute(&build.select_file?.path).ok()?,
        ];
        let [program, select_file] = paths.map(|path| path.into_os_string().into_string());
        let digest = FxBuildHasher.hash_one(&build.select_file?.text).to_string();
        let words = [
            program.ok()?,
            "filter-hooks".into(),
            select_file.ok()?,
            digest,
        ];
        let can_be_given = !words.concat().contains(',') && !build.line.has("-wrapper");
        can_be_given.then(|| vec!["-wrapper".into(), words.join(",").into()])
    };
    wrapper().unwrap_or_default()
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (program, arguments) = (&args.job[0], &args.job[1..]);
    let mut job = Command::new(program);
    job.args(arguments);
    let compiles = ["cc1", "cc1plus", "f951"]
        .iter()
        .any(|name| Path::new(program).ends_with(name));
    let output = arguments.iter().skip_while(|word| *word != "-o").nth(1);
    let Some(output) = output.filter(|_| compiles && !arguments.contains(&"-E".into())) else {
        return Ok(become_command(&mut job));
    };
    let (_, selection) =
        tau_select::read(&args.select_file).map_err(|error| Error::at(&args.select_file, error))?;
    let done = job
        .stdin(Stdio::inherit())
        .stderr(Stdio::inherit())
        .output()?;
    if output == "-" {
        io::stdout().write_all(&filtered(&done.stdout, &selection))?;
    } else {
        io::stdout().write_all(&done.stdout)?;
        if done.status.success() && Path::new(output).is_file() {
            fs::write(output, filtered(&fs::read(output)?, &selection))?;
        }
    }
    match done.status.code() {
        Some(code) => Ok(ExitCode::from(code as u8)),
        None => Err(Error::at(program.as_ref(), done.status)),
    }
}

/// A function's file is in the first `.loc` after its `.type`, which comes before its first hook.
fn filtered(assembly: &[u8], selection: &Selection) -> Vec<u8> {
    let mut files = HashMap::new();
    let (mut symbol, mut file, mut is_kept) = ("", None, true);
    let mut kept = Vec::with_capacity(assembly.len());
    for bytes in assembly.split_inclusive(|&byte| byte == b'\n') {
        let line = str::from_utf8(bytes).unwrap_or_default();
        let mut words = line.trim_start_matches("1:").split_whitespace();
        let is_hook = match (words.next(), words.next()) {
            (Some(".file"), Some(number)) => {
                files.extend(line.rsplit('"').nth(1).map(|name| (number, name)));
                false
            }
            (Some(".type"), Some(name)) if words.next() == Some("@function") => {
                (symbol, file) = (name.trim_end_matches(','), None);
                false
            }
            (Some(".loc"), Some(number)) if file.is_none() => {
                file = files.get(number).copied();
                false
            }
            (Some("call"), Some("__tau_entry" | "*__tau_entry@GOTPCREL(%rip)")) => {
                let name = tau_symbols::readable(symbol.as_bytes());
                is_kept = symbol == FORTRAN_MAIN || admits(selection, &name, symbol, file);
                true
            }
            (Some("call"), Some("__return__")) => true,
            _ => false,
        };
        if is_kept || !is_hook {
            kept.extend(bytes);
        }
    }
    kept
}
