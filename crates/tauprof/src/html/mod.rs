//! One self-contained page: the files of `page/`, and a run's data as JSON.
//!
//! A profile's text reaches the page only inside that JSON, and the script never parses it as HTML.
//! `page/data.d.ts` describes the JSON.

mod by_thread;
mod data;
mod heap_data;
mod io_data;
mod matrix;
mod openmp_data;
mod timeline;

use std::io::{self, Write};

use tau_format::read::Options;

use crate::error::Result;
use crate::input::Input;
use crate::summary::Summary;
use by_thread::ByThread;
use matrix::Matrix;
use timeline::Snapshots;

const FRAME: &str = include_str!("../../page/frame.html");
const STYLE: &str = include_str!("../../page/style.css");
const SCRIPTS: &[&str] = &[
    include_str!("../../page/common.js"),
    include_str!("../../page/table.js"),
    include_str!("../../page/columns.js"),
    include_str!("../../page/flame.js"),
    include_str!("../../page/matrix.js"),
    include_str!("../../page/timers.js"),
    include_str!("../../page/functions.js"),
    include_str!("../../page/openmp.js"),
    include_str!("../../page/io.js"),
    include_str!("../../page/heap.js"),
    include_str!("../../page/sections.js"),
    include_str!("../../page/main.js"),
];

pub struct Page {
    pub summary: Summary,
    by_thread: ByThread,
    matrix: Matrix,
    snapshots: Snapshots,
}

impl Page {
    pub fn read(input: &Input) -> Result<Self> {
        let (mut by_thread, mut matrix) = (ByThread::default(), Matrix::default());
        let mut snapshots = Snapshots::default();
        let mut summary = Summary::observed(input, Options::default(), |visit, timers| {
            snapshots.add(visit);
            if visit.is_last {
                by_thread.add(timers);
                matrix.add(visit.profile);
            }
        })?;
        if let Some(run) = input.source.snapshots() {
            let outcome = snapshots.add_beside(run, &|id| input.selection.has(id));
            summary.notices.extend(
                outcome
                    .err()
                    .map(|error| format!("The snapshots are left out: {error}")),
            );
        }
        Ok(Self {
            summary,
            by_thread,
            matrix,
            snapshots,
        })
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        // With no `<` in it, nothing can end the element or open a comment.
        let data = data::of(self).to_string().replace('<', "\\u003c");
        write!(out, "{FRAME}<style>\n{STYLE}</style>\n")?;
        writeln!(
            out,
            "<script type=\"application/json\" id=\"data\">{data}</script>"
        )?;
        write!(
            out,
            "<script>\n\"use strict\";\n{}</script>\n",
            SCRIPTS.join("\n")
        )
    }
}
