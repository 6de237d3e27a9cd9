//! Which of the processes below `tauprof run` gets the usual file names.
//!
//! All of them have the library preloaded, and all have one rank. The launched one may be the
//! program, or only a script or `mpirun`. So the names go to a process that measures, unless one
//! above it does too, or an earlier one has written them. The others write `child_<pid>.*`.

use std::ffi::CStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use super::{copies, file_names, folders};
use crate::settings;
use crate::sys::{files, message, process};

/// `<launched pid>-<time>:<pid that measures>`. The last is ten zeros until there is one.
const VARIABLE: &CStr = c"TAUPROF_RUN";
const OWNER_DIGITS: usize = 10;
/// How far into a profile its metadata is looked for.
const SEARCHED_BYTES: usize = 4 << 20;

struct Run {
    /// Sets this run's profiles apart from older ones, which file times cannot on a cluster.
    id: String,
    is_launched: bool,
    loaded_in: u32,
    /// In the environment itself. Children inherit a change made there, and unlike `setenv` it
    /// cannot disturb another thread.
    owner: &'static [AtomicU8],
}

static HAS_THREADS: AtomicBool = AtomicBool::new(false);
static HAS_EVENTS: AtomicBool = AtomicBool::new(false);
static MEASURES: AtomicBool = AtomicBool::new(false);

fn run() -> Option<&'static Run> {
    static RUN: OnceLock<Option<Run>> = OnceLock::new();
    RUN.get_or_init(Run::read).as_ref()
}

impl Run {
    fn read() -> Option<Self> {
        // SAFETY: the result is null or a string. One that came with the process is never freed.
        let (start, text) = unsafe {
            let start = libc::getenv(VARIABLE.as_ptr());
            (start, (!start.is_null()).then(|| CStr::from_ptr(start))?)
        };
        let (id, owner) = text.to_str().ok()?.split_once(':')?;
        (owner.len() == OWNER_DIGITS).then_some(())?;
        let pid = std::process::id();
        Some(Self {
            id: id.into(),
            is_launched: id.split_once('-')?.0.parse() == Ok(pid),
            loaded_in: pid,
            // SAFETY: these are the string's last bytes, and the kernel put it in writable memory.
            owner: unsafe {
                std::slice::from_raw_parts(start.add(id.len() + 1).cast(), OWNER_DIGITS)
            },
        })
    }

    fn owner(&self) -> Option<u32> {
        let digits: String = (self.owner.iter().map(|digit| digit.load(Relaxed) as char)).collect();
        digits.parse().ok().filter(|&pid| pid != 0)
    }

    fn wrote(&self, path: &Path) -> bool {
        let start = files::read(path, 0, SEARCHED_BYTES);
        start.is_ok_and(|start| String::from_utf8_lossy(&start).contains(&self.id))
    }

    /// Whether this run has written files under the names that this process would use.
    fn names_are_taken(&self) -> bool {
        let folder = &folders::profiles();
        let others = [file_names::thread_file("snapshot", 0), file_names::merged()];
        text_folders().any(|folder| self.wrote(&folder.join(file_names::thread_file("profile", 0))))
            || others.iter().any(|name| self.wrote(&folder.join(name)))
    }

    /// Keeps the profile of a child that ran before this process began to measure.
    fn move_childs_files_aside(&self) {
        let aside = format!("child_of_{}", self.loaded_in);
        for folder in text_folders() {
            let path = |stem, thread| folder.join(file_names::thread_file(stem, thread));
            for thread in (0..).take_while(|&thread| self.wrote(&path("profile", thread))) {
                _ = fs::rename(path("profile", thread), path(&aside, thread));
            }
        }
    }
}

fn text_folders() -> impl Iterator<Item = PathBuf> {
    let folder = folders::profiles();
    let metrics = settings::get().metrics.0.iter();
    let by_metric = metrics.map(|metric| folder.join(file_names::metric_folder(&metric.name)));
    let mut all: Vec<PathBuf> = by_metric.collect();
    all.push(folder);
    all.into_iter()
}

/// The run, unless this is the launched process and it has measured nothing. Its profile then
/// holds only the time of the run, and any other may replace it.
fn run_with_results() -> Option<&'static Run> {
    run().filter(|run| !run.is_launched || MEASURES.load(Relaxed))
}

/// What marks a profile as this run's, in its metadata.
pub fn run_id() -> Option<&'static str> {
    run_with_results().map(|run| &*run.id)
}

/// Tells whether to time this process from its start, even if it makes no call at all.
pub fn on_load() -> bool {
    let Some(run) = run() else { return false };
    let is_below_owner = run.owner().is_some_and(|owner| owner != run.loaded_in);
    if is_below_owner {
        process::become_child();
    }
    !is_below_owner && run.is_launched && copies::is_first()
}

pub fn is_launched() -> bool {
    run().is_some_and(|run| run.is_launched)
}

pub fn note_thread() {
    HAS_THREADS.store(true, Relaxed);
}

pub fn note_event() {
    HAS_EVENTS.store(true, Relaxed);
}

/// The process has made a timer other than the root.
pub fn note_timer() {
    MEASURES.store(true, Relaxed);
    if let Some(run) = run().filter(|run| run.owner().is_none()) {
        let digits = format!("{:0OWNER_DIGITS$}", std::process::id());
        (run.owner.iter().zip(digits.bytes()))
            .for_each(|(place, digit)| place.store(digit, Relaxed));
    }
}

/// Whether this is the launched process, and may yet turn out to be a script or `mpirun`.
pub fn may_be_launcher() -> bool {
    run().is_some() && run_with_results().is_none()
}

/// Whether this process only started the one that measures, or is one of a script's tools.
pub fn has_nothing_to_write() -> bool {
    match run().filter(|_| !MEASURES.load(Relaxed) && HAS_THREADS.load(Relaxed)) {
        // The owner is another copy of the library, which the program was linked with.
        Some(run) if run.is_launched => run.owner().is_some() || run.names_are_taken(),
        Some(_) => !HAS_EVENTS.load(Relaxed),
        None => false,
    }
}

/// Called before a file is named. The first call decides.
pub fn settle_names() {
    static SETTLED: AtomicBool = AtomicBool::new(false);
    let Some(run) = run_with_results().filter(|run| run.loaded_in == std::process::id()) else {
        return;
    };
    if SETTLED.swap(true, Relaxed) || process::is_unregistered_child() || !run.names_are_taken() {
        return;
    }
    if run.is_launched {
        return run.move_childs_files_aside();
    }
    process::become_child();
    message::say(format_args!(
        "another process of this run has written {}; this one writes child_{}.* (give each \
         program its own PROFILEDIR)",
        file_names::thread_file("profile", 0),
        run.loaded_in
    ));
}
