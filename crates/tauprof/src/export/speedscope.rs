//! Speedscope's file format: each call path is one sample, weighted by its exclusive value.

use std::io::{self, Write};
use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::error::Result;
use crate::escaping::Escaping;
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
    const SCHEMA: &str = "https://www.speedscope.app/file-format-schema.json";
    const EXPORTER: &str = concat!("tauprof ", env!("CARGO_PKG_VERSION"));
    let (summary, metrics) = super::summarise(input, metric)?;
    let first = summary.metric(metric)?;
    let active = metrics.iter().position(|&it| it == first).unwrap_or(0);
    output::to(file, |out| {
        let (out, mut frames) = (&mut Escaping::json(out), Frames::default());
        let title = json!(summary.title());
        write!(
            out,
            r#"{{"$schema":"{SCHEMA}","exporter":"{EXPORTER}","name":{title},"#
        )?;
        write!(out, r#""activeProfileIndex":{active},"profiles":["#)?;
        for (place, &metric) in metrics.iter().enumerate() {
            let unit = match summary.unit(metric) {
                Unit::Microseconds => "microseconds",
                Unit::Nanoseconds => "nanoseconds",
                _ => "none",
            };
            let (comma, name) = (
                if place > 0 { "," } else { "" },
                json!(summary.metrics[metric]),
            );
            write!(
                out,
                r#"{comma}{{"type":"sampled","name":{name},"unit":"{unit}","#
            )?;
            write_samples(
                out,
                &super::stacks(&summary, metric, place == 0),
                &mut frames,
            )?;
            write!(out, "}}")?;
        }
        Ok(writeln!(
            out,
            r#"],"shared":{{"frames":{}}}}}"#,
            Value::from(frames.all)
        )?)
    })
}

fn write_samples(out: &mut impl Write, tree: &Tree, frames: &mut Frames) -> io::Result<()> {
    let (mut stack, mut weights) = (Vec::new(), Vec::new());
    write!(out, r#""samples":["#)?;
    for (depth, name, exclusive) in tree.stacks() {
        stack.truncate(depth);
        stack.push(frames.place(name));
        if exclusive > 0.0 && exclusive.is_finite() {
            write!(out, "{}", if weights.is_empty() { "" } else { "," })?;
            serde_json::to_writer(&mut *out, &stack)?;
            weights.push(exclusive);
        }
    }
    let end = json!(weights.iter().sum::<f64>());
    write!(out, r#"],"startValue":0,"endValue":{end},"weights":"#)?;
    Ok(serde_json::to_writer(out, &weights)?)
}
