//! Reading and writing files. Each function is one errand of `descriptors`, so none stays open.
//!
//! They are bare system calls: a library that replaces libc's would take our descriptor for the
//! host's one of the same number.

use std::ffi::{CString, OsStr, OsString};
use std::io::{self, Write};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Deref;
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

use rustix::buffer::spare_capacity;
use rustix::fs::{Mode, OFlags, RawDir, SeekFrom};
use rustix::io::{Errno, retry_on_intr};
use rustix::mm::{MapFlags, ProtFlags};

use super::{descriptors, masks, pages};

/// `work` makes system calls only. It may not allocate.
fn with_open<R>(
    path: &Path,
    flags: OFlags,
    mut work: impl FnMut(BorrowedFd) -> Result<R, Errno>,
) -> io::Result<R> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    let (flags, mode) = (flags | OFlags::CLOEXEC | OFlags::NOCTTY, Mode::from(0o666));
    let errand = || {
        let file = ManuallyDrop::new(retry_on_intr(|| rustix::fs::open(&*path, flags, mode))?);
        let result = work(file.as_fd());
        // SAFETY: the descriptor is owned, and not used again.
        let closed = unsafe { rustix::io::try_close(ManuallyDrop::into_inner(file).into_raw_fd()) };
        // NFS and Lustre may tell of a full disk only here.
        result.and_then(|result| closed.map(|()| result))
    };
    Ok(descriptors::run(errand)?)
}

/// The file's bytes from an offset on, but no more than `most`. From offset 0 it may be a pipe.
pub fn read(path: impl AsRef<Path>, offset: u64, most: usize) -> io::Result<Vec<u8>> {
    read_with(path.as_ref(), OFlags::RDONLY, None, offset, most)
}

/// The start of what may be anything, even a pipe that nobody writes to.
pub fn head(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    read_with(path, OFlags::RDONLY | OFlags::NONBLOCK, None, 0, most)
}

/// As `read`, if the path still leads to that file.
pub fn read_same(path: &Path, inode: Inode, offset: u64, most: usize) -> io::Result<Vec<u8>> {
    read_with(path, OFlags::RDONLY, Some(inode), offset, most)
}

fn read_with(
    path: &Path,
    flags: OFlags,
    inode: Option<Inode>,
    offset: u64,
    most: usize,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(most);
    with_open(path, flags, |file| {
        inode.map_or(Ok(()), |inode| inode.require(file))?;
        if offset > 0 {
            rustix::fs::seek(file, SeekFrom::Start(offset))?;
        }
        while bytes.len() < most
            && retry_on_intr(|| rustix::io::read(file, spare_capacity(&mut bytes)))? > 0
        {}
        Ok(())
    })?;
    bytes.truncate(most);
    Ok(bytes)
}

/// All of a file whose length is not known beforehand, as those of `/proc` are not.
pub fn read_all(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    let mut most = 8 << 10;
    loop {
        match read(&path, 0, most)? {
            bytes if bytes.len() < most => return Ok(bytes),
            _ => most *= 8,
        }
    }
}

/// The text of one of the kernel's files, or none.
pub fn text(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&read_all(path).unwrap_or_default()).into_owned()
}

/// Tells a file from another that has taken its name.
#[derive(Clone, Copy, PartialEq)]
pub struct Inode(u64);

impl Inode {
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(Self(rustix::fs::stat(path)?.st_ino))
    }

    fn require(self, file: BorrowedFd) -> Result<(), Errno> {
        (rustix::fs::fstat(file)?.st_ino == self.0)
            .then_some(())
            .ok_or(Errno::NOENT)
    }
}

/// Which file a write goes to.
#[derive(Clone, Copy)]
pub enum Target {
    Existing,
    /// Another of its name counts as none.
    Same(Inode),
    /// At its end, whatever the offset.
    Appended,
    /// There must be none of that name.
    New,
    /// Any of that name is emptied first.
    Replaced,
}

pub fn write(path: &Path, target: Target, offset: u64, bytes: &[u8]) -> io::Result<()> {
    let flags = match target {
        Target::Existing | Target::Same(_) => OFlags::empty(),
        Target::Appended => OFlags::APPEND,
        Target::New => OFlags::CREATE | OFlags::EXCL,
        Target::Replaced => OFlags::CREATE | OFlags::TRUNC,
    };
    // We make no links, and in a shared folder another user could.
    let flags = flags | OFlags::WRONLY | OFlags::NOFOLLOW;
    let write_all = |file: BorrowedFd| {
        if let Target::Same(inode) = target {
            inode.require(file)?;
        }
        let (mut rest, mut offset) = (bytes, offset);
        while !rest.is_empty() {
            match retry_on_intr(|| rustix::io::pwrite(file, rest, offset))? {
                0 => return Err(Errno::NOSPC),
                written => {
                    (rest, offset) = (
                        rest.get(written..).unwrap_or_default(),
                        offset + written as u64,
                    )
                }
            }
        }
        Ok(())
    };
    masks::without_write_signals(|| with_open(path, flags, write_all))
}

pub fn append(path: &Path, text: &str) -> io::Result<()> {
    write(path, Target::Appended, 0, text.as_bytes())
}

pub fn shorten(path: &Path, inode: Inode, length: u64) -> io::Result<()> {
    with_open(path, OFlags::WRONLY, |file| {
        inode.require(file)?;
        rustix::fs::ftruncate(file, length)
    })
}

