//! Finding the waits in a long trace, and writing and opening its page.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use tau_format::names::mpi;
use tau_format::runs::{RunId, keys};
use tau_format::trace::{self, Collective, Encoder, Ending, Message, Request, Stage, definitions};
use tau_format::{Attribute, Profile, ThreadId, TimerRow, Values, text};

use crate::library::{Library, work_folder};
use crate::page::{Browser, text as path_text};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

/// Ranks and steps.
const SHAPES: [(i32, u64); 3] = [(16, 10_000), (16, 100_000), (1000, 1600)];
const CALLS: [&str; 4] = ["Irecv", "Isend", "Waitall", "Allreduce"];
const ROOT: &str = ".TAU application";
const STEP_MICROS: u64 = 250;
const TURNS: usize = 3;
const TARGET_NANOS: f64 = 100.0;

pub fn run(libraries: &[Library]) -> Result<()> {
    table::heading_of(
        "A trace of ranks x steps, each step with a halo exchange and a sum",
        &["16 x 10,000", "16 x 100,000", "1,000 x 1,600"],
    );
    let (tauprof, browser) = (libraries[0].program("tauprof"), Browser::find());
    let mut columns = Vec::new();
    for (ranks, steps) in SHAPES {
        let folder = tempfile::tempdir_in(work_folder()?)?;
        let written = (0..ranks).map(|node| write_rank(folder.path(), node, ranks, steps));
        let records = written.sum::<Result<usize>>()? as f64;
        let (input, page) = (path_text(folder.path())?, folder.path().join("run.html"));
        let commands = [
            Some(["report", input, "--view", "waits"]),
            Some(["html", input, "-o", path_text(&page)?]),
        ];
        let best = best_in_turns(TURNS, &commands, |args| {
            let finished = measure(&tauprof, args, &[])?;
            Ok([finished.seconds, finished.peak_megabytes])
        })?;
        let (report, html) = best[0].zip(best[1]).ok_or("no figures")?;
        let opened = browser.as_ref().map(|it| it.open(&page)).transpose()?;
        columns.push([
            Some(records / 1e6),
            Some(report[0] * 1e9 / records),
            Some(report[1]),
            Some(html[0]),
            Some(fs::metadata(&page)?.len() as f64 / 1e6),
            opened.map(|it| it[0]),
            opened.map(|it| it[1]),
        ]);
    }
    let slowest = columns.iter().filter_map(|it| it[1]).fold(0.0, f64::max);
    let cases = [
        ("million records", String::new()),
        (
            "waits, ns a record",
            table::verdict(slowest, TARGET_NANOS, ""),
        ),
        ("waits, peak MB", String::new()),
        ("tauprof html, s", String::new()),
        ("the page, MB", String::new()),
        ("opening, s", String::new()),
        ("the slowest zoom, s", String::new()),
    ];
    for (place, (case, target)) in cases.iter().enumerate() {
        let cells = columns.iter().map(|it| Some(format!("{:.2}", it[place]?)));
        table::row(case, cells, target);
    }
    Ok(())
}

/// With a profile, as `tauprof run --trace` leaves. Returns the number of records.
fn write_rank(folder: &Path, node: i32, ranks: i32, steps: u64) -> Result<usize> {
    let (run, mut records) = (RunId::from_bits(1), Vec::new());
    let id = ThreadId {
        node,
        context: 0,
        thread: 0,
    };
    // A child's peak memory starts at ours, so no file is held whole.
    let mut file = BufWriter::new(File::create(folder.join(trace::records_name(id)))?);
    let mut count = 0;
    for step in 0..steps {
        let mut out = Encoder::new(&mut records, id);
        if step == 0 {
            out.begin(run, 0);
            out.enter(1, 0);
        }
        write_step(&mut out, node, ranks, step);
        if step + 1 == steps {
            out.exit(1, steps * STEP_MICROS);
            out.end(Ending::Complete, steps * STEP_MICROS);
        }
        file.write_all(records.as_flattened())?;
        count += records.drain(..).len();
    }
    file.flush()?;

    let mut names = definitions::count_line(2 + 2 * CALLS.len());
    definitions::write_preamble(&mut names, run);
    definitions::write_timer(&mut names, 1, ROOT, "TAU_DEFAULT");
    definitions::write_event(&mut names, 2, "Message size");
    for (line, call) in (0..).zip(CALLS.map(|call| format!("MPI_{call}()"))) {
        let frame = mpi::Frame {
            function: "step",
            file: "halo.c",
            line: 40 + line as u32,
        };
        definitions::write_timer(&mut names, 10 + line, &call, "MPI");
        definitions::write_site(&mut names, 20 + line, &mpi::site(&call, &frame.spelt()));
    }
    fs::write(folder.join(trace::definitions_name(node, 0)), names)?;

    let micros = (steps * STEP_MICROS) as f64;
    let root = TimerRow {
        name: ROOT.into(),
        calls: 1,
        values: [Values {
            exclusive: micros,
            inclusive: micros,
        }]
        .into(),
        ..TimerRow::default()
    };
    let profile = Profile {
        id,
        metrics: vec!["TIME".into()],
        metadata: vec![Attribute::new(keys::ID, run.to_string())],
        timers: vec![root],
        ..Profile::default()
    };
    let mut bytes = Vec::new();
    text::write(&mut bytes, &profile, 0)?;
    fs::write(folder.join(format!("profile.{id}")), bytes)?;
    Ok(count)
}

/// Each rank works for its own time before the exchange, and again before the sum.
fn write_step(out: &mut Encoder, node: i32, ranks: i32, step: u64) {
    let work = |node: i32, salt: u64| {
        let mixed = (step * 2 + salt + ((node as u64) << 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        20 + (mixed >> 40) % 90
    };
    let [left, right] = [ranks - 1, 1].map(|offset| (node + offset) % ranks);
    let message = |peer| Message {
        peer,
        tag: 0,
        communicator: 0,
        bytes: 800,
    };
    let request = |stage, handle| Request { stage, handle };
    let posted = step * STEP_MICROS + work(node, 0);
    let arrived = step * STEP_MICROS + work(node, 0).max(work(left, 0)) + 5;
    let mut call = |call: i32, enter, exit, inside: &dyn Fn(&mut Encoder)| {
        out.enter(10 + call, enter);
        out.site(20 + call, enter);
        inside(out);
        out.exit(10 + call, exit);
    };
    call(0, posted, posted + 1, &|out| {
        out.request(request(Stage::Receive, 1), posted)
    });
    call(1, posted + 1, posted + 2, &|out| {
        out.send(message(right), posted + 1);
        out.value(2, 800.0, posted + 1);
        out.request(request(Stage::Send, 2), posted + 1);
    });
    call(2, posted + 2, arrived, &|out| {
        out.request(request(Stage::Finished, 1), arrived);
        out.receive(message(left), arrived);
        out.value(2, 800.0, arrived);
        out.request(request(Stage::Finished, 2), arrived);
    });
    let end = (step + 1) * STEP_MICROS;
    call(3, arrived + work(node, 1), end, &|out| {
        let world = Collective {
            communicator: 0,
            leader: 0,
            ranks: ranks as u32,
            root: None,
        };
        out.value(2, 8.0, end);
        out.collective(world, end);
    });
}
