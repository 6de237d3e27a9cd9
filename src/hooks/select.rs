//! Select files: the one in `TAU_SELECT_FILE`, for all timers, and those linked into modules.

use tau_select::Selection;

use super::loaded::Loaded;
use crate::settings::{self, Source};
use crate::{message, process};

/// A file that cannot be used gets a message, and everything is measured.
pub fn read(source: &mut Source) -> Option<Selection> {
    let path = process::start_folder().join(source.raw("TAU_SELECT_FILE")?);
    let say = |what: &dyn std::fmt::Display, effect| {
        message::say(format_args!(
            "TAU_SELECT_FILE={}: {what}; {effect}",
            path.display()
        ));
    };
    let read = tau_select::read(&path).inspect_err(|error| say(error, "everything is measured"));
    let (_, selection) = read.ok()?;
    if let Some(line) = selection.source_request {
        let what = format!("line {line}: an INSTRUMENT_SECTION needs source instrumentation");
        say(&what, "only the lists are used");
    }
    source.note("TAU_SELECT_FILE", path.display());
    Some(selection)
}

pub(super) fn in_force() -> Option<&'static Selection> {
    settings::get().selection.as_ref()
}

/// Whether `TAU_SELECT_FILE` lets the timer with this name run.
pub fn admits(name: &str) -> bool {
    name == tau_format::names::ROOT || in_force().is_none_or(|selection| selection.admits(name))
}

/// The file that the compiler wrapper was given when it linked the module, and has checked.
pub(super) fn linked_into(module: &Loaded) -> Option<Selection> {
    Selection::parse(module.note(tau_select::NOTE_NAME, tau_select::NOTE_TYPE)?).ok()
}
