//! Who this process is: where and when it started, its node and context, and whether it is a fork.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU32};
use std::time::SystemTime;

use tau_metrics::Reach;

/// Each launcher's variables for the rank, the job's size and the rank on its host. The more
/// specific launchers come first.
const LAUNCHERS: [[&str; 3]; 4] = [
    [
        "OMPI_COMM_WORLD_RANK",
        "OMPI_COMM_WORLD_SIZE",
        "OMPI_COMM_WORLD_LOCAL_RANK",
    ],
    ["PMIX_RANK", "SLURM_STEP_NUM_TASKS", "PMIX_LOCAL_RANK"],
    ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"],
];
const UNKNOWN: i32 = -1;

static START: OnceLock<Start> = OnceLock::new();
static NODE: AtomicI32 = AtomicI32::new(0);
static NODE_GIVEN: AtomicBool = AtomicBool::new(false);
static NODE_COUNT: AtomicI32 = AtomicI32::new(1);
static CONTEXT: AtomicI32 = AtomicI32::new(0);
static PID: AtomicU32 = AtomicU32::new(0);
static UNREGISTERED_CHILD: AtomicBool = AtomicBool::new(false);
static HAS_FORKED: AtomicBool = AtomicBool::new(false);

struct Start {
    folder: PathBuf,
    time: SystemTime,
    rank: Option<i32>,
    rank_on_host: Option<i32>,
}

/// Takes note of the start. The first call counts: the library's constructor, or a probe in an
/// earlier one.
pub fn note_start() {
    start();
}

fn start() -> &'static Start {
    START.get_or_init(|| {
        PID.store(std::process::id(), Relaxed);
        let number = |name| std::env::var(name).ok()?.trim().parse::<i32>().ok();
        let [rank, size, rank_on_host] = (LAUNCHERS.iter().map(|names| names.map(number)))
            .find(|[rank, ..]| *rank >= Some(0))
            .unwrap_or_default();
        if let Some(rank) = rank {
            set_node(rank);
            set_node_count(size.unwrap_or(UNKNOWN));
        }
        Start {
            folder: std::env::current_dir().unwrap_or_default(),
            time: SystemTime::now(),
            rank,
            rank_on_host,
        }
    })
}

/// Whether no other rank there comes before this one, as far as the launcher has said.
pub fn is_first_in(reach: Reach) -> bool {
    let rank = match reach {
        Reach::Job => start().rank,
        Reach::Host => start().rank_on_host,
        Reach::Process => None,
    };
    rank.is_none_or(|rank| rank == 0)
}

/// The working folder at start-up, which relative paths in the settings refer to.
pub fn start_folder() -> &'static Path {
    &start().folder
}

pub fn start_time() -> SystemTime {
    start().time
}

pub fn node() -> i32 {
    NODE.load(Relaxed)
}

pub fn set_node(node: i32) {
    NODE.store(node, Relaxed);
    NODE_GIVEN.store(true, Release);
}

/// Whether a launcher, a setting or the program has said what the node is.
pub fn is_node_given() -> bool {
    NODE_GIVEN.load(Acquire)
}

/// The program's own choice. A child that takes another node than its parent's has registered.
pub fn choose_node(node: i32) {
    if NODE.swap(node, Relaxed) != node {
        UNREGISTERED_CHILD.store(false, Relaxed);
    }
    NODE_GIVEN.store(true, Release);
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

pub fn set_context(context: i32) {
    CONTEXT.store(context, Relaxed);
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

pub fn has_forked() -> bool {
    HAS_FORKED.load(Relaxed)
}

pub fn note_fork() {
    HAS_FORKED.store(true, Relaxed);
}

pub fn become_child() {
    PID.store(std::process::id(), Relaxed);
    UNREGISTERED_CHILD.store(true, Relaxed);
}

/// Gives the child of a fork its own node, and with it the right to the usual file names.
pub fn register_child(node: i32) {
    PID.store(std::process::id(), Relaxed);
    set_node(node);
    UNREGISTERED_CHILD.store(false, Release);
}

/// As the kernel counts them. Asking takes no descriptor.
pub fn thread_count() -> Option<u32> {
    const DOT_AND_DOT_DOT: u32 = 2;
    (rustix::fs::stat(c"/proc/self/task").ok()?.st_nlink as u32).checked_sub(DOT_AND_DOT_DOT)
}
