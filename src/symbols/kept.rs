//! Keeps modules' files within reach, since one may be rebuilt or removed while the program runs.
//!
//! A small file is copied. A larger one is mapped, which holds no descriptor and outlasts its name.
//! But a mapping faults if its file is overwritten, or is removed by another client of NFS. So once
//! the path has changed, the kernel is asked for a copy, and the mapping is never read again.

use std::hash::BuildHasher;
use std::ops::Deref;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Resource, getrlimit};
use tau_symbols::{Bytes, Elf};

use crate::sys::lock::Shared;
use crate::sys::{files, guard};

const LARGEST_COPY: u64 = 1 << 20;
const MOST_COPIED: u64 = 8 << 20;
/// The kernel allows a process some 65,000 mappings.
const MOST_FILES: usize = 2048;
/// Under a limit on address space, all that is kept stays below this part of it.
const PART_OF_LIMIT: u64 = 32;
/// Asking a shared file system at each function's first call would be a burden to it.
const TRUSTED_FOR: Duration = Duration::from_millis(100);

/// Tells a file from a later build at the same path: its inode, size and time.
type Version = Option<(u64, u64, i64, i64)>;

fn version(path: &Path) -> Version {
    let file = path.metadata().ok()?;
    Some((file.ino(), file.size(), file.mtime(), file.mtime_nsec()))
}

pub(super) fn map(path: &Path) -> Option<Bytes> {
    Some(Box::new(files::map(path).ok()?))
}

#[derive(Clone)]
pub struct Contents(Arc<Bytes>);

impl Deref for Contents {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Contents {
    fn of(bytes: Bytes) -> Self {
        Self(bytes.into())
    }

    /// Of its two ends, which have the build id and the place of each section.
    fn fingerprint(&self) -> u64 {
        let length = self.len().min(2048);
        rustc_hash::FxBuildHasher.hash_one((&self[..length], &self[self.len() - length..]))
    }
}

enum Hold {
    Nothing,
    /// With its fingerprint.
    Mapping(Contents, u64),
    Copy(Contents),
}

struct File {
    path: Arc<Path>,
    version: Version,
    build_id: Option<Box<[u8]>>,
    is_program: bool,
    hold: Hold,
    /// When the path was last found to lead to it. `None` once it does not.
    seen: Option<Instant>,
}

static FILES: Shared<Vec<File>> = Shared::new(Vec::new());

/// One build of a file. There is one such value for each.
#[derive(Clone, Copy, PartialEq)]
pub struct Kept(usize);

/// The build that is at this path now.
pub fn keep(path: &Arc<Path>, is_program: bool) -> Kept {
    let version = version(path);
    FILES.with(|all| {
        let is_it = |file: &File| file.path == *path && file.version == version;
        Kept(all.iter().rposition(is_it).unwrap_or_else(|| {
            let (hold, build_id) = take_hold(path, version, is_program, all).unzip();
            all.push(File {
                path: path.clone(),
                version,
                build_id: build_id.flatten(),
                is_program,
                hold: hold.unwrap_or(Hold::Nothing),
                seen: version.map(|_| Instant::now()),
            });
            all.len() - 1
        }))
    })
}

/// With the file's build id. `None` if it cannot be read, or afforded.
fn take_hold(
    path: &Path,
    version: Version,
    is_program: bool,
    all: &[File],
) -> Option<(Hold, Option<Box<[u8]>>)> {
    let size = version?.1;
    let (mut copied, mut held) = (size, size);
    for file in all {
        if let Hold::Copy(contents) | Hold::Mapping(contents, _) = &file.hold {
            held += contents.len() as u64;
            copied += contents.len() as u64 * u64::from(matches!(file.hold, Hold::Copy(_)));
        }
    }
    let limit = getrlimit(Resource::As).current.unwrap_or(u64::MAX);
    (held <= limit / PART_OF_LIMIT && all.len() < MOST_FILES).then_some(())?;
    // The kernel lets nobody write into a program that runs.
    let is_copied = !is_program && size <= LARGEST_COPY && copied <= MOST_COPIED;
    let contents = Contents::of(match is_copied {
        true => Box::new(files::read(path, 0, size as usize).ok()?),
        false => map(path)?,
    });
    let build_id = Elf::parse(&contents)?.build_id().map(Box::from);
    let fingerprint = contents.fingerprint();
    let hold = if is_copied {
        Hold::Copy(contents)
    } else {
        Hold::Mapping(contents, fingerprint)
    };
    Some((hold, build_id))
}

impl File {
    fn is_in_place(&mut self, trusted_for: Duration) -> bool {
        if self.seen.is_some_and(|seen| seen.elapsed() >= trusted_for) {
            self.seen = (version(&self.path) == self.version).then(Instant::now);
        }
        self.seen.is_some()
    }

    fn contents(&mut self, trusted_for: Duration) -> Option<Contents> {
        if !matches!(self.hold, Hold::Copy(_)) && !self.is_in_place(trusted_for) {
            // Only a build id makes the fingerprint tell two builds that were written into one file.
            let inode = |version: Version| version.map(|it| it.0);
            let is_doubtful =
                || self.build_id.is_none() && inode(version(&self.path)) == inode(self.version);
            self.hold = match &self.hold {
                Hold::Mapping(mapping, fingerprint) if !self.is_program && !is_doubtful() => {
                    rescued(mapping, *fingerprint).map_or(Hold::Nothing, Hold::Copy)
                }
                _ => Hold::Nothing,
            };
        }
        match &self.hold {
            Hold::Copy(contents) | Hold::Mapping(contents, _) => Some(contents.clone()),
            Hold::Nothing if self.seen.is_some() => map(&self.path).map(Contents::of),
            Hold::Nothing if self.is_program => {
                map("/proc/thread-self/exe".as_ref()).map(Contents::of)
            }
            Hold::Nothing => None,
        }
    }
}

fn rescued(mapping: &Contents, fingerprint: u64) -> Option<Contents> {
    let (start, length) = (mapping.as_ptr().addr() as u64, mapping.len());
    let copy = guard::call(|| files::read("/proc/thread-self/mem", start, length).ok())?;
    Some(Contents::of(Box::new(copy)))
        .filter(|copy| copy.len() == length && copy.fingerprint() == fingerprint)
}

impl Kept {
    /// Read them at once, and do not keep them. `None` if that build is lost.
    pub fn contents(self) -> Option<Contents> {
        FILES.try_with(|all| all[self.0].contents(Duration::ZERO))?
    }

    /// As `contents`, for a module whose code is running: that would fault first.
    pub fn contents_in_use(self) -> Option<Contents> {
        FILES.try_with(|all| all[self.0].contents(TRUSTED_FOR))?
    }

    /// Whether its path still leads to it, for a module whose code is running.
    pub fn is_in_place(self) -> bool {
        FILES.try_with(|all| all[self.0].is_in_place(TRUSTED_FOR)) == Some(true)
    }
}

/// Without a build id, only a path that has had one build tells which is meant.
pub(super) fn find(path: &Path, build_id: Option<&[u8]>) -> Option<Kept> {
    FILES.try_with(|all| {
        let is_it = |&place: &usize| {
            let file = &all[place];
            file.build_id.as_deref() == build_id && (build_id.is_some() || *file.path == *path)
        };
        let mut found = (0..all.len()).filter(is_it);
        (found.next().map(Kept)).filter(|_| build_id.is_some() || found.next().is_none())
    })?
}
