//! Telling, without a system call, that the process has been copied.
//!
//! A child lacks the counters' pages, and one made by `_Fork` or `clone` runs no fork handler.

use memmap2::MmapMut;

/// A page that the kernel fills with zeros in every child.
pub(crate) struct ForkWitness(MmapMut);

impl ForkWitness {
    /// `None` before Linux 4.14.
    pub fn new() -> Option<Self> {
        let mut page = MmapMut::map_anon(1).ok()?;
        page[0] = 1;
        // SAFETY: the page is ours, and the advice changes nothing in this process.
        let advised = unsafe { libc::madvise(page.as_mut_ptr().cast(), 1, libc::MADV_WIPEONFORK) };
        (advised == 0).then_some(Self(page))
    }

    pub fn is_in_same_process(&self) -> bool {
        self.0[0] == 1
    }
}
