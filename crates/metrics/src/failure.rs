//! Why a metric cannot be had, in words that give the cause and the cure.

use std::io;
use std::path::Path;

use crate::{PerfEvent, ReadFile};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub cause: String,
    pub reach: Reach,
}

/// Who else fails in the same way, given the same settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Job,
    Host,
    Process,
}

impl Failure {
    pub fn new(reach: Reach, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self { cause, reach }
    }

    pub(crate) fn too_many(reach: Reach) -> Self {
        let cause = "the processor has too few free counters for it beside the others; ask for \
                     fewer in one run, or free one with `sysctl kernel.nmi_watchdog=0`";
        Self::new(reach, cause)
    }

    pub(crate) fn of_opening(event: PerfEvent, error: &io::Error, read_file: ReadFile) -> Self {
        let (reach, cause) = match error.raw_os_error().unwrap_or(0) {
            libc::EMFILE | libc::ENFILE => (
                Reach::Process,
                "too many files are open, and each thread needs one for each counter; raise \
                 `ulimit -n`"
                    .into(),
            ),
            libc::EACCES | libc::EPERM => {
                let level = read_file(Path::new("/proc/sys/kernel/perf_event_paranoid"));
                let cause = format!(
                    "the kernel does not permit it (perf_event_paranoid is {}); it needs `sysctl \
                     kernel.perf_event_paranoid={}`, and in a container leave to call perf_event_open",
                    level.lines().next().unwrap_or("unknown"),
                    if event.is_in_kernel() { 1 } else { 2 }
                );
                (Reach::Host, cause)
            }
            libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP | libc::EINVAL if event.needs_pmu() => (
                Reach::Host,
                "this machine has no such hardware counter, or no PMU at all, as most virtual \
                 machines; `tauprof metrics` lists what it can count"
                    .into(),
            ),
            libc::ENOSYS => (
                Reach::Host,
                "this kernel has no perf_event; CPU_TIME, page-faults and context-switches work \
                 without it"
                    .into(),
            ),
            _ => (
                Reach::Process,
                format!("perf_event_open failed: {error}; `tauprof metrics` lists what works here"),
            ),
        };
        Self { cause, reach }
    }
}
