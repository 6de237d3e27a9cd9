//! What sampling adds to a program's time, beside `perf record` at the same rate.

use std::path::Path;

use crate::library::{Library, Link};
use crate::process::measure;
use crate::{Result, table};

/// Each rate, with its target in percent.
const RATES: [(u32, f64); 2] = [(100, 0.5), (250, 1.0)];

/// The figure and its cell. The script has the program as `$0`.
fn overhead(program: &Path, script: &str, settings: &[(&str, &str)]) -> Result<(f64, String)> {
    let arguments = ["-ec", script, &program.to_string_lossy()];
    let printed = measure("/bin/sh".as_ref(), &arguments, settings)?.stdout;
    let (median, error) = printed.trim().split_once(' ').ok_or("no figures")?;
    let (median, error): (f64, f64) = (median.parse()?, error.parse()?);
    Ok((median, format!("{median:.2} +/- {error:.2}")))
}

pub fn run(libraries: &[Library]) -> Result<()> {
    let program = libraries[0].build("sampled", Link::Shared)?;
    let columns = ["ours", "perf"];
    table::heading_of("Percent added by sampling stacks of 30 frames", &columns);
    table::row(
        "no sampler",
        [Some(overhead(&program, "$0 none", &[])?.1), None],
        "",
    );
    for (rate, target) in RATES {
        let period = (1_000_000 / rate).to_string();
        let settings = [("TAU_SAMPLING", "1"), ("TAU_EBS_PERIOD", &period)];
        let (ours, cell) = overhead(&program, "$0 own", &settings)?;
        let under_perf = format!(
            "mkfifo c a; perf record -q -o data -F {rate} --call-graph dwarf --control fifo:c,a -- $0 perf c a 2>log"
        );
        let path = std::env::var("PATH")?;
        let perf = overhead(&program, &under_perf, &[("PATH", &path)]).ok();
        let cells = [Some(cell), perf.map(|perf| perf.1)];
        table::row(
            &format!("{rate} Hz"),
            cells,
            &table::verdict(ours, target, "%"),
        );
    }
    Ok(())
}
