//! Which file each piece of code was loaded from, as the kernel knows it.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Location;
use crate::sys::{host, memory};

/// The modules that were loaded at one moment.
pub struct MemoryMap(Vec<Mapping>);

struct Mapping {
    addresses: Range<usize>,
    offset: u64,
    module: Arc<Path>,
}

impl MemoryMap {
    pub fn read() -> Self {
        Self::parse(&memory::maps())
    }

    fn parse(text: &[u8]) -> Self {
        let lines = text.split(|&byte| byte == b'\n');
        Self(lines.filter_map(Mapping::of_code).collect())
    }

    /// `None` for an address that is not code from a file.
    pub fn locate(&self, address: usize) -> Option<Location> {
        let place = (self.0).partition_point(|mapping| mapping.addresses.end <= address);
        let mapping = self.0.get(place)?;
        Some(Location {
            module: mapping.module.clone(),
            offset: mapping.offset + address.checked_sub(mapping.addresses.start)? as u64,
        })
    }
}

impl Mapping {
    /// Reads `start-end permissions offset device inode path`.
    fn of_code(line: &[u8]) -> Option<Self> {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut text = || str::from_utf8(fields.next()?).ok();
        let ((start, end), permissions, offset) = (text()?.split_once('-')?, text()?, text()?);
        let path = fields.nth(2)?.trim_ascii_start();
        let hex = |digits| usize::from_str_radix(digits, 16).ok();
        (permissions.contains('x') && !path.is_empty()).then_some(())?;
        Some(Self {
            addresses: hex(start)?..hex(end)?,
            offset: hex(offset)? as u64,
            module: Path::new(OsStr::from_bytes(path)).into(),
        })
    }
}

/// Where the stack is that the calling thread began on, with the room that it may grow into.
pub fn own_stack() -> Range<usize> {
    const LARGEST: usize = 64 << 30;
    thread_local!(static KNOWN: Cell<Option<(usize, usize)>> = const { Cell::new(None) });
    let find = || {
        // Each lies at the top of its stack.
        let top = match host::thread_id() == u64::from(std::process::id()) {
            true => host::initial_stack_top(),
            false => host::thread_identity(),
        };
        let maps = String::from_utf8_lossy(&memory::maps()).into_owned();
        let end = |line: &str| usize::from_str_radix(line.split(['-', ' ']).nth(1)?, 16).ok();
        let below = maps
            .lines()
            .filter_map(end)
            .take_while(|&end| end <= top)
            .last();
        (below.unwrap_or(top).max(top.saturating_sub(LARGEST)), top)
    };
    let (bottom, top) = KNOWN.get().unwrap_or_else(find);
    KNOWN.set(Some((bottom, top)));
    bottom..top
}

/// The kernel adds ` (deleted)` to the path of a module that was rebuilt during the run, so the
/// new file is never mistaken for it. Only the program itself can still be read then.
pub(super) fn readable_path(module: &Path) -> PathBuf {
    let program = Path::new("/proc/thread-self/exe");
    let is_program = fs::read_link(program).is_ok_and(|path| path == module);
    if is_program { program } else { module }.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_from_files_is_located() {
        let map = MemoryMap::parse(
            b"1000-2000 r--p 00000000 fd:01 42     /my run/lib a.so\n\
              2000-4000 r-xp 00001000 fd:01 42     /my run/lib a.so\n\
              4000-5000 rwxp 00000000 00:00 0 \n",
        );
        let expected = Location {
            module: Path::new("/my run/lib a.so").into(),
            offset: 0x2fff,
        };
        assert_eq!(map.locate(0x3fff), Some(expected));
        assert_eq!(
            [0, 0x1fff, 0x4000].map(|at| map.locate(at)),
            [None, None, None]
        );
    }
}
