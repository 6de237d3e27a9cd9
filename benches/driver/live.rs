//! What checkpoints and statuses cost a run, and how long `tauprof top` takes over a large job.

use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use tau_format::runs::{RunId, layout};
use tau_format::status::{Call, Communicator, Status, Thread, Wait};

use crate::library::{Library, finish, source, work_folder};
use crate::process::{best_in_turns, measure};
use crate::{Result, table};

/// Just long enough for the second checkpoint, where their share of a run is at its highest.
const SECONDS: &str = "81";
const TARGET_PERCENT: f64 = 0.1;
const RANKS: u32 = 10_000;
const TARGET_SECONDS: f64 = 1.0;

/// The wall clock's noise is far above the target, so this is the processor's time.
pub fn cost(libraries: &[Library]) -> Result<()> {
    let tool = &libraries[0].program("tauprof");
    table::heading("What checkpoints and statuses cost", &libraries[..1]);
    let mut command = Command::new("cc");
    command.args(["-O2", "-g", "-Wall", "-Wextra", "-Werror"]);
    command.arg(source("long_run.c"));
    let program = finish(command, "long_run")?;
    let arguments = ["run", &program.to_string_lossy(), SECONDS];
    let percent = |setting: (&str, &str)| {
        let printed = measure(tool, &arguments, &[setting]).ok()?.stdout;
        printed.trim().parse::<f64>().ok()
    };
    let settings = [
        ("TAU_CHECKPOINT_SECONDS", "0"),
        ("TAU_CHECKPOINT_SECONDS", "auto"),
        ("TAU_STATUS_SECONDS", "1"),
    ];
    let figures = thread::scope(|scope| {
        let runs = settings.map(|setting| scope.spawn(move || percent(setting)));
        runs.map(|run| run.join().ok().flatten())
    });
    let [Some(without), Some(default), Some(live)] = figures else {
        return Err(format!("{} failed", program.display()).into());
    };
    let verdict = table::verdict(default - without, TARGET_PERCENT, "%");
    let cell = |percent: f64| [Some(format!("{:.3}%", percent - without))];
    table::row("CPU added by default", cell(default), &verdict);
    table::row("CPU added by --live", cell(live), "");
    Ok(())
}

/// Ranks with three threads and 30 frames, which wait in one ring.
fn status_of(rank: u32) -> Status {
    let (second, size) = (Duration::from_secs(1), RANKS);
    let world = Communicator {
        rank,
        size,
        ..Communicator::default()
    };
    let function = |number| format!("solver::Stencil<double>::stage_{number}(Grid const&, int)");
    let frame = |number| {
        format!(
            "[UNWIND] {} [{{/home/user/solver/src/stencil.cpp}} {{{number}}}]",
            function(number)
        )
    };
    let thread = |stack: std::ops::Range<usize>, call| Thread {
        stack: stack.collect(),
        call,
        ..Thread::default()
    };
    let call = Call {
        name: "MPI_Recv".into(),
        lasted: 50 * second,
        waits: vec![Wait::Receive {
            from: Some((rank + 1) % size),
            tag: Some(0),
            within: Some(world),
        }],
        ..Call::default()
    };
    Status {
        rank: Some(rank),
        clock: 60 * second,
        window: 40 * second,
        hot: (0..16).map(|number| (second, function(number))).collect(),
        communicators: (0..4).map(|id| Communicator { id, ..world }).collect(),
        frames: (0..30).map(frame).collect(),
        threads: vec![
            thread(0..20, Some(call)),
            thread(20..25, None),
            thread(25..30, None),
        ],
        ..Status::default()
    }
}

pub fn reading(libraries: &[Library]) -> Result<()> {
    let tool = &libraries[0].program("tauprof");
    table::heading("Seconds for one screen of tauprof top", &libraries[..1]);
    let folder = tempfile::tempdir_in(work_folder()?)?;
    let book = layout::book(folder.path(), RunId::from_bits(1));
    fs::create_dir_all(book.join(layout::STATUSES))?;
    fs::write(book.join(layout::RECORD), "command=solver\n")?;
    for rank in 0..RANKS {
        let member = format!("process=000000000001:{rank}:1\nuses_mpi=true\n");
        fs::write(book.join(format!("{}{rank}.0", layout::MEMBER)), member)?;
        let path = book.join(layout::STATUSES).join(rank.to_string());
        fs::write(path, status_of(rank).to_string())?;
    }
    let best = best_in_turns(5, &[Some(())], |()| {
        let run = measure(tool, &["top", &folder.path().to_string_lossy()], &[])?;
        match run.stdout.contains(&format!("cycle of {RANKS} ranks")) {
            true => Ok([run.seconds]),
            false => Err("top has not found the cycle".into()),
        }
    })?;
    let [seconds] = best[0].ok_or("no figures")?;
    let verdict = table::verdict(seconds, TARGET_SECONDS, " s");
    table::row(
        "top over 10,000 ranks",
        [Some(format!("{seconds:.2} s"))],
        &verdict,
    );
    Ok(())
}
