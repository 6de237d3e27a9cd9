//! Where a command's result goes. Never use `println!`: it panics on a closed pipe.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tau_format::read::{self, Kind, Run};
use tau_format::runs::layout::{self, Name};

use crate::error::{Error, Result};
use crate::summary::Summary;
use crate::terminal::harmless;

const BUFFER_BYTES: usize = 1 << 16;

type Writing<'a> = &'a mut (dyn Write + Send);

/// Hands `write` a buffered writer of `file`, or of standard output for none or `-`. A file is
/// replaced only by a whole one.
pub fn to(file: Option<&Path>, write: impl FnOnce(Writing) -> Result<()>) -> Result<()> {
    sparing(is_packed, file, write)
}

/// The same for a packed profile, which may replace any other but the one that it is made from.
pub fn packed_to(
    file: &Path,
    from: &Path,
    write: impl FnOnce(Writing) -> Result<()>,
) -> Result<()> {
    let from = from.canonicalize().ok();
    sparing(
        |old| from.is_some() && old.canonicalize().ok() == from,
        Some(file),
        write,
    )
}

/// Besides the files that a run writes, it refuses those that `is_spared` accepts.
fn sparing(
    is_spared: impl Fn(&Path) -> bool,
    file: Option<&Path>,
    write: impl FnOnce(Writing) -> Result<()>,
) -> Result<()> {
    let buffered = |sink: Writing| {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, sink);
        write(&mut out)?;
        Ok(out.flush()?)
    };
    let Some(file) = file.filter(|file| *file != Path::new("-")) else {
        return buffered(&mut io::stdout());
    };
    let failed = |error: io::Error| Error::at(file, error);
    let (old, target) = (file.metadata().ok(), behind_links(file));
    if old.as_ref().is_none_or(|old| old.is_file()) && (is_result(&target) || is_spared(&target)) {
        let cause = "this file is part of a profile or a trace, and is not written over";
        return Err(Error::at(file, cause));
    }
    // A device or a pipe has no old contents, and a descriptor's file is not ours to replace.
    let is_stream = file.starts_with("/dev/fd")
        || file.starts_with("/proc")
        || file == Path::new("/dev/stdout");
    if is_stream || old.as_ref().is_some_and(|old| !old.is_file()) {
        return buffered(&mut File::create(file).map_err(failed)?);
    }
    if old.is_some() {
        // Renaming would get past a file that its owner has protected.
        File::options().write(true).open(&target).map_err(failed)?;
    }
    let folder = target.parent().unwrap_or(&target);
    folder.join(".").metadata().map_err(failed)?;
    let mut new = (tempfile::Builder::new().prefix(".tauprof-"))
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
        .map_err(|error| failed(error.kind().into()))?;
    if let Some(old) = old {
        fs::set_permissions(&new, old.permissions()).map_err(failed)?;
    }
    buffered(new.as_file_mut()).map_err(|error| error.about(file))?;
    // Network file systems may tell of a full disk only now.
    new.as_file().sync_data().map_err(failed)?;
    new.persist(target).map_err(|error| failed(error.error))?;
    Ok(())
}

/// For a binary format.
pub fn refuse_terminal(file: Option<&Path>) -> Result<()> {
    match file.is_none_or(|file| file == Path::new("-")) && io::stdout().is_terminal() {
        true => Err(Error::new("this format is not text; name a file with -o")),
        false => Ok(()),
    }
}

/// Says where a file has gone whose name the user need not have given.
pub fn tell_of(file: &Path) -> Result<()> {
    if file == Path::new("-") {
        return Ok(());
    }
    let path = std::path::absolute(file)?;
    to(None, |out| Ok(writeln!(out, "Wrote {}", path.display())?))
}

/// The file need not be there yet.
fn behind_links(file: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let chain = std::iter::successors(Some(file.to_owned()), follow);
    chain.take(MOST_LINKS).last().unwrap_or_default()
}

/// By its name or place, or by how it starts.
fn is_result(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    matches!(Name::of(&name), Name::Usual | Name::PrefixedMerged)
        || path
            .extension()
            .is_some_and(|end| end == "trc" || end == "edf")
        || path.iter().any(|part| part == layout::BOOKS)
        || read::first_line(path).is_ok_and(|line| layout::starts_as_result(line.as_bytes()))
}

fn is_packed(path: &Path) -> bool {
    path.is_file() && Run::find(path).is_ok_and(|run| run.kind() == Kind::Packed)
}

/// On standard error.
pub fn warn(message: &str) {
    _ = writeln!(io::stderr(), "tauprof: {}", harmless(message));
}

/// For results that have no place for the run's warnings.
pub fn warn_of(summary: &Summary) {
    let crashes = summary.crashes.iter().map(|crash| crash.heading());
    (crashes.chain(summary.notices.iter().cloned())).for_each(|notice| warn(&notice));
}
