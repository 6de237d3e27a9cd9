//! Traces: what they hold, what they survive, and what `tauprof` makes of them.

mod export;
mod otf2;
mod perfetto;
pub mod ranks;
mod recording;
mod survival;
mod waits;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use tau_format::trace::definitions::Definitions;
use tau_format::trace::record::{self, Record};
use tau_format::trace::{self, Ending, Reader, What};

use crate::harness::{Launch, Link, Program, Run, stage};

fn traced(name: &str) -> Launch {
    let program = Program::new("tracing/tracing.c").links(&[Link::Static]);
    program.case(name).env("TAU_TRACE", "1")
}

/// One thread's trace.
pub struct Thread {
    /// `+timer`, `-timer`, `event=value`, `send ..` and `receive ..`. Waits are left out.
    steps: Vec<String>,
    ending: Option<Ending>,
    /// From its first record to its last.
    pub microseconds: u64,
}

impl Thread {
    fn read(path: &Path) -> Self {
        let source = trace::discover(path).unwrap().remove(0);
        let microseconds = check_records(path, source.id.node);
        let definitions = Arc::new(Definitions::read(&source.definitions).unwrap());
        let mut reader = Reader::new(&source, Arc::clone(&definitions));
        let name = |place: usize| &definitions.all[place].name;
        let steps = std::iter::from_fn(|| reader.next_step().unwrap());
        let steps = steps.filter_map(|step| match step.what {
            What::Enter(timer) => Some(format!("+{}", name(timer))),
            What::Exit(timer) => Some(format!("-{}", name(timer))),
            What::Value(event, value) => Some(format!("{}={value}", name(event))),
            What::Send(m) => Some(format!("send {} {} {}", m.peer, m.tag, m.bytes)),
            What::Receive(m) => Some(format!("receive {} {} {}", m.peer, m.tag, m.bytes)),
            _ => None,
        });
        let steps = steps.collect();
        assert_eq!(reader.flaws().unusable, 0);
        Self {
            steps,
            ending: reader.flaws().ending,
            microseconds,
        }
    }

    fn of(run: &Run, id: &str) -> Self {
        Self::read(&run.path(&format!("tautrace.{id}.trc")))
    }

    /// Of a thread that must have been traced to its end.
    pub fn whole(run: &Run, id: &str) -> Self {
        let thread = Self::of(run, id);
        assert_eq!(thread.ending, Some(Ending::Complete));
        thread
    }

    pub fn calls(&self, timer: &str) -> usize {
        let is_entry = |step: &&String| step.strip_prefix('+') == Some(timer);
        self.steps.iter().filter(is_entry).count()
    }
}

/// What TAU's tools rely on, and our reader would repair. The cases give no event 1 or -1.
/// Returns the time that the records span.
fn check_records(path: &Path, node: i32) -> u64 {
    let bytes = std::fs::read(path).unwrap();
    let (records, rest) = bytes.as_chunks();
    assert!(rest.is_empty());
    let (mut open, mut last) = (Vec::new(), Record::default());
    for record in records.iter().map(Record::from_bytes) {
        assert!(record.time >= last.time && i32::from(record.node) == node);
        match record.parameter {
            record::ENTRY => open.push(record.id),
            record::EXIT => assert_eq!(open.pop(), Some(record.id)),
            _ => {}
        }
        last = record;
    }
    assert!(open.is_empty() && last.id == record::WALL_CLOCK);
    last.time - Record::from_bytes(&records[0]).time
}

/// Its exit status, standard output and standard error.
fn tauprof(folder: &Path, arguments: &str) -> (i32, String, String) {
    let mut command = Command::new(stage().join("bin/tauprof"));
    command.args(arguments.split(' ')).current_dir(folder);
    let output = command.env_clear().output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    let status = output.status.code().unwrap();
    (status, text(output.stdout), text(output.stderr))
}

/// The events of the exported timeline, and the warnings.
fn timeline(folder: &Path, options: &str) -> (Vec<serde_json::Value>, String) {
    let arguments = format!("export --format chrome {options}");
    let (status, json, warnings) = tauprof(folder, arguments.trim());
    assert_eq!(status, 0, "{warnings}");
    let whole: serde_json::Value = serde_json::from_str(&json).unwrap();
    (whole["traceEvents"].as_array().unwrap().clone(), warnings)
}
