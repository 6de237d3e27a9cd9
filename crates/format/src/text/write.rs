//! Writes a text profile.

use std::io::{self, Write};

use crate::number::Number;
use crate::{EventRow, Profile, Values, metadata};

/// pprof overruns a buffer on a longer one. The metadata has the whole name.
const LONGEST_METRIC: usize = 37;

/// Writes one metric of a normalised profile.
pub fn write(out: &mut impl Write, profile: &Profile, metric: usize) -> io::Result<()> {
    let name = profile
        .metrics
        .get(metric)
        .ok_or(io::ErrorKind::InvalidInput)?;
    let fit = |c: char| if c.is_ascii_graphic() { c } else { '_' };
    let short: String = name.chars().take(LONGEST_METRIC).map(fit).collect();
    writeln!(
        out,
        "{} templated_functions_MULTI_{short}",
        profile.timers.len()
    )?;

    // Hatchet takes the first value for the metric's name, whatever its key.
    out.write_all(b"# Name Calls Subrs Excl Incl ProfileCalls # <metadata>")?;
    metadata::write_pair(out, metadata::METRIC_KEY, name)?;
    metadata::write_attributes(out, &profile.metadata)?;
    if !profile.events.is_empty() {
        metadata::write_pair(
            out,
            metadata::EVENT_COUNT_KEY,
            &profile.events.len().to_string(),
        )?;
    }
    if metric == profile.wall_clock().unwrap_or(0) {
        metadata::write_distributions(out, profile)?;
    }
    out.write_all(b"</metadata>\n")?;

    for (index, row) in profile.timers.iter().enumerate() {
        let mut values = row.values.get(metric).copied().unwrap_or_default();
        if index == 0 {
            // Hatchet takes only whole numbers here. Upwards, so that no row outlasts the root.
            values.exclusive = values.exclusive.round();
            values.inclusive = values.inclusive.ceil();
        }
        write!(out, "\"{}\" {} {}", row.name, row.calls, row.child_calls)?;
        write_values(out, values)?;
        writeln!(out, " 0 GROUP=\"{}\" ", row.groups)?;
    }
    out.write_all(b"0 aggregates\n")?;
    if !profile.events.is_empty() {
        writeln!(out, "{} userevents", profile.events.len())?;
        out.write_all(b"# eventname numevents max min mean sumsqr\n")?;
    }
    for row in &profile.events {
        write!(out, "\"{}\"", row.name)?;
        write_statistics(out, row)?;
    }
    Ok(())
}

pub(crate) fn write_values(out: &mut impl Write, values: Values) -> io::Result<()> {
    let [exclusive, inclusive] = [values.exclusive, values.inclusive].map(|v| Number(v.max(0.0)));
    write!(out, " {exclusive} {inclusive}")
}

/// The rest of an event's row, after its name or id.
pub(crate) fn write_statistics(out: &mut impl Write, row: &EventRow) -> io::Result<()> {
    let [max, min, mean, squares] = [row.max, row.min, row.mean, row.sum_of_squares].map(Number);
    writeln!(out, " {} {max} {min} {mean} {squares}", row.count)
}
