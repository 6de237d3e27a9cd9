//! How this process's file names start, so that they are not another's.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::{file_names, launch};
use crate::sys::process;

/// The start of a file's name. The child of a fork must not overwrite its parent's files.
pub fn own(usual: impl AsRef<OsStr>) -> OsString {
    let usual = Path::new(&usual);
    launch::settle_names();
    if !process::is_unregistered_child() {
        return usual.into();
    }
    let mut stem = OsString::from(format!("child_{}", std::process::id()));
    if usual != Path::new("profile") {
        stem.push("_");
        stem.push(usual.file_name().unwrap_or_default());
    }
    usual.with_file_name(stem).into()
}

/// The name of the file that holds all threads.
pub fn merged() -> PathBuf {
    own(file_names::merged()).into()
}

/// What goes before the names of a trace's files. Until a process has been told its node, others
/// may take themselves for node 0 too. `is_settled` says that it is not going to be told.
pub fn trace_prefix(is_settled: bool) -> String {
    let stem = own("profile");
    if stem != "profile" {
        format!("{}_", stem.display())
    } else if is_settled || process::is_node_given() {
        String::new()
    } else {
        // The time tells apart processes on different hosts that share the folder and an id.
        let started = process::start_time().duration_since(std::time::UNIX_EPOCH);
        let nanos = started.unwrap_or_default().subsec_nanos();
        format!("pending_{}_{nanos:x}_", std::process::id())
    }
}
