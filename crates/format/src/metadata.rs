//! Writing a profile's metadata, with the pairs that carry its distributions.

use std::io::{self, Write};

use crate::escape::{Escaped, becomes_a_space};
use crate::{Attribute, Profile};

/// Of what this crate adds to TAU's formats.
pub const FORMAT_VERSION: u32 = 1;

pub(crate) const METRIC_KEY: &str = "Metric Name";
pub(crate) const VERSION_KEY: &str = "TAU Profile Format Version";
/// In a text profile with events, which could otherwise lose them all to a cut unnoticed.
pub(crate) const EVENT_COUNT_KEY: &str = "TAU Profile Event Rows";
/// Each is followed by the row's name.
pub(crate) const TIMER_KEY: &str = "TAU Distribution (TIME): ";
pub(crate) const EVENT_KEY: &str = "TAU Distribution (event): ";

pub(crate) fn write_pair(out: &mut impl Write, name: &str, value: &str) -> io::Result<()> {
    let (name, value) = (Escaped(name), Escaped(value));
    write!(
        out,
        "<attribute><name>{name}</name><value>{value}</value></attribute>"
    )
}

pub(crate) fn is_reserved(name: &str) -> bool {
    if name.contains(becomes_a_space) {
        return is_reserved(&name.replace(becomes_a_space, " "));
    }
    [METRIC_KEY, VERSION_KEY, EVENT_COUNT_KEY].contains(&name.trim())
        || ([TIMER_KEY, EVENT_KEY].iter()).any(|key| name.trim_start().starts_with(key))
}

/// Leaves out any pair that would be taken for one of the writer's own.
pub(crate) fn write_attributes<'a>(
    out: &mut impl Write,
    attributes: impl IntoIterator<Item = &'a Attribute>,
) -> io::Result<()> {
    write_pair(out, VERSION_KEY, &FORMAT_VERSION.to_string())?;
    for pair in attributes
        .into_iter()
        .filter(|pair| !is_reserved(&pair.name))
    {
        match &pair.context {
            None => write_pair(out, &pair.name, &pair.value)?,
            Some(call) => write!(
                out,
                "<attribute><name>{}</name><timer_context>{}</timer_context>\
                 <call_number>{}</call_number><timestamp>{}</timestamp>\
                 <value>{}</value></attribute>",
                Escaped(&pair.name),
                Escaped(&call.timer),
                call.call_number,
                call.timestamp,
                Escaped(&pair.value)
            )?,
        }
    }
    Ok(())
}

pub(crate) fn distributions(profile: &Profile) -> impl Iterator<Item = Attribute> {
    let timers = (profile.timers.iter()).map(|row| (TIMER_KEY, &*row.name, &row.durations));
    let events = (profile.events.iter()).map(|row| (EVENT_KEY, &*row.name, &row.values));
    timers
        .chain(events)
        .filter_map(|(key, name, distribution)| {
            Some(Attribute {
                // ParaProf also shows thread 0's pairs under threads that have none of that name.
                value: format!("thread={} {}", profile.id, distribution.as_ref()?.encode()?),
                name: [key, name].concat(),
                context: None,
            })
        })
}

pub(crate) fn write_distributions(out: &mut impl Write, profile: &Profile) -> io::Result<()> {
    distributions(profile).try_for_each(|pair| write_pair(out, &pair.name, &pair.value))
}
