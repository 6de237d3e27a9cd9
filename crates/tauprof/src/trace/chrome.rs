//! All threads as one timeline in Chrome's trace event format, which Perfetto opens.
//!
//! The threads are merged by time, and each step is written as it is read.
//!
//! Every slice is a `B` and an `E`. One `X` event would make Perfetto sort the ends first among equal
//! times, and then a call shorter than a microsecond would end its caller.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::io::Write;
use std::path::Path;

use serde_json::json;
use tau_format::ThreadId;
use tau_format::trace::record::Collective;
use tau_format::trace::{Message, Reader, Source, Step, What};

use super::Trace;
use super::arrows::{Arrows, Route};
use super::window::Window;
use crate::error::{Error, Result};
use crate::escaping::Escaping;
use crate::input::location::Location;
use crate::input::{Selection, Standing};
use crate::output;

struct Thread<'a> {
    source: &'a Source,
    reader: Reader,
    next: Option<Step>,
    /// `"pid":P,"tid":T`
    place: String,
    open: Vec<Call>,
    /// When its last wait for the disk is over.
    waits_until: u64,
    /// How many sends there had been when its next step, a receive, last let others go first.
    yielded_at: Option<u64>,
}

struct Call {
    timer: usize,
    collective: Option<Collective>,
}

pub fn export(
    location: &Location,
    chosen: &Selection,
    window: Window,
    file: Option<&Path>,
) -> Result<()> {
    let path = &location.path;
    let trace = Trace::find(location)?.ok_or_else(|| {
        let cause = "no trace here: looked for tautrace.N.C.T.trc, which TAU_TRACE=1 writes";
        location
            .why_empty()
            .unwrap_or_else(|| Error::at(path, cause))
    })?;
    (Standing::of(location, None).notices.iter()).for_each(|notice| output::warn(notice));
    let mut processes = BTreeMap::new();
    let mut threads = Vec::new();
    for opened in trace.readers(|id| chosen.has(id)) {
        let (source, mut reader) = opened?;
        // Viewers keep zero for the kernel, and take a thread's number as unique on the machine.
        let count = processes.len();
        let key = (source.id.node, source.id.context);
        let pid = *processes.entry(key).or_insert(count + 1);
        threads.push(Thread {
            source,
            next: reader.next_step()?,
            reader,
            place: format!(r#""pid":{pid},"tid":{}"#, threads.len() + 1),
            open: Vec::new(),
            waits_until: 0,
            yielded_at: None,
        });
    }
    if threads.is_empty() {
        return Err(Error::at(
            path,
            "no thread has the rank or number asked for",
        ));
    }
    // That of all threads, so that a window means the same for any choice of ranks.
    let origin = trace.beginning().unwrap_or(0);
    let mut warnings = Vec::new();
    output::to(file, |out| {
        let mut timeline = Timeline {
            out,
            origin,
            window,
            processes: &processes,
            arrows: Arrows::default(),
            is_in_window: false,
        };
        timeline.write(&mut threads)?;
        let saw_all = threads.iter().all(|thread| thread.next.is_none());
        warnings = timeline.arrows.warnings(saw_all);
        if !timeline.is_in_window {
            warnings.push("The trace has nothing in that time window.".into());
        }
        Ok(())
    })?;
    for thread in threads.iter().filter(|thread| thread.next.is_none()) {
        trace.note_flaws(thread.source, &thread.reader);
    }
    (trace.warnings().iter().chain(&warnings)).for_each(|warning| output::warn(warning));
    Ok(())
}

struct Timeline<'a> {
    out: &'a mut (dyn Write + Send),
    /// The time that is shown as zero.
    origin: u64,
    window: Window,
    /// The `pid` of each node and context.
    processes: &'a BTreeMap<(i32, i32), usize>,
    arrows: Arrows,
    is_in_window: bool,
}

