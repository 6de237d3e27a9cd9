//! `tauprof pack`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use tau_format::packed::Packer;
use tau_format::read::{Options, Visit};
use tau_format::runs::{keys, secrets};
use tau_format::{Attribute, Profile};

use crate::error::{Error, Result};
use crate::{input, output};

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof pack -o run.ppk                       this folder's run, in one file
  tauprof pack run/ --rank 0-63 -o first.ppk    some of its ranks")]
pub struct Args {
    /// The file to write, or - for standard output
    #[arg(long, short, value_name = "FILE", default_value = "tauprof.ppk")]
    output: PathBuf,
    #[command(flatten)]
    input: input::Args,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let input = args.input.open()?;
    // A large run does not fit into the temporary folder of many a login node.
    let scratch = || {
        let is_file = args.output != Path::new("-") && !args.output.starts_with("/dev");
        match args.output.parent().filter(|_| is_file) {
            Some(folder) => tempfile::tempfile_in(Path::new(".").join(folder)),
            None => tempfile::tempfile(),
        }
        .map_err(|error| Error::at(&args.output, error.kind()))
    };
    let mut packer = Packer::new([scratch()?, scratch()?]);
    let is_partial = input.source.is_partial() || input.standing.is_unfinished;
    let notices = input.read(Options::default(), &mut |visit| {
        if visit.statistics.is_some() {
            let cause = "a summary (TAU_SUMMARY) has no threads to pack; send the file itself";
            return Err(Error::at(&args.input.path(), cause));
        } else if visit.is_last {
            let added = packer.add(&to_send(visit, is_partial));
            added.map_err(|error| Error::from(error).about(&args.output))?;
        }
        Ok(())
    })?;
    notices.iter().for_each(|notice| output::warn(notice));
    output::packed_to(&args.output, input.source.path(), |out| {
        Ok(packer.finish(out)?)
    })?;
    output::tell_of(&args.output)?;
    Ok(ExitCode::SUCCESS)
}

/// With what only its file's name or its folder told, and without the secrets in TAU's metadata.
fn to_send(visit: Visit, is_partial: bool) -> Profile {
    let mut profile = visit.profile.clone();
    profile.normalize();
    if (is_partial || !visit.is_final()) && profile.metadata_value(keys::FINAL).is_none() {
        profile.metadata.push(Attribute::new(keys::FINAL, "no"));
    }
    for pair in (profile.metadata.iter_mut()).filter(|pair| pair.name == keys::COMMAND) {
        pair.value = secrets::masked_line(&pair.value);
    }
    profile
}
