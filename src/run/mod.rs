//! Whose files are whose: every choice of a file's name or folder is made here.

pub mod copies;
pub mod file_names;
pub mod folders;
pub mod launch;
pub mod stale;
pub mod stems;
