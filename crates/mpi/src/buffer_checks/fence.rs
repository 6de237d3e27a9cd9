//! Closes memory for a while, so that Memcheck reports any touch, and opens it as it was.
//!
//! AddressSanitizer gets no fences: it cannot be muted, and would abort at MPI's own copy.

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tau::facade::memchecker::{Region, State};

use super::checker::Checker;

/// MPI has the kernel copy no less than this straight into a buffer.
const LEAST_KERNEL_COPY: usize = 4096;

static STANDING: AtomicUsize = AtomicUsize::new(0);

pub fn any() -> bool {
    STANDING.load(Relaxed) > 0
}

pub struct Fence {
    checker: Checker,
    regions: Vec<Region>,
    /// Which bits of the regions were defined, one region after the other.
    vbits: Vec<MaybeUninit<u8>>,
    large_regions: Vec<Region>,
    label_starts: Vec<usize>,
}

impl Fence {
    /// `None` if the checker keeps no validity bits, or some byte is closed already.
    pub fn around(checker: Checker, regions: impl FnOnce() -> Vec<Region>) -> Option<Self> {
        checker.set_muted(true).and(checker.set_muted(false)).ok()?;
        let regions = regions();
        let mut vbits = Vec::new();
        vbits
            .try_reserve_exact(regions.iter().map(Region::len).sum())
            .ok()?;
        for region in &regions {
            let saved = vbits.len();
            vbits.resize(saved + region.len(), MaybeUninit::uninit());
            checker.get_vbits(region.start, &mut vbits[saved..]).ok()?;
        }
        STANDING.fetch_add(1, Relaxed);
        for region in &regions {
            let _ = checker.mark(region.clone(), State::NoAccess);
        }
        let is_large = |region: &&Region| region.len() >= LEAST_KERNEL_COPY;
        Some(Self {
            checker,
            large_regions: regions.iter().filter(is_large).cloned().collect(),
            regions,
            vbits,
            label_starts: Vec::new(),
        })
    }

    /// What the checker calls a region in its reports, while the fence stands.
    pub fn label(&mut self, region: Region, text: String) {
        let text = CString::new(text).unwrap_or_default();
        if self.checker.create_block(region.clone(), &text).is_ok() {
            self.label_starts.push(region.start);
        }
    }

    /// Memcheck opens whatever a system call writes, so a large message breaks its fence.
    pub fn mend(&self) {
        for region in &self.large_regions {
            if [region.start, region.end - 1]
                .iter()
                .any(|&end| self.checker.is_addressable(end))
            {
                let _ = self.checker.mark(region.clone(), State::NoAccess);
            }
        }
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        let mut rest = &self.vbits[..];
        for region in &self.regions {
            let (vbits, after) = rest.split_at_checked(region.len()).unwrap_or_default();
            let _ = self.checker.mark(region.clone(), State::Undefined);
            let _ = self.checker.set_vbits(region.start, vbits);
            rest = after;
        }
        for &start in &self.label_starts {
            let _ = self.checker.discard_block(start);
        }
        STANDING.fetch_sub(1, Relaxed);
    }
}
