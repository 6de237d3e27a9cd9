//! The files of a checkpoint that wait for this rank's turn.
//!
//! They are written with no lock held, so that a stalled file system holds up no `fork`. Whoever
//! writes a newer file of the same name withdraws the older one first.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::saved_file;
use crate::run::Destination;
use crate::sys::lock::{OUTPUT, Shared};

struct Spool {
    waiting: VecDeque<(PathBuf, Vec<u8>)>,
    /// The name of the one that is being written; and once it is whole, where it is.
    leaving: Option<(PathBuf, Option<PathBuf>)>,
}

const EMPTY: Spool = Spool {
    waiting: VecDeque::new(),
    leaving: None,
};

static SPOOL: Shared<Spool> = Shared::under(&OUTPUT, EMPTY);

/// Each has TAU's name for it. Any that still wait are dropped.
pub fn fill(files: Vec<(PathBuf, Vec<u8>)>) {
    SPOOL.try_with(|spool| spool.waiting = files.into());
}

/// The caller goes on to `put` it.
pub(super) fn take_next() -> Option<(PathBuf, Vec<u8>)> {
    SPOOL.try_with(|spool| {
        let next = spool.waiting.pop_front()?;
        spool.leaving = Some((next.0.clone(), None));
        Some(next)
    })?
}

/// Fails with `Interrupted` if the file has been withdrawn.
pub(super) fn put(to: &Destination, name: &Path, from: &Path) -> io::Result<()> {
    let path = to.path(name);
    let is_free = !saved_file::is_own(to, &path) && path.symlink_metadata().is_err();
    let held = OUTPUT.hold();
    let note_place = |spool: &mut Spool| spool.leaving.as_mut().map(|it| it.1 = Some(from.into()));
    (SPOOL.try_with(note_place).flatten()).ok_or(io::ErrorKind::Interrupted)?;
    if is_free {
        saved_file::note_own(path.clone());
    }
    if !saved_file::is_own(to, &path) {
        return saved_file::put(to, name, from);
    }
    drop(held);
    let renamed = fs::rename(from, path);
    let forget_place = |spool: &mut Spool| spool.leaving.as_mut().map(|it| it.1 = None);
    let is_withdrawn = SPOOL.try_with(forget_place).flatten().is_none();
    renamed.map_err(|error| match is_withdrawn {
        true => io::ErrorKind::Interrupted.into(),
        false => error,
    })
}

/// The file of this name, or all. One that is on its way is then in its place, or never will be.
pub fn withdraw(name: Option<&Path>) {
    let is_meant = |other: &Path| name.is_none_or(|name| name == other);
    SPOOL.try_with(|spool| {
        spool.waiting.retain(|file| !is_meant(&file.0));
        if let Some((_, Some(whole))) = spool.leaving.take_if(|file| is_meant(&file.0)) {
            _ = fs::remove_file(whole);
        }
    });
}

/// They are the parent's.
pub(super) fn restart_in_child() {
    SPOOL.try_with(|spool| std::mem::forget(std::mem::replace(spool, EMPTY)));
}
