//! Folded stacks: `main;solve;kernel 1200`.

use std::path::Path;

use crate::error::Result;
use crate::escaping::harmless;
use crate::input::Input;
use crate::output;

pub fn export(input: &Input, metric: Option<&str>, file: Option<&Path>) -> Result<()> {
    let (summary, _) = super::summarise(input, metric)?;
    let tree = super::stacks(&summary, summary.metric(metric)?, true);
    let (mut line, mut ends) = (String::new(), Vec::new());
    output::to(file, |out| {
        tree.stacks().try_for_each(|(depth, name, exclusive)| {
            ends.truncate(depth);
            line.truncate(ends.last().copied().unwrap_or(0));
            line.extend([if depth > 0 { ";" } else { "" }, &frame(name)]);
            ends.push(line.len());
            // Most readers take only whole numbers.
            let weight = exclusive.round();
            if weight > 0.0 && weight.is_finite() {
                writeln!(out, "{line} {weight}")?;
            }
            Ok(())
        })
    })
}

/// The format has no escapes, so a name that its readers would take for more goes in quotes.
fn frame(name: &str) -> String {
    let name = harmless(name).trim().replace(';', ":");
    let is_number = |word: &str| word.chars().all(|it| it.is_numeric() || it == '.');
    let is_second_weight =
        (name.rsplit_once(char::is_whitespace)).is_some_and(|it| is_number(it.1));
    let is_annotated = ["_[k]", "_[w]", "_[i]", "_[j]"]
        .iter()
        .any(|end| name.ends_with(end));
    let is_comment_or_rule = name.starts_with('#') || matches!(&*name, "" | "-" | "--");
    match is_second_weight || is_annotated || is_comment_or_rule {
        true => format!("\"{name}\""),
        false => name,
    }
}
