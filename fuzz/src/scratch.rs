//! Files for the readers that take a path.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

thread_local! {
    static FOLDER: TempDir = tempfile::tempdir().unwrap();
}

pub fn path(name: &str) -> PathBuf {
    FOLDER.with(|folder| folder.path().join(name))
}

pub fn put(name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = path(name);
    // Some file systems write a file out when it is cut to nothing and filled again.
    _ = fs::remove_file(&path);
    fs::write(&path, bytes).unwrap();
    path
}
