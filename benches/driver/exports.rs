//! Exporting a long trace: speed, size and memory.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use tau_format::ThreadId;
use tau_format::runs::RunId;
use tau_format::trace::{self, Encoder, Ending, definitions};

use crate::library::Library;
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

const TURNS: usize = 3;
const IN_MEMORY: &str = "/dev/shm";
const TIMERS: u64 = 200;
const TARGET_NANOSECONDS: f64 = 200.0;
/// Each with its target in bytes a call.
const FORMATS: [(&str, Option<f64>); 3] = [
    ("otf2", Some(25.0)),
    ("perfetto", Some(40.0)),
    ("chrome", None),
];

/// No two records of a rank have the same time, which is the worst case for OTF2's size.
fn write_trace(folder: &Path, ranks: i32, calls: u64) -> Result<()> {
    const BATCH: usize = 4096;
    let run = RunId::from_bits(7);
    let mut text = definitions::count_line(TIMERS as usize);
    definitions::write_preamble(&mut text, run);
    for id in 1..=TIMERS as i32 {
        let name = format!("solver::step_{id} [{{/home/user/app/solver.cpp}} {{{id},0}}]");
        definitions::write_timer(&mut text, id, &name, "TAU_DEFAULT");
    }
    for node in 0..ranks {
        let id = ThreadId {
            node,
            ..ThreadId::default()
        };
        fs::write(folder.join(trace::definitions_name(node, 0)), &text)?;
        let mut file = File::create(folder.join(trace::records_name(id)))?;
        let (mut records, mut time) = (Vec::new(), 1_800_000_000_000_000);
        Encoder::new(&mut records, id).begin(run, time);
        for call in 0..calls / ranks as u64 {
            let (mut encoder, timer) = (Encoder::new(&mut records, id), (call % TIMERS) as i32 + 1);
            encoder.enter(timer, time + 1);
            time += 2 + call * (node as u64 + 1) % 13;
            encoder.exit(timer, time);
            if records.len() >= BATCH {
                file.write_all(std::mem::take(&mut records).as_flattened())?;
            }
        }
        Encoder::new(&mut records, id).end(Ending::Complete, time);
        file.write_all(records.as_flattened())?;
    }
    Ok(())
}

fn bytes_of(path: &Path) -> Result<u64> {
    match path.is_dir() {
        true => (fs::read_dir(path)?.map(|entry| bytes_of(&entry?.path()))).sum(),
        false => Ok(path.metadata()?.len()),
    }
}

pub fn run(libraries: &[Library]) -> Result<()> {
    let columns = ["million calls/s", "bytes a call", "peak MB"];
    table::heading_of("Exporting a trace of ranks x calls in all", &columns);
    for (ranks, calls) in [(4, 400_000), (4, 4_000_000), (256, 4_000_000)] {
        let trace = tempfile::tempdir_in(crate::library::work_folder()?)?;
        write_trace(trace.path(), ranks, calls)?;
        let best = best_in_turns(TURNS, &FORMATS.map(Some), |&(format, _)| {
            let folder = tempfile::tempdir_in(IN_MEMORY)?;
            let output = folder.path().join("out");
            let [trace, file] = [trace.path(), &output].map(Path::to_string_lossy);
            let arguments = ["export", "--format", format, &trace, "-o", &file];
            let finished = measure(&libraries[0].program("tauprof"), &arguments, &[])?;
            let of_call = |all: f64| all / calls as f64;
            let bytes = of_call(bytes_of(&output)? as f64);
            Ok([
                of_call(1e9 * finished.seconds),
                bytes,
                finished.peak_megabytes,
            ])
        })?;
        for ((format, target), [nanos, bytes, peak]) in FORMATS.iter().zip(best.iter().flatten()) {
            let cells = [1e3 / nanos, *bytes, *peak].map(|figure| Some(format!("{figure:.1}")));
            let verdicts = target.map(|target| {
                let speed = table::verdict(*nanos, TARGET_NANOSECONDS, " ns");
                format!("{speed}, {}", table::verdict(*bytes, target, " B"))
            });
            let case = format!("{format}, {ranks} x {calls}");
            table::row(&case, cells, &verdicts.unwrap_or_default());
        }
    }
    Ok(())
}
