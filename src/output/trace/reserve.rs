//! The room on the disk that a trace leaves to the program.

use std::path::Path;

/// However full the disk was at the start. A smaller disk keeps half.
const LEAST_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub struct Reserve(u64);

/// The disk's bytes, and those that are free. `None` where the file system keeps no count.
fn space(folder: &Path) -> Option<(u64, u64)> {
    let disk = rustix::fs::statvfs(folder)
        .ok()
        .filter(|disk| disk.f_blocks > 0)?;
    Some(([disk.f_blocks, disk.f_bavail].map(|blocks| blocks.saturating_mul(disk.f_frsize))).into())
}

impl Reserve {
    /// Half of what is free now, but no more than a tenth of the disk. The temporary folder may be
    /// memory, so there it is nine tenths of what is free.
    pub fn in_folder(folder: &Path, is_temporary: bool) -> Self {
        Self(space(folder).map_or(0, |(whole, free)| match is_temporary {
            true => free / 10 * 9,
            false => (free / 2).min(whole / 10).max(LEAST_BYTES.min(whole / 2)),
        }))
    }

    pub fn allows(self, folder: &Path, bytes: usize) -> bool {
        space(folder).is_none_or(|(_, free)| free >= self.0.saturating_add(bytes as u64))
    }

    pub fn megabytes(self) -> u64 {
        self.0 / 1_000_000
    }
}
