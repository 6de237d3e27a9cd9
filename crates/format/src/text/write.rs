//! Writes a text profile.

use std::io::{self, Write};

use crate::number::Line;
use crate::{EventRow, Profile, TimerRow, Values, metadata};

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

    let mut line = Line::default();
    for (index, row) in profile.timers.iter().enumerate() {
        let mut values = row.values.get(metric).copied().unwrap_or_default();
        if index == 0 {
            // Hatchet takes only whole numbers here. Upwards, so that no row outlasts the root.
            values.exclusive = values.exclusive.round();
            values.inclusive = values.inclusive.ceil();
        }
        line.text("\"").text(&row.name).text("\"");
        line.calls(row).values(values);
        line.text(" 0 GROUP=\"").text(&row.groups).text("\" ");
        line.write_to(out)?;
    }
    out.write_all(b"0 aggregates\n")?;
    if !profile.events.is_empty() {
        writeln!(out, "{} userevents", profile.events.len())?;
        out.write_all(b"# eventname numevents max min mean sumsqr\n")?;
    }
    for row in &profile.events {
        line.text("\"").text(&row.name).text("\"");
        line.statistics(row).write_to(out)?;
    }
    Ok(())
}

/// What follows a row's name here, and its id in XML.
impl Line {
    #[inline]
    pub fn calls(&mut self, row: &TimerRow) -> &mut Self {
        self.text(" ").whole(row.calls);
        self.text(" ").whole(row.child_calls)
    }

    #[inline]
    pub fn values(&mut self, values: Values) -> &mut Self {
        self.text(" ").number(values.exclusive.max(0.0));
        self.text(" ").number(values.inclusive.max(0.0))
    }

    pub fn statistics(&mut self, row: &EventRow) -> &mut Self {
        self.text(" ").whole(row.count);
        for figure in [row.max, row.min, row.mean, row.sum_of_squares] {
            self.text(" ").number(figure);
        }
        self
    }
}
