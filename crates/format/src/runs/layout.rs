//! The names of a run's files, and where they are.
//!
//! ```text
//! FOLDER/profile.0.0.0 ...                 the top: the results of the run that holds the folder
//! FOLDER/tau-runs/ID/tauprofile.0.0.0 ...  those of every other run
//! FOLDER/.tau-runs/ID/                     a run's book: its record, and a file for each process
//! FOLDER/.tau-runs/holder/ID               the one empty file that says who holds the folder
//! ```

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::{RunId, keys};
use crate::{ThreadId, trace};

pub const KEPT: &str = "tau-runs";
pub const BOOKS: &str = ".tau-runs";
pub const HOLDER: &str = "holder";
/// In `KEPT`: files without an id, until all of them have been moved there.
pub const UNSORTED: &str = ".unsorted";

/// In a book.
pub const RECORD: &str = "record";
/// In a book, before the name of a process's seat.
pub const MEMBER: &str = "process.";
/// In a book: the folder with a `Status` for each process that runs, or did not end by itself.
pub const STATUSES: &str = "status";
/// The seat of the process that the launcher became, while that has measured nothing.
pub const LAUNCH_SEAT: &str = "launch";

pub const METRIC_FOLDER: &str = "MULTI__";
/// Before the number of a second copy of the runtime in one process.
pub const COPY_FOLDER: &str = "tau-copy-";
pub const MERGED: &str = "tauprofile.xml";
pub const TIMER_NAMES: &str = "dump_functionnames_n,c,t";

/// How the names start of a process that cannot have the usual ones.
pub const CHILD: &str = "child_";
pub const BEFORE_EXEC: &str = "before_exec";
pub const LAUNCHER: &str = "launcher";

pub fn book(folder: &Path, run: RunId) -> PathBuf {
    folder.join(BOOKS).join(run.to_string())
}

pub fn kept(folder: &Path, run: RunId) -> PathBuf {
    folder.join(KEPT).join(run.to_string())
}

/// Hatchet takes every `profile.*` at any depth below a folder for a part of that folder's run.
pub fn kept_name(usual: &Path) -> PathBuf {
    match usual.file_name() {
        Some(name) if name.as_encoded_bytes().starts_with(b"profile.") => {
            usual.with_file_name(OsString::from_iter([OsStr::new("tau"), name]))
        }
        _ => usual.into(),
    }
}

/// The reverse of `kept_name`, for the last part of a path.
pub fn usual_name(name: &str) -> &str {
    match split_name(name) {
        Some(("tauprofile", _)) => &name["tau".len()..],
        _ => name,
    }
}

/// `stem.N.C.T`, perhaps with `.gz`.
pub fn split_name(name: &str) -> Option<(&str, ThreadId)> {
    let mut parts = name.strip_suffix(".gz").unwrap_or(name).rsplitn(4, '.');
    let id = ThreadId {
        thread: parts.next()?.parse().ok()?,
        context: parts.next()?.parse().ok()?,
        node: parts.next()?.parse().ok()?,
    };
    Some((parts.next()?, id))
}

/// What a name in a run's folder says of the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    /// TAU or we would write such a file.
    Usual,
    /// A dump under a prefix of the program's, or anything else that ends in three numbers.
    MaybeDump,
    /// A merged file under a prefix, which is there to set it apart from other runs'.
    PrefixedMerged,
    /// A folder that holds more of them.
    Folder,
    Other,
}

