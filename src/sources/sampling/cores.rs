//! What the kernel tells of the cores of a thread.

use super::thread::Thread;
use crate::sys::memory::field;
use crate::sys::{descriptors, files};

#[derive(Clone)]
pub struct Cores {
    /// How long it has waited for one.
    pub waited_nanos: u64,
    /// Those that it may use, if it still lives.
    pub allowed: Option<String>,
}

impl Cores {
    pub(super) fn of(thread: &Thread) -> Option<Self> {
        if thread.end_ticks.get() != 0 {
            let waited_nanos = Some(thread.watch.core_wait.get()).filter(|&seen| seen > 0)?;
            return Some(Self {
                waited_nanos,
                allowed: None,
            });
        }
        let text = |name| files::text(format!("/proc/self/task/{}/{name}", thread.id()));
        let [figures, status] = descriptors::together(|| ["schedstat", "status"].map(text));
        Some(Self {
            waited_nanos: waited_nanos(&figures)?,
            allowed: field(&status, "Cpus_allowed_list").map(String::from),
        })
    }
}

/// From a thread's `schedstat`, which is all zeros where the kernel does not count.
pub(super) fn waited_nanos(figures: &str) -> Option<u64> {
    (!figures.starts_with('0')).then(|| figures.split(' ').nth(1)?.parse().ok())?
}
