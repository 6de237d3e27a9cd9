//! `tauprof metrics`

use std::collections::BTreeMap;
use std::process::ExitCode;

use tau_metrics::{Entry, Host, Meter, Processor};

use crate::error::Result;
use crate::output;

#[derive(clap::Args)]
#[command(before_help = "\
Examples:
  tauprof metrics
  TAU_METRICS=TIME:page-faults ./app    measure two of them")]
pub struct Args {
    /// Also name each metric that this machine cannot count
    #[arg(short, long)]
    all: bool,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let mut usable: Vec<Entry> = Vec::new();
    let mut by_cause: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let host = Host {
        read_file: |path| std::fs::read_to_string(path).unwrap_or_default(),
        may_read_directly: false,
    };
    for entry in tau_metrics::catalog(Processor::of_this_machine(host.read_file)) {
        let mut failure = entry.source.as_ref().err().cloned();
        if let Ok(source) = &entry.source {
            Meter::open(&[source], host, |_, failed| failure = Some(failed));
        }
        match failure {
            None => usable.push(entry),
            Some(failure) => (by_cause.entry(failure.cause).or_default()).extend(entry.names),
        }
    }
    output::to(None, |out| {
        writeln!(
            out,
            "This machine can count, for TAU_METRICS=NAME:NAME:...\n"
        )?;
        for Entry { names, meaning, .. } in &usable {
            writeln!(out, "  {:<24} {meaning}", names[0])?;
            if names.len() > 1 {
                writeln!(out, "  {:<24} also {}", "", names[1..].join(", "))?;
            }
        }
        for (cause, names) in &by_cause {
            let shown = if args.all {
                names.len()
            } else {
                names.len().min(3)
            };
            write!(out, "\nNot {}", names[..shown].join(", "))?;
            if shown < names.len() {
                write!(out, " and {} more (--all names them)", names.len() - shown)?;
            }
            writeln!(out, ":\n  {cause}")?;
        }
        Ok(())
    })?;
    Ok(ExitCode::SUCCESS)
}
