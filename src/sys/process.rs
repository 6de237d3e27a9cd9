//! Who this process is: where and when it started, its node and context, and whether it is a fork.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};
use std::time::{Duration, SystemTime};

use tau_metrics::Reach;

use super::{host, launcher};

const UNKNOWN: i32 = -1;

static START: OnceLock<Start> = OnceLock::new();
static NODE: AtomicI32 = AtomicI32::new(0);
static IS_NODE_CHOSEN: AtomicBool = AtomicBool::new(false);
static NODE_COUNT: AtomicI32 = AtomicI32::new(1);
static CONTEXT: AtomicI32 = AtomicI32::new(0);
static PID: AtomicU32 = AtomicU32::new(0);
static UNREGISTERED_CHILD: AtomicBool = AtomicBool::new(false);
static HAS_WATCHER: AtomicBool = AtomicBool::new(false);

struct Start {
    folder: PathBuf,
    time: SystemTime,
    /// From the environment, which a thread of ours must not read later: the program may be changing
    /// it just then, or have a `getenv` of its own, as bash does.
    time_zone: Option<String>,
    temporary_folder: PathBuf,
}

/// Takes note of the start. The first call counts: the library's constructor, or a probe in an
/// earlier one.
pub fn note_start() {
    start();
}

fn start() -> &'static Start {
    START.get_or_init(|| {
        PID.store(std::process::id(), Relaxed);
        if let Some(launcher) = launcher::found() {
            set_node(launcher.rank);
            set_node_count(launcher.size.unwrap_or(UNKNOWN));
        }
        Start {
            folder: std::env::current_dir().unwrap_or_default(),
            time: SystemTime::now(),
            time_zone: std::env::var("TZ").ok(),
            temporary_folder: std::env::temp_dir(),
        }
    })
}

/// Whether no other rank there comes before this one, as far as the launcher has said.
pub fn is_first_in(reach: Reach) -> bool {
    let rank = launcher::found().and_then(|launcher| match reach {
        Reach::Job => Some(launcher.rank),
        Reach::Host => launcher.rank_on_host,
        Reach::Process => None,
    });
    rank.is_none_or(|rank| rank == 0)
}

/// The working folder at start-up, which relative paths in the settings refer to.
pub fn start_folder() -> &'static Path {
    &start().folder
}

pub fn time_zone() -> Option<&'static str> {
    start().time_zone.as_deref()
}

pub fn temporary_folder() -> &'static Path {
    &start().temporary_folder
}

pub fn start_time() -> SystemTime {
    start().time
}

/// Of this process, or of the one that it is a fork of.
pub fn age() -> Duration {
    start_time().elapsed().unwrap_or_default()
}

/// Whether it has started a process that it has not yet waited for. Asking changes nothing.
pub fn has_children() -> bool {
    use rustix::process::{WaitId, WaitIdOptions as Options, waitid};
    let any = Options::EXITED | Options::NOHANG | Options::NOWAIT;
    waitid(WaitId::All, any).is_ok()
}

pub fn has_had_children() -> bool {
    has_children() || host::usage(libc::RUSAGE_CHILDREN).ru_maxrss > 0
}

pub fn node() -> i32 {
    NODE.load(Relaxed)
}

/// By the launcher or by MPI.
pub fn set_node(node: i32) {
    NODE.store(node, Relaxed);
}

/// Whether the user has numbered this process, by a setting or by a call.
pub fn is_node_chosen() -> bool {
    IS_NODE_CHOSEN.load(Relaxed)
}

/// The user's own choice, and whether it changes anything. A child that takes another node than its
/// parent's has registered.
pub fn choose_node(node: i32) -> bool {
    let is_other = NODE.swap(node, Relaxed) != node;
    if is_other {
        UNREGISTERED_CHILD.store(false, Relaxed);
    }
    !IS_NODE_CHOSEN.swap(true, Relaxed) || is_other
}

/// How many ranks the job has: one without a launcher, `None` if the launcher does not say.
pub fn node_count() -> Option<i32> {
    Some(NODE_COUNT.load(Relaxed)).filter(|&count| count > 0)
}

pub fn set_node_count(count: i32) {
    NODE_COUNT.store(count, Relaxed);
}

pub fn context() -> i32 {
    CONTEXT.load(Relaxed)
}

/// Tells whether that changes it.
pub fn set_context(context: i32) -> bool {
    CONTEXT.swap(context, Relaxed) != context
}

/// Whether this is a child made behind the back of the fork handlers, as by `vfork` or `clone`.
/// Its measurements are its parent's.
pub fn is_unannounced_child() -> bool {
    PID.load(Relaxed) != std::process::id()
}

/// Whether this is the child of a fork that has not been given a node of its own.
pub fn is_unregistered_child() -> bool {
    UNREGISTERED_CHILD.load(Acquire)
}

pub fn become_child() {
    PID.store(std::process::id(), Relaxed);
    UNREGISTERED_CHILD.store(true, Relaxed);
    set_has_watcher(false);
}

/// Gives the child of a fork its own node, and with it the right to the usual file names.
pub fn register_child(node: i32) {
    PID.store(std::process::id(), Relaxed);
    set_node(node);
    UNREGISTERED_CHILD.store(false, Release);
}

/// For our one lasting `BareThread` to call, as it begins and before it ends.
pub fn set_has_watcher(has_one: bool) {
    HAS_WATCHER.store(has_one, SeqCst);
}

pub fn has_watcher() -> bool {
    HAS_WATCHER.load(SeqCst)
}

/// As the kernel counts them, less that one. Asking takes no descriptor.
pub fn thread_count() -> Option<u32> {
    const DOT_AND_DOT_DOT: u32 = 2;
    let had_watcher = HAS_WATCHER.load(SeqCst);
    let links = rustix::fs::stat(c"/proc/self/task").ok()?.st_nlink as u32;
    links.checked_sub(DOT_AND_DOT_DOT + u32::from(had_watcher && HAS_WATCHER.load(SeqCst)))
}
