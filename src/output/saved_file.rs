//! A file that this process has written, and may come back to. A later run can move it aside
//! meanwhile and use its name, so it is known by its inode and looked for in both places.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tau_format::runs::{Side, layout};

use crate::run::{self, Destination};
use crate::sys::files::{self, Inode, Target};
use crate::sys::lock::{OUTPUT, Shared};

/// The files at the top that this process may replace.
static WRITTEN: Shared<BTreeSet<PathBuf>> = Shared::under(&OUTPUT, BTreeSet::new());

pub struct SavedFile {
    inode: Inode,
    /// Where it was put, and where a later run would move it.
    places: [PathBuf; 2],
}

impl SavedFile {
    /// The file is at `now`, and about to be put in its place.
    pub(super) fn new(to: &Destination, name: &Path, now: &Path) -> io::Result<Self> {
        run::note_file(name);
        Ok(Self {
            inode: Inode::at(now)?,
            places: [to.path(name), to.kept_path(name)],
        })
    }

    /// Where it was put.
    pub fn path(&self) -> &Path {
        &self.places[0]
    }

    fn with<R>(&self, work: impl Fn(&Path) -> io::Result<R>) -> io::Result<R> {
        match work(&self.places[0]) {
            Err(error) if files::is_gone(&error) => work(&self.places[1]),
            result => result,
        }
    }

    fn find(&self) -> io::Result<PathBuf> {
        self.with(|path| match Inode::at(path)? == self.inode {
            true => Ok(path.into()),
            false => Err(io::ErrorKind::NotFound.into()),
        })
    }

    pub fn read(&self, offset: u64, most: usize) -> io::Result<Vec<u8>> {
        self.with(|path| files::read_same(path, self.inode, offset, most))
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.with(|path| files::write(path, Target::Same(self.inode), offset, bytes))
    }

    pub fn shorten(&self, length: u64) -> io::Result<()> {
        self.with(|path| files::shorten(path, self.inode, length))
    }

    pub fn remove(self) {
        if let Ok(path) = self.find() {
            _ = fs::remove_file(&path);
            remove_empty_folders(&path);
        }
    }

    /// It cannot pass through the gate, whose contents a later run discards. So the caller looks
    /// afterwards whether the top was still its run's.
    pub fn move_to(&mut self, to: &Destination, name: &Path) -> io::Result<()> {
        let (from, places) = (self.find()?, [to.path(name), to.kept_path(name)]);
        if from != places[0] {
            run::note_file(name);
            files::make_folders(places[0].parent().unwrap_or(&to.folder), &to.folder)?;
            match files::rename_new(&from, &places[0]) {
                // The later run has just done it.
                Err(_) if Inode::at(&places[0]).is_ok_and(|found| found == self.inode) => {}
                result => result?,
            }
            WRITTEN.try_with(|all| all.remove(&from));
            WRITTEN.try_with(|all| all.insert(places[0].clone()));
            remove_empty_folders(&from);
        }
        self.places = places;
        Ok(())
    }
}

/// Those above the file that we have made: a metric's, and the run's own with the one around it.
fn remove_empty_folders(file: &Path) {
    let is_named = |path: &Path, start: &str| {
        (path.file_name()).is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
    };
    let is_ours = |folder: &&Path| {
        is_named(folder, layout::METRIC_FOLDER)
            || folder.ends_with(layout::KEPT)
            || folder
                .parent()
                .is_some_and(|above| above.ends_with(layout::KEPT))
    };
    _ = (file.ancestors().skip(1).take_while(is_ours)).try_for_each(fs::remove_dir);
}

/// Whether a file at this path may simply be replaced.
pub(super) fn is_own(to: &Destination, path: &Path) -> bool {
    to.side != Some(Side::Top) || WRITTEN.try_with(|all| all.contains(path)) == Some(true)
}

pub(super) fn remove_own(to: &Destination, name: &Path) {
    let path = to.path(name);
    if is_own(to, &path) && fs::remove_file(&path).is_ok() {
        WRITTEN.try_with(|all| all.remove(&path));
        remove_empty_folders(&path);
    }
}

pub(super) fn note_own(path: PathBuf) {
    WRITTEN.try_with(|all| all.insert(path));
}

/// At the top, what this process has not written itself is moved aside first.
pub(super) fn put(to: &Destination, name: &Path, from: &Path) -> io::Result<()> {
    let path = to.path(name);
    if is_own(to, &path) {
        return fs::rename(from, path);
    }
    match files::rename_new(from, &path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            // The file may be the next holder's, which has then closed our gate.
            from.metadata()?;
            run::make_way(&to.folder, to.run, &path, &to.name(name))?;
            files::rename_new(from, &path)
        }
        result => result,
    }?;
    note_own(path);
    Ok(())
}

pub(super) fn restart_in_child() {
    // Freeing it would slow down every fork.
    WRITTEN.try_with(|all| std::mem::forget(std::mem::take(all)));
}
