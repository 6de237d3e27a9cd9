//! Moves earlier runs' files from the top of a folder to their own places.
//!
//! Each file says whose it is, and is moved by one rename that replaces nothing. So a kill at any
//! point loses none, and the next run finishes the work.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tau_format::runs::RunId;
use tau_format::runs::layout::{self, Name};

use crate::sys::files;

/// Of names. A folder with more is not listed while the program waits to start.
const QUICK_LISTING_BYTES: usize = 64 << 10;

pub struct Eviction {
    folder: PathBuf,
    previous: Option<RunId>,
    successor: RunId,
    /// From the folder. Each folder comes before its files, and so is taken after them.
    names: Option<Vec<PathBuf>>,
}

impl Eviction {
    pub fn new(folder: &Path, previous: Option<RunId>, successor: RunId) -> Self {
        Self {
            folder: folder.into(),
            previous,
            successor,
            names: None,
        }
    }

    /// Lists the folder, if that is quick. `None` if it is not.
    pub fn count_quickly(&mut self) -> io::Result<Option<usize>> {
        let mut names = Vec::new();
        let is_whole = gather(&self.folder, Path::new(""), QUICK_LISTING_BYTES, &mut names)?;
        Ok(is_whole.then(|| self.names.insert(names).len()))
    }

    /// Moves at most this many files, and tells how many are left.
    pub fn advance(&mut self, most: usize) -> io::Result<usize> {
        if self.names.is_none() {
            let mut names = Vec::new();
            gather(&self.folder, Path::new(""), usize::MAX, &mut names)?;
            self.names = Some(names);
        }
        let names = self.names.get_or_insert_default();
        let (left, batch) = (names.len().saturating_sub(most), names.len().min(most));
        for name in names.split_off(names.len() - batch).iter().rev() {
            self.evict(name)?;
        }
        if left == 0 {
            let unsorted = self.folder.join(layout::KEPT).join(layout::UNSORTED);
            _ = fs::rename(unsorted, strangers(&self.folder, self.successor));
        }
        Ok(left)
    }

    fn evict(&self, name: &Path) -> io::Result<()> {
        let (path, text) = (self.folder.join(name), file_name(name));
        if Name::of(&text) == Name::Folder {
            // ParaProf takes even an empty one for a metric. It stays if a user's files are in it.
            _ = fs::remove_dir(path);
            return Ok(());
        }
        let head = match files::head(&path, RunId::HEAD_BYTES) {
            Err(error) if files::is_gone(&error) && !path.is_symlink() => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::IsADirectory => return Ok(()),
            head => head.unwrap_or_default(),
        };
        if !layout::is_result(&text, &head) {
            return Ok(());
        }
        // TAU's list of names has no room for an id.
        let owner =
            RunId::in_head(&head).or(self.previous.filter(|_| text.contains(layout::TIMER_NAMES)));
        let home = match owner {
            Some(run) if run == self.successor => return Ok(()),
            Some(run) => layout::kept(&self.folder, run),
            None => self.folder.join(layout::KEPT).join(layout::UNSORTED),
        };
        move_into(&self.folder, &path, &home.join(layout::kept_name(name)))
    }
}

/// Where the files without an id go that this run has found.
fn strangers(folder: &Path, finder: RunId) -> PathBuf {
    layout::kept(folder, RunId::derived_from(("found by", finder)))
}

fn file_name(path: &Path) -> String {
    (path.file_name().unwrap_or_default().to_string_lossy()).into()
}

/// Whether the lists were whole.
fn gather(folder: &Path, below: &Path, most: usize, names: &mut Vec<PathBuf>) -> io::Result<bool> {
    let (found, mut is_whole) = match files::list_some(&folder.join(below), most) {
        Err(error) if error.kind() == io::ErrorKind::NotADirectory || files::is_gone(&error) => {
            return Ok(true);
        }
        listed => listed?,
    };
    for name in found.into_iter().map(|name| below.join(name)) {
        match Name::of(&file_name(&name)) {
            Name::Usual | Name::MaybeDump => names.push(name),
            Name::Folder => {
                names.push(name.clone());
                is_whole = is_whole && gather(folder, &name, most, names)?;
            }
            Name::PrefixedMerged | Name::Other => {}
        }
    }
    Ok(is_whole)
}

/// Moves aside a file that `run` has found under a name that it needs. `name` is its path from
/// the folder.
pub fn make_way(folder: &Path, run: RunId, path: &Path, name: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let head = files::head(path, RunId::HEAD_BYTES).unwrap_or_default();
    let home = match RunId::in_head(&head).filter(|owner| *owner != run) {
        Some(owner) => layout::kept(folder, owner),
        None => strangers(folder, run),
    };
    move_into(folder, path, &home.join(layout::kept_name(name)))
}

/// If the name is taken, its run has written the file again since it lost the top. Both are kept.
fn move_into(folder: &Path, from: &Path, to: &Path) -> io::Result<()> {
    const ATTEMPTS: usize = 1000;
    let mut target = to.to_owned();
    for attempt in 1..ATTEMPTS {
        match files::rename_new(from, &target) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                target =
                    OsString::from_iter([to.into(), OsString::from(format!("~{attempt}"))]).into();
            }
            Err(error) if files::is_gone(&error) && from.symlink_metadata().is_err() => break,
            Err(error) if files::is_gone(&error) => {
                files::make_folders(to.parent().unwrap_or(to), folder)?;
            }
            result => return result,
        }
    }
    match from.symlink_metadata() {
        Ok(_) => Err(io::ErrorKind::AlreadyExists.into()),
        Err(_) => Ok(()),
    }
}
