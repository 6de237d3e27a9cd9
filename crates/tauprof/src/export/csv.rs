//! Every thread's own values, in the long form that data frames take.

use std::path::Path;

use tau_format::read::Options;

use crate::error::Result;
use crate::input::Input;
use crate::output;
use crate::records::{CsvWriter, values};

const FIELDS: [&str; 11] = [
    "rank",
    "context",
    "thread",
    "name",
    "groups",
    "metric",
    "calls",
    "child_calls",
    "exclusive",
    "inclusive",
    "kind",
];

pub fn export(input: &Input, metric: Option<&str>, file: Option<&Path>) -> Result<()> {
    let (summary, metrics) = super::summarise(input, metric)?;
    output::to(file, |out| {
        let mut writer = CsvWriter::new(out, &FIELDS)?;
        let is_wanted = |id| input.selection.has(id);
        input
            .source
            .read(Options::WITHOUT_DISTRIBUTIONS, &is_wanted, &mut |visit| {
                let id = summary.summed.is_none().then_some(visit.profile.id);
                for row in visit.profile.timers.iter().filter(|_| visit.is_last) {
                    let all = summary.metrics.iter().zip(&row.values).enumerate();
                    for (_, (metric, values)) in all.filter(|found| metrics.contains(&found.0)) {
                        writer.write(&values![
                            id.map(|id| id.node),
                            id.map(|id| id.context),
                            id.map(|id| id.thread),
                            row.name.trim(),
                            &*row.groups,
                            &**metric,
                            row.calls,
                            row.child_calls,
                            values.exclusive,
                            values.inclusive,
                            row.kind().label(&row.name)
                        ])?;
                    }
                }
                Ok(())
            })?;
        Ok(writer.finish()?)
    })
}