impl Name {
    pub fn of(name: &str) -> Self {
        let is_unprefixed = |prefix: &str| prefix.is_empty() || is_of_other_process(prefix);
        let plain = name.strip_suffix(".gz").unwrap_or(name);
        let trace_prefix = (trace::parse_records_name(name).map(|parts| parts.0))
            .or_else(|| trace::parse_definitions_name(name));
        if name.starts_with('.') {
            Self::Other
        } else if name.starts_with(METRIC_FOLDER) || name.starts_with(COPY_FOLDER) {
            Self::Folder
        } else if let Some((stem, _)) = split_name(name) {
            let undated = stem.split_once("__").map_or(stem, |parts| parts.0);
            let stems = ["profile", "snapshot", "dump", "sel_dump", TIMER_NAMES];
            match stems.contains(&undated) || is_of_other_process(stem) {
                true => Self::Usual,
                false => Self::MaybeDump,
            }
        } else if let Some(prefix) = plain.strip_suffix(MERGED) {
            match is_unprefixed(prefix) {
                true => Self::Usual,
                false => Self::PrefixedMerged,
            }
        } else if trace_prefix.is_some_and(is_unprefixed) {
            Self::Usual
        } else {
            Self::Other
        }
    }
}

/// Whether the start of a name is one that the runtime gives in place of the usual one.
pub fn is_of_other_process(start: &str) -> bool {
    let has_number_after = |word| {
        (start.strip_prefix(word)).is_some_and(|rest: &str| rest.starts_with(char::is_numeric))
    };
    let is_word = |word| {
        (start.strip_prefix(word))
            .is_some_and(|rest: &str| rest.is_empty() || rest.starts_with(['_', '-']))
    };
    // The last is in the traces of the first release.
    [CHILD, "child_of_", "pending_"]
        .into_iter()
        .any(has_number_after)
        || [BEFORE_EXEC, LAUNCHER].into_iter().any(is_word)
}

/// Whether a file with these first bytes starts as TAU's text files do.
pub fn starts_as_result(head: &[u8]) -> bool {
    let digits = head.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let marks: [&[u8]; 3] = [
        b" templated_functions",
        b"<profile_xml>",
        b" dynamic_trace_events",
    ];
    marks.iter().any(|mark| head[digits..].starts_with(mark))
}

/// Whether a run has written the file. A simulation may well have a `dump.0.0.100` of its own, and
/// a user's copy of a profile is no dump.
pub fn is_result(name: &str, head: &[u8]) -> bool {
    let interim = format!("<name>{}</name><value>no<", keys::FINAL);
    let is_plain_by_name = name.ends_with(".trc") || name.contains(TIMER_NAMES);
    let is_compressed = name.ends_with(".gz") && name.starts_with("profile.");
    match (Name::of(name), RunId::in_head(head)) {
        (Name::Usual | Name::PrefixedMerged, Some(_)) => true,
        (Name::MaybeDump, Some(_)) => String::from_utf8_lossy(head).contains(&interim),
        (Name::Usual, None) => {
            is_plain_by_name
                || is_compressed
                || name.contains(MERGED)
                || head.is_empty() && name.starts_with("profile.")
                || starts_as_result(head)
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_a_run_writes_are_taken_for_its_own() {
        let usual = "profile.0.0.0 profile.-1.0.2 profile.3.0.0.gz snapshot.1.0.0 sel_dump.0.0.0 \
            dump__Fri-Dec-25-16:13:09-2026__.0.0.0 dump_functionnames_n,c,t.0.0.0 tauprofile.xml \
            child_12.0.0.0 child_of_12.0.0.1 child_12_tauprofile.xml before_exec-2.0.0.0 \
            tautrace.0.0.0.trc events.0.edf events.0.7.edf child_9_events.0.edf \
            pending_1_ab_tautrace.0.0.0.trc";
        let others = "profile.c profile.0.0 .profile.0.0.0 tau.trc tau.edf events.edf \
            my_events.0.edf old_tautrace.0.0.0.trc events.x.edf tau.conf tau-runs";
        for (names, kind) in [
            (usual, Name::Usual),
            (others, Name::Other),
            (
                "libz.so.1.2.3 child_care.0.0.0 launchers.1.0.0",
                Name::MaybeDump,
            ),
            ("p-tauprofile.xml", Name::PrefixedMerged),
            ("MULTI__TIME tau-copy-2", Name::Folder),
        ] {
            (names.split_whitespace()).for_each(|name| assert_eq!(Name::of(name), kind, "{name}"));
        }
    }
}
