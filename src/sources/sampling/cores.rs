//! What the kernel tells of the cores of a living thread.

use crate::sys::memory::field;
use crate::sys::{descriptors, files};

#[derive(Clone)]
pub struct Cores {
    /// How long it has waited for one.
    pub waited_nanos: u64,
    /// Those that it may use.
    pub allowed: String,
}

impl Cores {
    /// `id` is the kernel's number for the thread.
    pub(super) fn of(id: u32) -> Option<Self> {
        let text = |name| files::text(format!("/proc/self/task/{id}/{name}"));
        let [figures, status] = descriptors::together(|| ["schedstat", "status"].map(text));
        Some(Self {
            waited_nanos: waited_nanos(&figures)?,
            allowed: field(&status, "Cpus_allowed_list")?.into(),
        })
    }
}

/// From a thread's `schedstat`, which is all zeros where the kernel does not count.
pub(super) fn waited_nanos(figures: &str) -> Option<u64> {
    (!figures.starts_with('0')).then(|| figures.split(' ').nth(1)?.parse().ok())?
}