/// Whether a file or a folder on the path is not there. NFS has a word of its own for that.
pub fn is_gone(error: &io::Error) -> bool {
    use io::ErrorKind::{NotFound, StaleNetworkFileHandle};
    matches!(error.kind(), NotFound | StaleNetworkFileHandle)
}

/// Fails with `AlreadyExists` sooner than replace anything.
pub fn rename_new(from: &Path, to: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags};
    match rustix::fs::renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
        // NFS and Lustre lack the flag. A link would do, but a kill before the unlink would leave
        // the file in two runs. Only one run at a time has a use for any of our names.
        Err(Errno::INVAL | Errno::NOSYS | Errno::OPNOTSUPP) => match rustix::fs::lstat(to) {
            Ok(_) => Err(Errno::EXIST.into()),
            Err(_) => Ok(rustix::fs::rename(from, to)?),
        },
        result => Ok(result?),
    }
}

/// Tells whether it is new. It is as open to other users as `model`, whatever the umask, and one
/// that root makes, as in a container, goes to that one's owner.
pub fn make_folder(path: &Path, model: &Path) -> io::Result<bool> {
    match rustix::fs::mkdir(path, Mode::from(0o777)) {
        Err(Errno::EXIST) => return Ok(false),
        result => result?,
    }
    let is_below = path != model && path.starts_with(model);
    if let Some(model) = is_below.then(|| rustix::fs::stat(model).ok()).flatten() {
        if model.st_uid != 0 && rustix::process::geteuid().is_root() {
            _ = std::os::unix::fs::lchown(path, Some(model.st_uid), Some(model.st_gid));
        }
        if Mode::from(model.st_mode).intersects(Mode::WGRP | Mode::WOTH) {
            _ = rustix::fs::chmod(path, model.st_mode.into());
        }
    }
    Ok(true)
}

/// As `make_folder`, with those above it.
pub fn make_folders(path: &Path, model: &Path) -> io::Result<bool> {
    match (make_folder(path, model), path.parent()) {
        (Err(error), Some(parent)) if is_gone(&error) => {
            make_folders(parent, model)?;
            make_folder(path, model)
        }
        (made, _) => made,
    }
}

/// Makes a file that must be new at the first write, and adds to it at each later one.
pub struct NewFile<'a> {
    pub path: &'a Path,
    pub length: Option<u64>,
}

impl Write for NewFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let target = self.length.map_or(Target::New, |_| Target::Existing);
        let offset = self.length.unwrap_or(0);
        write(self.path, target, offset, bytes)?;
        self.length = Some(offset + bytes.len() as u64);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.length
            .map_or_else(|| self.write(&[]).map(drop), |_| Ok(()))
    }
}

/// The names in a folder.
pub fn list(folder: &Path) -> io::Result<Vec<OsString>> {
    Ok(list_some(folder, usize::MAX)?.0)
}

/// As many as have this many bytes together, and whether those are all.
pub fn list_some(folder: &Path, most: usize) -> io::Result<(Vec<OsString>, bool)> {
    // Each name with its NUL. An errand cannot grow it, so it starts over when it is too small.
    let mut names: Vec<u8> = Vec::with_capacity(most.min(64 << 10));
    let fill = |names: &mut Vec<u8>, folder: BorrowedFd| {
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut entries = RawDir::new(folder, &mut buffer);
        while let Some(entry) = entries.next().transpose()? {
            let name = entry.file_name().to_bytes_with_nul();
            if name.len() > names.capacity() - names.len() {
                return Ok(false);
            }
            names.extend_from_slice(name);
        }
        Ok(true)
    };
    let is_whole = loop {
        let is_whole = with_open(folder, OFlags::DIRECTORY, |folder| fill(&mut names, folder))?;
        if is_whole || names.capacity() >= most {
            break is_whole;
        }
        names = Vec::with_capacity(most.min(names.capacity() * 16));
    };
    let names = names
        .split(|&byte| byte == 0)
        .filter(|name| !matches!(*name, b"" | b"." | b".."));
    let names = names.map(|name| OsStr::from_bytes(name).into());
    Ok((names.collect(), is_whole))
}

/// A file's bytes, in memory until this is dropped.
pub struct Mapped(*mut u8, usize);

// SAFETY: it owns its mapping, which is never written.
unsafe impl Send for Mapped {}
// SAFETY: as above.
unsafe impl Sync for Mapped {}

/// For a file that nobody writes into, such as a module in use: the program's own code is mapped
/// in the same way.
pub fn map(path: &Path) -> io::Result<Mapped> {
    let length = path.metadata()?.len() as usize;
    let over = |place: *mut u8, flags| {
        with_open(path, OFlags::RDONLY, |file| {
            let length = length.min(rustix::fs::fstat(file)?.st_size as usize);
            // SAFETY: the place is the kernel's choice, or pages that were just taken for this.
            let start =
                unsafe { rustix::mm::mmap(place.cast(), length, ProtFlags::READ, flags, file, 0) };
            Ok(Mapped(start?.cast(), length))
        })
    };
    over(ptr::null_mut(), MapFlags::PRIVATE).or_else(|error| {
        let place = (error.kind() == io::ErrorKind::OutOfMemory).then(|| pages::take(length));
        over(
            place.flatten().ok_or(error)?.as_ptr(),
            MapFlags::PRIVATE | MapFlags::FIXED,
        )
    })
}

impl Deref for Mapped {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the mapping is this long, and lasts as long as `self`.
        unsafe { std::slice::from_raw_parts(self.0, self.1) }
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the mapping any more.
        unsafe { pages::give_back(self.0, self.1) };
    }
}
