//! Folded stacks: `main;solve;kernel 1200`.

use std::path::Path;

use crate::error::Result;
use crate::input::Input;
use crate::output;
use crate::summary::tree::Tree;
use crate::terminal::harmless;

pub fn export(input: &Input, metric: Option<&str>, file: Option<&Path>) -> Result<()> {
    let (summary, _) = super::summarise(input, metric)?;
    let tree = Tree::of(&summary, summary.metric(metric)?);
    tree.caveat(&summary).into_iter().for_each(output::warn);
    output::to(file, |out| {
        tree.walk(|stack| {
            // Most readers take only whole numbers, and there is no escape for the separator.
            let weight = stack[stack.len() - 1].exclusive.round();
            if weight > 0.0 && weight.is_finite() {
                let frames: Vec<String> = stack
                    .iter()
                    .map(|node| harmless(&node.name).replace(';', ":"))
                    .collect();
                writeln!(out, "{} {weight}", frames.join(";"))?;
            }
            Ok(())
        })
    })
}
