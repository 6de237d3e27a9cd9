//! Chrome's trace event format: JSON, which Perfetto and many other viewers open.
//!
//! Every slice is a `B` and an `E`. One `X` event would make Perfetto sort the ends first among equal
//! times, and then a call shorter than a microsecond would end its caller.

use std::io::{self, Write};
use std::path::Path;

use serde_json::json;
use tau_format::trace::Collective;

use super::names::Name;
use super::walk::{At, End, Format, Operation};
use super::{Excerpt, process_name, thread_name};
use crate::error::Result;
use crate::escaping::Escaping;
use crate::output;

pub fn export(excerpt: &Excerpt, file: Option<&Path>) -> Result<()> {
    // Viewers keep zero for the kernel, and take a thread's number as unique on the machine.
    let places = (1..).zip(&excerpt.threads).map(|(tid, &thread)| {
        let pid = excerpt.process_of(thread) + 1;
        format!(r#""pid":{pid},"tid":{tid}"#)
    });
    let places = places.collect();
    output::to(file, |out| {
        let mut json = Json {
            out,
            excerpt,
            places,
            timers: Vec::new(),
            event: Vec::new(),
        };
        json.begin()?;
        excerpt.walk(&mut json)?;
        Ok(writeln!(json.out, "\n]}}")?)
    })
}

struct Json<'a> {
    out: &'a mut (dyn Write + Send),
    excerpt: &'a Excerpt<'a>,
    /// Each thread's `"pid":P,"tid":T`.
    places: Vec<String>,
    /// Each timer's `,"name":N,"cat":C`.
    timers: Vec<Vec<u8>>,
    /// The one that is being put together.
    event: Vec<u8>,
}

fn add_text(event: &mut Vec<u8>, key: &str, text: &str) -> io::Result<()> {
    write!(event, r#","{key}":"#)?;
    Ok(serde_json::to_writer(Escaping::json(event), text)?)
}

impl Json<'_> {
    fn begin(&mut self) -> io::Result<()> {
        let about = json!({"start (microseconds since 1970)": self.excerpt.origin});
        write!(self.out, r#"{{"otherData":{about},"traceEvents":["#)?;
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
            io::Result::Ok(())
        };
        for (pid, &process) in (1..).zip(&self.excerpt.processes) {
            let place = format!(r#""pid":{pid}"#);
            describe(&place, "process", process_name(process), pid)?;
        }
        for (order, &thread) in self.excerpt.threads.iter().enumerate() {
            describe(&self.places[order], "thread", thread_name(thread), order)?;
        }
        Ok(())
    }

    fn open(&mut self, phase: u8, at: At) -> io::Result<()> {
        self.event.clear();
        self.event.extend(b",\n{\"ph\":\"");
        self.event.extend([phase, b'"', b',']);
        self.event.extend(self.places[at.thread].as_bytes());
        self.event.extend(b",\"ts\":");
        Ok(serde_json::to_writer(&mut self.event, &at.time)?)
    }

    fn close(&mut self) -> io::Result<()> {
        self.event.push(b'}');
        self.out.write_all(&self.event)
    }
}

impl Format for Json<'_> {
    fn enter(&mut self, at: At, timer: Name) -> io::Result<()> {
        if timer.number == self.timers.len() {
            let mut fields = Vec::new();
            add_text(&mut fields, "name", timer.text)?;
            add_text(&mut fields, "cat", timer.groups)?;
            self.timers.push(fields);
        }
        self.open(b'B', at)?;
        self.event.extend(&self.timers[timer.number]);
        self.close()
    }

    /// Viewers add the arguments of an end to those of its slice.
    fn leave(&mut self, at: At, _: Name, operation: Option<Operation>) -> io::Result<()> {
        self.open(b'E', at)?;
        if let Some(Collective {
            communicator,
            ranks,
            root,
            ..
        }) = operation.map(|it| it.collective)
        {
            write!(
                self.event,
                r#","args":{{"communicator":{communicator},"ranks":{ranks}"#
            )?;
            (root.iter()).try_for_each(|root| write!(self.event, r#","root":{root}"#))?;
            self.event.push(b'}');
        }
        self.close()
    }

    /// Counters belong to a process, so the name tells its threads apart.
    fn value(&mut self, at: At, event: Name, value: f64) -> io::Result<()> {
        self.open(b'C', at)?;
        let name = event.text;
        match self.excerpt.threads[at.thread].thread {
            0 => add_text(&mut self.event, "name", name),
            nth => add_text(&mut self.event, "name", &format!("{name} (thread {nth})")),
        }?;
        write!(self.event, r#","args":{{"value":{}}}"#, json!(value))?;
        self.close()
    }

    /// Each end is a slice of no length, so that its arrow cannot bind to a neighbour.
    fn message(&mut self, at: At, end: End) -> io::Result<()> {
        let (name, peer, flow) = match end.is_send {
            true => ("send", "to", "flow_out"),
            false => ("receive", "from", "flow_in"),
        };
        self.open(b'B', at)?;
        write!(self.event, r#","name":"{name}","cat":"message""#)?;
        if let Some(arrow) = end.arrow {
            write!(self.event, r#","bind_id":"{arrow:#x}","{flow}":true"#)?;
        }
        let one = end.message;
        write!(
            self.event,
            r#","args":{{"{peer}":{},"tag":{},"communicator":{},"bytes":{}}}"#,
            one.peer, one.tag, one.communicator, one.bytes
        )?;
        self.close()?;
        self.open(b'E', at)?;
        self.close()
    }
}
