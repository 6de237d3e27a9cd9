//! Speedscope's file format: each call path is one sample, weighted by its exclusive value.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::error::Result;
use crate::input::Input;
use crate::output;
use crate::summary::tree::Tree;
use crate::units::Unit;

#[derive(Default)]
struct Frames {
    all: Vec<Value>,
    places: FxHashMap<String, usize>,
}

impl Frames {
    fn place(&mut self, name: &str) -> usize {
        *self.places.entry(name.into()).or_insert_with(|| {
            self.all.push(json!({ "name": name }));
            self.all.len() - 1
        })
    }
}

pub fn export(input: &Input, metric: Option<&str>, file: Option<&Path>) -> Result<()> {
    let (summary, metrics) = super::summarise(input, metric)?;
    let (mut frames, mut profiles) = (Frames::default(), Vec::new());
    for metric in metrics {
        let tree = Tree::of(&summary, metric);
        tree.caveat(&summary)
            .filter(|_| profiles.is_empty())
            .into_iter()
            .for_each(output::warn);
        let (mut stack, mut samples, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for node in &tree.nodes {
            stack.truncate(node.depth);
            stack.push(frames.place(&node.name));
            if node.exclusive > 0.0 && node.exclusive.is_finite() {
                samples.push(stack.clone());
                weights.push(node.exclusive);
            }
        }
        profiles.push(json!({
            "type": "sampled",
            "name": summary.metrics[metric],
            "unit": if summary.unit(metric) == Unit::Microseconds { "microseconds" } else { "none" },
            "startValue": 0,
            "endValue": weights.iter().sum::<f64>(),
            "samples": samples,
            "weights": weights,
        }));
    }
    let whole = json!({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "exporter": concat!("tauprof ", env!("CARGO_PKG_VERSION")),
        "name": summary.title(),
        "shared": { "frames": frames.all },
        "profiles": profiles,
    });
    output::to(file, |out| Ok(writeln!(out, "{whole}")?))
}