impl Timeline<'_> {
    fn write(&mut self, threads: &mut [Thread]) -> Result<()> {
        let about = json!({"start (microseconds since 1970)": self.origin});
        write!(self.out, r#"{{"otherData":{about},"traceEvents":["#)?;
        self.name_tracks(threads)?;
        self.merge(threads)?;
        if self.is_in_window {
            for thread in threads {
                (thread.open.iter().rev())
                    .try_for_each(|call| self.end(thread, self.window.to, call.collective))?;
            }
        }
        Ok(writeln!(self.out, "\n]}}")?)
    }

    fn name_tracks(&mut self, threads: &[Thread]) -> Result<()> {
        let mut separator = "";
        let mut describe = |place: &str, kind: &str, name: String, order: usize| {
            for (fact, args) in [
                ("name", json!({"name": name})),
                ("sort_index", json!({"sort_index": order})),
            ] {
                let head = format!(r#""ph":"M","name":"{kind}_{fact}""#);
                write!(self.out, "{separator}\n{{{head},{place},\"args\":{args}}}")?;
                separator = ",";
            }
            std::io::Result::Ok(())
        };
        for (&(node, context), &pid) in self.processes {
            let name = match context {
                0 => format!("rank {node}"),
                _ => format!("rank {node}, context {context}"),
            };
            describe(&format!(r#""pid":{pid}"#), "process", name, pid)?;
        }
        for (order, thread) in threads.iter().enumerate() {
            let name = format!("thread {}", thread.source.id.thread);
            describe(&thread.place, "thread", name, order)?;
        }
        Ok(())
    }

    fn merge(&mut self, threads: &mut [Thread]) -> Result<()> {
        // By time; within one microsecond, by how often a receive has waited for its send.
        let mut queue: BinaryHeap<Reverse<(u64, u32, usize)>> = (threads.iter().enumerate())
            .filter_map(|(index, thread)| Some(Reverse((thread.next?.time, 0, index))))
            .collect();
        let mut sends = 0;
        while let Some(Reverse((time, turn, index))) = queue.pop() {
            let shown = time.saturating_sub(self.origin);
            if !self.is_in_window && shown >= self.window.from {
                self.open_window(threads)?;
            }
            if shown > self.window.to {
                break;
            }
            let thread = &mut threads[index];
            let Some(Step { what, .. }) = thread.next else {
                continue;
            };
            if let What::Receive(message) = what
                && !(self.arrows).has_send(Route::of(thread.source.id, message, false))
                && thread.yielded_at.replace(sends) != Some(sends)
            {
                queue.push(Reverse((time, turn + 1, index)));
                continue;
            }
            sends += u64::from(matches!(what, What::Send(_)));
            thread.yielded_at = None;
            self.step(thread, shown, what)?;
            thread.next = thread.reader.next_step()?;
            queue.extend(thread.next.map(|next| Reverse((next.time, 0, index))));
        }
        Ok(())
    }

    /// The timers that are running begin with the window.
    fn open_window(&mut self, threads: &[Thread]) -> Result<()> {
        self.is_in_window = true;
        for thread in threads {
            (thread.open.iter())
                .try_for_each(|call| self.begin(thread, self.window.from, call.timer))?;
            if thread.waits_until > self.window.from {
                self.wait(thread, self.window.from)?;
            }
        }
        Ok(())
    }

    fn step(&mut self, thread: &mut Thread, time: u64, what: What) -> Result<()> {
        let mut ended = None;
        match (what, thread.open.last_mut()) {
            (What::Enter(timer), _) => thread.open.push(Call {
                timer,
                collective: None,
            }),
            (What::Exit(_), _) => ended = thread.open.pop(),
            (What::Collective(collective), Some(call)) => call.collective = Some(collective),
            (What::Wait(length), _) => thread.waits_until = time + length,
            _ => {}
        }
        match what {
            What::Send(message) => self.message(thread, time, message, true),
            What::Receive(message) => self.message(thread, time, message, false),
            _ if !self.is_in_window => Ok(()),
            What::Enter(timer) => self.begin(thread, time, timer),
            What::Exit(_) => self.end(thread, time, ended.and_then(|call| call.collective)),
            What::Value(event, value) => self.counter(thread, time, event, value),
            What::Metadata(_) | What::Collective(_) | What::Request(_) | What::Site(_) => Ok(()),
            What::Wait(_) => self.wait(thread, time),
        }
    }

    fn wait(&mut self, thread: &Thread, time: u64) -> Result<()> {
        self.head('B', thread, time)?;
        write!(
            self.out,
            r#","name":"(waiting to write the trace)","cat":"TRACER"}}"#
        )?;
        self.end(thread, thread.waits_until.min(self.window.to), None)
    }

    /// Leaves the event open for more fields.
    fn head(&mut self, phase: char, thread: &Thread, time: u64) -> Result<()> {
        let place = &thread.place;
        Ok(write!(
            self.out,
            ",\n{{\"ph\":\"{phase}\",{place},\"ts\":{time}"
        )?)
    }

    fn text(&mut self, key: &str, text: &str) -> Result<()> {
        write!(self.out, r#","{key}":"#)?;
        Ok(serde_json::to_writer(Escaping::json(&mut self.out), text)
            .map_err(std::io::Error::from)?)
    }

    fn begin(&mut self, thread: &Thread, time: u64, timer: usize) -> Result<()> {
        let timer = &thread.reader.definitions().all[timer];
        self.head('B', thread, time)?;
        self.text("name", &timer.name)?;
        self.text("cat", &timer.groups)?;
        Ok(self.out.write_all(b"}")?)
    }

    /// Viewers add the arguments of an end to those of its slice.
    fn end(&mut self, thread: &Thread, time: u64, collective: Option<Collective>) -> Result<()> {
        self.head('E', thread, time)?;
        if let Some(Collective {
            communicator,
            ranks,
            root,
            ..
        }) = collective
        {
            write!(
                self.out,
                r#","args":{{"communicator":{communicator},"ranks":{ranks}"#
            )?;
            (root.iter()).try_for_each(|root| write!(self.out, r#","root":{root}"#))?;
            self.out.write_all(b"}")?;
        }
        Ok(self.out.write_all(b"}")?)
    }

    /// Counters belong to a process, so the name tells its threads apart.
    fn counter(&mut self, thread: &Thread, time: u64, event: usize, value: f64) -> Result<()> {
        let name = &thread.reader.definitions().all[event].name;
        self.head('C', thread, time)?;
        match thread.source.id.thread {
            0 => self.text("name", name),
            number => self.text("name", &format!("{name} (thread {number})")),
        }?;
        Ok(write!(
            self.out,
            r#","args":{{"value":{}}}}}"#,
            json!(value)
        )?)
    }

    /// Each end is a slice of no length, so that its arrow cannot bind to a neighbour.
    fn message(&mut self, thread: &Thread, time: u64, one: Message, is_send: bool) -> Result<()> {
        let id: ThreadId = thread.source.id;
        let has_other_end = self.processes.contains_key(&(one.peer, id.context));
        let route = Route::of(id, one, is_send);
        let arrow = has_other_end.then(|| self.arrows.add(route, is_send, time));
        if !self.is_in_window {
            return Ok(());
        }
        let (name, peer, flow) = match is_send {
            true => ("send", "to", "flow_out"),
            false => ("receive", "from", "flow_in"),
        };
        self.head('B', thread, time)?;
        write!(self.out, r#","name":"{name}","cat":"message""#)?;
        if let Some(arrow) = arrow.flatten() {
            write!(self.out, r#","bind_id":"{arrow:#x}","{flow}":true"#)?;
        }
        write!(
            self.out,
            r#","args":{{"{peer}":{},"tag":{},"communicator":{},"bytes":{}}}}}"#,
            one.peer, one.tag, one.communicator, one.bytes
        )?;
        self.end(thread, time, None)
    }
}
