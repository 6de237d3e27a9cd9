//! One self-contained page: the files of `page/`, and a run's data as JSON.
//!
//! A profile's text reaches the page only inside that JSON, and the script never parses it as HTML.
//! `page/data.d.ts` describes the JSON.

mod calls_data;
mod data;
mod diagnosis_data;
mod heap_data;
mod io_data;
mod mpi_data;
mod openmp_data;
mod overview_data;
mod packed;
mod threads_data;
mod timeline_data;
mod timers_data;
mod trace_data;

use std::io::{self, Write};

use tau_format::read::Options;

use crate::diagnosis::Diagnosis;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::summary::Summary;
use crate::summary::by_thread::{ByThread, Subject};
use crate::summary::metadata_values::MetadataValues;
use crate::summary::snapshots::Snapshots;
use crate::summary::traffic::Traffic;
use crate::trace::waits::timeline::Timeline;
use crate::trace::window::Window;

macro_rules! files {
    ($($name:literal),* $(,)?) => { concat!($(include_str!(concat!("../../page/", $name))),*) };
}

const FRAME: &str = files!("frame.html");
const STYLE: &str = files!("style.css", "print.css");
const SCRIPT: &str = files!(
    "elements.js",
    "numbers.js",
    "address.js",
    "model.js",
    "colours.js",
    "saving.js",
    "table.js",
    "drawing.js",
    "columns.js",
    "histogram.js",
    "flame.js",
    "calls.js",
    "timers.js",
    "functions.js",
    "threads.js",
    "compare.js",
    "timeline.js",
    "sites.js",
    "matrix.js",
    "lanes.js",
    "trace.js",
    "waits.js",
    "openmp.js",
    "io.js",
    "heap.js",
    "events.js",
    "metadata.js",
    "overview.js",
    "diagnosis.js",
    "main.js",
);

pub struct Page {
    pub summary: Summary,
    diagnosis: Option<Diagnosis>,
    /// Whether no rank or thread was left out on request.
    is_everything: bool,
    by_thread: ByThread,
    metadata: MetadataValues,
    traffic: Traffic,
    snapshots: Snapshots,
    /// Of the run's trace, with its waits.
    timeline: Option<Timeline>,
}

impl Page {
    pub fn read(input: &Input, window: Window) -> Result<Self> {
        let (mut by_thread, mut traffic) = (ByThread::default(), Traffic::default());
        let (mut metadata, mut snapshots) = (MetadataValues::default(), Snapshots::default());
        let mut summary =
            Summary::observed(input, Options::default(), |visit, timers, sampling| {
                snapshots.add(visit);
                if visit.is_last {
                    by_thread.add(timers, sampling);
                    metadata.add(visit.profile);
                    traffic.add(visit.profile);
                }
            })?;
        traffic.finish();
        if let Some(run) = input.source.snapshots() {
            let outcome = snapshots.add_beside(run, &|id| input.selection.has(id));
            summary.notices.extend(
                outcome
                    .err()
                    .map(|error| format!("The snapshots are left out: {error}")),
            );
        }
        let timeline = match timeline_of(input, window) {
            Err(Error::Failed(cause)) => {
                (summary.notices).push(format!("The trace is left out: {cause}"));
                None
            }
            other => other?,
        };
        Ok(Self {
            diagnosis: Diagnosis::of(
                &summary,
                timeline.as_ref().and_then(|it| it.analysis.as_ref()),
            ),
            summary,
            is_everything: input.selection.is_everything(),
            by_thread,
            metadata,
            traffic,
            snapshots,
            timeline,
        })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{FRAME}<style>\n{STYLE}</style>\n")?;
        write!(out, "<script type=\"application/json\" id=\"data\">")?;
        data::write(self, &mut WithoutTags(out))?;
        write!(
            out,
            "</script>\n<script>\n\"use strict\";\n{SCRIPT}</script>\n"
        )
    }
}

fn timeline_of(input: &Input, window: Window) -> Result<Option<Timeline>> {
    let trace = input.trace()?;
    (trace.map(|trace| Timeline::of(&trace, &input.selection, window))).transpose()
}

/// The page numbers timers and functions together.
fn id_of(summary: &Summary, subject: Subject) -> f64 {
    match subject {
        Subject::Timer(place) => place as f64,
        Subject::Function(place) => (summary.timers.len() + place) as f64,
    }
}

/// With no `<` in JSON, nothing can end its element or open a comment.
struct WithoutTags<'a>(&'a mut dyn Write);

impl Write for WithoutTags<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match memchr::memchr(b'<', bytes) {
            Some(0) => self.0.write_all(b"\\u003c").map(|()| 1),
            found => self.0.write(&bytes[..found.unwrap_or(bytes.len())]),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
