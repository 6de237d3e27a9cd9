//! This process's status: where its threads stand, and what it has done of late.

mod mpi;
mod recent;
mod threads;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub use mpi::{Inspector, Waits, inspect_with, note_thread};
use tau_format::names::samples::base_name;
use tau_format::runs::{Machine, layout};
use tau_format::status::{Pace, Status};

use crate::run::{self, launch};
use crate::settings::{self, Format};
use crate::sys::files::{self, Target};
use crate::sys::lock::{OUTPUT, Shared};
use crate::sys::{host, launcher, memory, process, program};
use recent::Totals;

/// When the job's clock started, in nanoseconds of the monotonic one.
static ORIGIN: AtomicU64 = AtomicU64::new(0);
static LAST: Shared<Last> = Shared::under(&OUTPUT, Last::NONE);

/// What is kept of the last status.
struct Last {
    /// Its own, and those of the one before.
    totals: [Option<Totals>; 2],
    /// Its file. `Err` once there are to be no more.
    path: Result<Option<PathBuf>, ()>,
}

impl Last {
    const NONE: Self = Self {
        totals: [None, None],
        path: Ok(None),
    };
}

/// At the start, and again when `MPI_Init` returns.
pub fn start_clock() {
    ORIGIN.store(host::clock_nanos(libc::CLOCK_MONOTONIC), Relaxed);
}

pub fn origin() -> u64 {
    ORIGIN.load(Relaxed)
}

pub fn clock() -> Duration {
    Duration::from_nanos(host::clock_nanos(libc::CLOCK_MONOTONIC).saturating_sub(origin()))
}

pub fn pace() -> Pace {
    match settings::get().format {
        Format::None => Pace::Never,
        _ => settings::get().crashes.status_pace,
    }
}

/// A status that has been taken, and waits to be written.
pub struct Taken {
    path: PathBuf,
    pub status: Status,
}

pub fn take_in_turn() -> Option<Taken> {
    take(true)
}

/// `None` for a script's tool.
fn take(is_in_turn: bool) -> Option<Taken> {
    (pace() != Pace::Never && (launch::is_launched() || !launch::seems_a_script())).then_some(())?;
    let book = layout::book(&settings::get().profile_folder, run::id_so_far()?);
    let (mut status, memory) = (identity(), files::text("/proc/thread-self/status"));
    status.resident_bytes = memory::bytes_in(&memory, "VmRSS").unwrap_or(0);
    status.peak_bytes = memory::bytes_in(&memory, "VmHWM").unwrap_or(0);
    let name = status.process?.to_string().replace(':', "-");
    LAST.try_with(|last| {
        let earlier = last.path.as_mut().ok()?;
        let path = book.join(layout::STATUSES).join(name);
        // It has turned out to be of another run.
        (earlier.replace(path.clone()).filter(|old| *old != path)).inspect(|old| remove_file(old));
        status.clock = clock();
        mpi::add_to(&mut status);
        // One out of turn may come a moment after the last, which is too short to tell anything.
        let earlier = &last.totals[usize::from(!is_in_turn)];
        let totals = threads::add_to(&mut status, earlier.as_ref());
        if is_in_turn {
            last.totals = [Some(totals), last.totals[0].take()];
        }
        Some(Taken { path, status })
    })?
}

fn identity() -> Status {
    let is_rank = !process::is_unregistered_child()
        && (mpi::has_joined() || launcher::has_partners() && launch::measures());
    Status {
        process: Machine::here(|path| files::text(path)).lineage().next(),
        host: rustix::system::uname().nodename().to_string_lossy().into(),
        pid: std::process::id(),
        program: base_name(&program::executable()).into(),
        rank: process::node().try_into().ok().filter(|_| is_rank),
        ..Status::default()
    }
}

impl Taken {
    /// It holds no lock meanwhile. A failure goes unsaid: the next checkpoint meets it too.
    pub fn write(self) {
        let hidden = format!(
            ".{}-{}",
            host::thread_id(),
            base_name(&self.path.to_string_lossy())
        );
        let (temporary, text) = (self.path.with_file_name(hidden), self.status.to_string());
        let write = || files::write(&temporary, Target::Replaced, 0, text.as_bytes());
        let with_folder = |error: io::Error| match self.path.parent() {
            Some(folder) if files::is_gone(&error) => {
                files::make_folder(folder, &settings::get().profile_folder).and_then(|_| write())
            }
            _ => Err(error),
        };
        let written =
            (write().or_else(with_folder)).and_then(|()| std::fs::rename(&temporary, &self.path));
        if written.is_err() {
            _ = std::fs::remove_file(temporary);
        }
        if LAST.try_with(|last| last.path.is_err()) == Some(true) {
            remove_file(&self.path);
        }
    }
}

/// Out of turn, beside a profile that is written out of turn too.
pub fn write_now() {
    if let Some(taken) = take(false) {
        taken.write();
    }
}

/// The process ends by itself, and its profile says all that there is to say.
pub fn remove() {
    if let Some(Ok(Some(path))) = LAST.try_with(|last| std::mem::replace(&mut last.path, Err(()))) {
        remove_file(&path);
    }
}

/// It has not ended after all.
pub fn resume() {
    LAST.try_with(|last| last.path = Ok(last.path.clone().unwrap_or(None)));
}

/// The folder goes with the job's last.
fn remove_file(path: &Path) {
    _ = std::fs::remove_file(path);
    path.parent().map(std::fs::remove_dir);
}

pub fn restart_in_child() {
    start_clock();
    mpi::restart_in_child();
    LAST.try_with(|last| std::mem::forget(std::mem::replace(last, Last::NONE)));
}
