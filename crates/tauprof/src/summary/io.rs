//! Input and output, from the events about files. Bytes are counted where libc is called, so those
//! of MPI-IO are in the totals once, as the MPI library has moved them.

use std::collections::BTreeMap;

use tau_format::Distribution;
use tau_format::names::PATH_SEPARATOR;
use tau_format::names::calls::Call;
use tau_format::names::io::{self as names, Access};

use super::callers::{Caller, telling};
use super::{Event, Summary};

/// The calls of one kind, on one file or from one place.
#[derive(Clone)]
pub struct Flow {
    pub name: String,
    pub access: Access,
    pub calls: u64,
    pub bytes: u64,
    /// In microseconds, inside the calls.
    pub time: f64,
    /// Whether some of the bytes were moved outside the calls, so that they have no rate.
    pub is_asynchronous: bool,
    pub sizes: Option<Distribution>,
    is_size_unknown: bool,
}

#[derive(Default)]
pub struct Io {
    pub by_file: Vec<Flow>,
    /// By the timers that were running, of which the last is the call's own.
    pub by_caller: Vec<Flow>,
    /// What the program asked of MPI, by function.
    pub mpi: Vec<Flow>,
}

type Adder = fn(&mut Flow, &Event);

impl Flow {
    fn new(name: &str, access: Access) -> Self {
        Self {
            name: name.into(),
            access,
            calls: 0,
            bytes: 0,
            time: 0.0,
            is_asynchronous: false,
            sizes: None,
            is_size_unknown: false,
        }
    }

    /// The flow that an event of this name belongs to, and how it is added there.
    fn adder_for(event: &str) -> Option<(Access, Adder)> {
        Access::ALL.into_iter().find_map(|access| match event {
            _ if access.bytes_event() == Some(event) => Some((access, Self::add_bytes as Adder)),
            _ if access.time_event() == event => Some((access, Self::add_time as Adder)),
            _ => None,
        })
    }

    fn add_bytes(&mut self, event: &Event) {
        self.bytes = self.bytes.saturating_add(event.total.round() as u64);
        self.is_size_unknown |= event.values.is_none();
        match (&mut self.sizes, &event.values) {
            _ if self.is_size_unknown => self.sizes = None,
            (Some(sizes), Some(more)) => sizes.merge(more),
            (sizes, more) => sizes.clone_from(more),
        }
        self.calls = self.calls.saturating_add(event.count);
    }

    fn add_time(&mut self, event: &Event) {
        self.time += event.total;
        if self.access == Access::Other {
            self.calls = self.calls.saturating_add(event.count);
        }
    }

    /// In bytes a second.
    pub fn rate(&self) -> Option<f64> {
        (self.access != Access::Other && self.time > 0.0 && !self.is_asynchronous)
            .then(|| self.bytes as f64 / self.time * 1e6)
    }

    pub fn size(&self, fraction: f64) -> Option<f64> {
        Some(self.sizes.as_ref()?.quantile(fraction).round())
    }

    /// Whether its time may be a wait for input, which is no cost of the program's.
    pub fn is_wait(&self) -> bool {
        self.access == Access::Read && names::is_stream(&self.name)
    }

    pub fn access_word(&self) -> &'static str {
        ["read", "write", "other"][self.access as usize]
    }
}

#[derive(Default)]
struct Flows<'a>(BTreeMap<(&'a str, usize), Flow>);

impl<'a> Flows<'a> {
    fn of(&mut self, name: &'a str, access: Access) -> &mut Flow {
        (self.0.entry((name, access as usize))).or_insert_with(|| Flow::new(name, access))
    }

    /// The longest first.
    fn finish(self) -> Vec<Flow> {
        let mut flows = Vec::from_iter(self.0.into_values());
        flows.sort_by(|a, b| b.time.total_cmp(&a.time).then(b.bytes.cmp(&a.bytes)));
        flows
    }
}

fn last_of(path: &str) -> &str {
    path.rsplit(PATH_SEPARATOR).next().unwrap_or(path)
}

/// Whether the event is one that `Io` shows better.
pub fn is_about_files(name: &str) -> bool {
    let event = names::parse(name).map_or(name, |parts| parts.0);
    let events = |access: Access| {
        [
            access.bytes_event(),
            access.rate_event(),
            Some(access.time_event()),
        ]
    };
    Access::ALL
        .into_iter()
        .flat_map(events)
        .any(|known| known == Some(event))
}

