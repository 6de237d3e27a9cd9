//! What `tauprof run` tells the processes below it.
//!
//! All of them have the library preloaded. The launched one may be the program, or only a script or
//! `mpirun`, and that is not known until it measures something.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use tau_format::runs::RunId;

use crate::sys::{host, process};

/// `<launched pid>:<id>`, and then the id of each launch that this one is below.
const VARIABLE: &str = "TAUPROF_RUN";

struct Launch {
    is_launched: bool,
    ids: Vec<RunId>,
}

static HAS_EVENTS: AtomicBool = AtomicBool::new(false);
static HAS_TIMERS: AtomicBool = AtomicBool::new(false);
/// The process's CPU time when sampling began.
static UNSAMPLED_NANOS: AtomicU64 = AtomicU64::new(u64::MAX);
static HAS_WORKED: AtomicBool = AtomicBool::new(false);
static IS_FORK: AtomicBool = AtomicBool::new(false);

/// First called at load time.
fn launch() -> Option<&'static Launch> {
    static LAUNCH: OnceLock<Option<Launch>> = OnceLock::new();
    let read = || {
        let text = std::env::var(VARIABLE).ok()?;
        let (pid, ids) = text.split_once(':')?;
        Some(Launch {
            is_launched: pid.parse() == Ok(std::process::id()),
            ids: (ids.split(':').map(|id| id.parse().ok())).collect::<Option<_>>()?,
        })
    };
    LAUNCH.get_or_init(read).as_ref()
}

/// Of the launches that this process is below, the innermost first.
pub(super) fn ids() -> &'static [RunId] {
    launch().map_or(&[], |launch| &launch.ids)
}

pub(super) fn id() -> Option<RunId> {
    ids().first().copied()
}

pub fn is_launched() -> bool {
    launch().is_some_and(|launch| launch.is_launched) && !IS_FORK.load(Relaxed)
}

pub fn note_event() {
    HAS_EVENTS.store(true, Relaxed);
}

/// The process has made a timer other than the root.
pub fn note_timer() {
    HAS_TIMERS.store(true, Relaxed);
}

/// Whether this process is below a launch, and may yet turn out to be a script, `mpirun` or a tool.
pub fn may_be_onlooker() -> bool {
    launch().is_some() && !HAS_TIMERS.load(Relaxed)
}

/// Whether the program has asked for anything but the time of its run.
pub fn measures() -> bool {
    HAS_TIMERS.load(Relaxed) || HAS_EVENTS.load(Relaxed)
}

pub fn note_sampling() {
    UNSAMPLED_NANOS.store(host::clock_nanos(libc::CLOCK_PROCESS_CPUTIME_ID), Relaxed);
}

/// `None` if the process is not sampled.
pub(super) fn sampled_cpu() -> Option<Duration> {
    let before = Some(UNSAMPLED_NANOS.load(Relaxed)).filter(|&nanos| nanos != u64::MAX)?;
    let now = host::clock_nanos(libc::CLOCK_PROCESS_CPUTIME_ID);
    Some(Duration::from_nanos(now.saturating_sub(before)))
}

/// The process has moved or held more bytes than a script or one of its tools would.
pub fn note_work() {
    HAS_WORKED.store(true, Relaxed);
}

/// Whether its samples, its files or its heap alone are worth a profile.
pub fn is_busy() -> bool {
    HAS_WORKED.load(Relaxed) || sampled_cpu().is_some_and(|cpu| cpu >= Duration::from_millis(100))
}

/// Whether it is below a launch, and has so far neither measured nor computed.
pub fn seems_a_script() -> bool {
    may_be_onlooker() && !measures() && !is_busy()
}

/// Whether it has used the processor for a tenth of its life, and for a second.
pub(super) fn computes() -> bool {
    sampled_cpu().is_some_and(|cpu| cpu.as_secs() >= 1 && cpu * 10 >= process::age())
}

/// Whether a checkpoint would be that of a script, or of one of its tools. A launched process that
/// is idle and has started nothing may well be a program that hangs.
pub fn waits_for_others() -> bool {
    match may_be_onlooker() && !measures() {
        true if process::has_children() => !computes() && !HAS_WORKED.load(Relaxed),
        true => !is_launched() && !is_busy(),
        false => false,
    }
}

pub(super) fn restart_in_child() {
    IS_FORK.store(true, Relaxed);
    HAS_WORKED.store(false, Relaxed);
}
