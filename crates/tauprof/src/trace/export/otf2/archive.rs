//! An archive's files. They are written in a hidden folder and then moved, the anchor last: readers
//! start from that, so none takes a part for the whole.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::encoding;
use crate::error::{Error, Result};

const THREADS: &str = "traces";
const DEFINITIONS: &str = "traces.def";
pub const ANCHOR: &str = "traces.otf2";
/// In the order in which they are put in place.
const PARTS: [&str; 3] = [THREADS, DEFINITIONS, ANCHOR];

pub struct Archive<'a> {
    folder: &'a Path,
    hidden: TempDir,
}

impl<'a> Archive<'a> {
    pub fn begin(folder: &'a Path) -> Result<Self> {
        let failed = |error: io::Error| Error::at(folder, error);
        if folder.exists() && !folder.is_dir() {
            let cause = "an OTF2 archive is several files, so -o must name a folder";
            return Err(Error::at(folder, cause));
        }
        refuse_others_files(folder)?;
        fs::create_dir_all(folder).map_err(failed)?;
        let hidden = (tempfile::Builder::new().prefix(".tauprof-"))
            .tempdir_in(folder)
            .map_err(|error| failed(error.kind().into()))?;
        fs::create_dir(hidden.path().join(THREADS)).map_err(failed)?;
        Ok(Self { folder, hidden })
    }

    pub fn definitions(&self) -> PathBuf {
        self.hidden.path().join(DEFINITIONS)
    }

    /// Gives the path for its events.
    pub fn add_thread(&self, number: usize) -> io::Result<PathBuf> {
        let path = self.hidden.path().join(format!("{THREADS}/{number}.def"));
        fs::write(&path, encoding::no_definitions())?;
        Ok(path.with_extension("evt"))
    }

    pub fn finish(self, anchor: &[u8]) -> Result<()> {
        let hidden = self.hidden.path();
        let mut file = File::create(hidden.join(ANCHOR))?;
        file.write_all(anchor)?;
        file.sync_data()?;
        // A long export gives others time to put something there.
        refuse_others_files(self.folder)?;
        // The earlier archive is removed with the hidden folder.
        for part in PARTS.iter().rev() {
            match fs::rename(self.folder.join(part), hidden.join(format!("old-{part}"))) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                moved => moved?,
            }
        }
        for part in PARTS {
            fs::rename(hidden.join(part), self.folder.join(part))?;
        }
        Ok(())
    }
}

/// Only an earlier export is replaced, and only if nothing has been added to it.
fn refuse_others_files(folder: &Path) -> Result<()> {
    const LONGER_THAN_OUR_ANCHOR: u64 = 256;
    let (anchor, mut start) = (folder.join(ANCHOR), Vec::new());
    let is_ours = anchor.is_file()
        && (File::open(&anchor))
            .and_then(|file| file.take(LONGER_THAN_OUR_ANCHOR).read_to_end(&mut start))
            .is_ok_and(|_| encoding::is_our_anchor(&start));
    let is_file = |path: &Path| path.symlink_metadata().is_ok_and(|it| it.is_file());
    let is_of_thread = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let number = (name.strip_suffix(".evt")).or(name.strip_suffix(".def"));
        number.is_some_and(|number| number.parse::<u64>().is_ok()) && is_file(path)
    };
    for part in PARTS.iter().rev() {
        let path = folder.join(part);
        let Ok(found) = path.symlink_metadata() else {
            continue;
        };
        let other = match (is_ours, *part) {
            (true, THREADS) if found.is_dir() => (fs::read_dir(&path))
                .and_then(|all| all.map(|entry| Ok(entry?.path())).collect())
                .map(|all: Vec<_>| all.into_iter().find(|file| !is_of_thread(file)))
                .map_err(|error| Error::at(&path, error))?,
            (true, DEFINITIONS | ANCHOR) if found.is_file() => None,
            _ => Some(path),
        };
        if let Some(other) = other {
            let cause = "this is not part of an earlier export, and is not written over; \
                         give -o another folder";
            return Err(Error::at(&other, cause));
        }
    }
    Ok(())
}