impl Io {
    pub fn of(summary: &Summary) -> Self {
        let (mut files, mut callers) = (Flows::default(), Flows::default());
        for event in &summary.events {
            let Some((what, file, path)) = names::parse(&event.name) else {
                continue;
            };
            if let Some((access, add)) = Flow::adder_for(what) {
                match path {
                    None => add(files.of(file, access), event),
                    Some(path) => add(callers.of(path, access), event),
                }
                if let Some(path) = path.filter(|path| last_of(path) == "aio_return()") {
                    files.of(file, access).is_asynchronous = true;
                    callers.of(path, access).is_asynchronous = true;
                }
            }
        }
        Self {
            by_file: files.finish(),
            by_caller: callers.finish(),
            mpi: asked_of_mpi(summary),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_file.is_empty() && self.mpi.is_empty()
    }

    /// The bytes read, the bytes written and the time, without the streams, on which a call may wait
    /// for another process.
    pub fn totals(&self) -> (u64, u64, f64) {
        let files = || {
            self.by_file
                .iter()
                .filter(|flow| !names::is_stream(&flow.name))
        };
        let bytes = |access| {
            let flows = files().filter(|flow| flow.access == access);
            flows.fold(0, |sum, flow| flow.bytes.saturating_add(sum))
        };
        let time = files().fold(0.0, |sum, flow| sum + flow.time);
        (bytes(Access::Read), bytes(Access::Write), time)
    }
}

/// By file, the calls that the program has made by itself and not through MPI. The longest first.
pub fn flows_outside_mpi(summary: &Summary) -> Vec<Flow> {
    let mut files = Flows::default();
    for event in &summary.events {
        let is_outside = |path: &str| path.split(PATH_SEPARATOR).all(|it| Call::of(it).is_none());
        if let Some((what, file, Some(path))) = names::parse(&event.name)
            && let Some((access, add)) = Flow::adder_for(what).filter(|_| is_outside(path))
        {
            add(files.of(file, access), event);
        }
    }
    files.finish()
}

fn asked_of_mpi(summary: &Summary) -> Vec<Flow> {
    let mut functions = Flows::default();
    for event in &summary.events {
        let parts = (event.name.strip_prefix("MPI-IO ")).and_then(|rest| rest.split_once(" : "));
        if let Some((what, path)) = parts
            && let Some(access) = Access::ALL
                .into_iter()
                .find(|it| it.bytes_event() == Some(what))
        {
            functions.of(last_of(path), access).add_bytes(event);
        }
    }
    let time = summary.wall_clock();
    for flow in functions.0.values_mut() {
        let is_blocking = ["MPI_File_read", "MPI_File_write"]
            .iter()
            .any(|it| flow.name.starts_with(it))
            && !["_begin()", "_end()"]
                .iter()
                .any(|it| flow.name.ends_with(it));
        flow.is_asynchronous = !is_blocking;
        // A wait may be for messages too.
        let timer = (summary.timers.iter())
            .find(|timer| timer.name == flow.name && timer.name.starts_with("MPI_File_"));
        flow.time = timer
            .zip(time)
            .map_or(0.0, |(timer, time)| timer.values[time].inclusive.total);
    }
    functions.finish()
}

/// The functions that the samples found above the calls.
pub struct SampledCaller {
    /// The innermost first.
    pub stack: Vec<Caller>,
    pub time: f64,
    pub samples: u64,
}

/// The longest first. Their time is the calls' time again, as the samples tell it.
pub fn sampled_callers(summary: &Summary) -> Vec<SampledCaller> {
    let mut sums = BTreeMap::<Vec<Caller>, (f64, u64)>::new();
    if let Some(samples) = &summary.samples {
        for calls in samples.stacks.timers.iter().map(|under| &under.calls) {
            for call in calls
                .iter()
                .filter(|call| samples.functions[call.function].name == names::FRAME)
            {
                let outwards = std::iter::successors(call.caller, |&place| calls[place].caller);
                let stack = outwards.map(|place| {
                    let function = &samples.functions[calls[place].function];
                    Caller {
                        function: function.name.clone(),
                        file: function.file.clone(),
                        line: 0,
                    }
                });
                let sum = sums.entry(telling(&Vec::from_iter(stack))).or_default();
                *sum = (sum.0 + call.total.time, sum.1 + call.total.count);
            }
        }
    }
    let known = sums.into_iter().filter(|(stack, _)| !stack.is_empty());
    let mut all = Vec::from_iter(known.map(|(stack, (time, samples))| SampledCaller {
        stack,
        time,
        samples,
    }));
    all.sort_by(|a, b| b.time.total_cmp(&a.time));
    all
}

impl SampledCaller {
    /// Outermost first.
    pub fn path(&self) -> String {
        Vec::from_iter(self.stack.iter().rev().map(Caller::label)).join(PATH_SEPARATOR)
    }
}
