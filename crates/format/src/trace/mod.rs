//! TAU's traces: a file of records for each thread, and a file of definitions for each node.
//! `docs/reference/file-formats.md` describes both.

pub mod definitions;
#[cfg(feature = "read")]
mod discover;
#[cfg(feature = "read")]
mod merged;
#[cfg(feature = "read")]
mod read;
pub mod record;
mod write;

#[cfg(feature = "read")]
pub use discover::{Source, discover, discover_among};
#[cfg(feature = "read")]
pub use read::{Flaws, Reader, Step, What};
pub use record::{Collective, Ending, Message, Request, Stage, Volume};
pub use write::Encoder;

use crate::ThreadId;

pub fn records_name(id: ThreadId) -> String {
    format!("tautrace.{id}.trc")
}

/// TAU has one file for a node, though each context numbers its timers in its own way.
pub fn definitions_name(node: i32, context: i32) -> String {
    match context {
        0 => format!("events.{node}.edf"),
        _ => format!("events.{node}.{context}.edf"),
    }
}

/// What comes before `tautrace` in the name of a file of records, and its thread.
pub fn parse_records_name(name: &str) -> Option<(&str, ThreadId)> {
    let (prefix, id) = name.strip_suffix(".trc")?.rsplit_once("tautrace.")?;
    let mut parts = id.splitn(3, '.');
    let id = ThreadId {
        node: parts.next()?.parse().ok()?,
        context: parts.next()?.parse().ok()?,
        thread: parts.next()?.parse().ok()?,
    };
    Some((prefix, id))
}

/// What comes before `events` in the name of a file of definitions.
pub fn parse_definitions_name(name: &str) -> Option<&str> {
    let (prefix, id) = name.strip_suffix(".edf")?.rsplit_once("events.")?;
    (id.splitn(2, '.').all(|part| part.parse::<i32>().is_ok())).then_some(prefix)
}
