//! The select file in `TAU_SELECT_FILE`, which applies to all timers.

use tau_select::Selection;

use super::source::Source;
use crate::sys::message::Reach;
use crate::sys::{files, message, process};

/// A file that cannot be used gets a message, and everything is measured.
pub fn read(source: &mut Source) -> Option<Selection> {
    let path = process::start_folder().join(source.raw("TAU_SELECT_FILE")?);
    let say = |what: &str| {
        message::say_for(
            Reach::Host,
            format_args!("TAU_SELECT_FILE={}: {what}", path.display()),
        );
    };
    let bytes = files::read(&path, 0, tau_select::LARGEST_FILE as usize + 1);
    let read = (bytes.and_then(|bytes| tau_select::read_from(&bytes[..])))
        .inspect_err(|error| say(&format!("{error}; everything is measured")));
    let (_, selection) = read.ok()?;
    selection.warning().inspect(|warning| say(warning));
    source.note("TAU_SELECT_FILE", path.display());
    Some(selection)
}
