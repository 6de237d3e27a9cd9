//! Which file each descriptor is. Of one that no call has named, the kernel is asked.

use std::ffi::c_int;
use std::os::fd::BorrowedFd;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rustix::fs::{self, FileType};

use super::files::{self, File};
use crate::sys::cell::Link;
use crate::sys::{guard, pages, process};

/// The kernel's usual limit. Only the pages that are used take memory.
const MOST: usize = 1 << 20;

static FILES: OnceLock<&[Link<File>]> = OnceLock::new();
/// Above every descriptor that has had a file.
static END: AtomicUsize = AtomicUsize::new(0);

pub fn prepare() -> bool {
    // SAFETY: zeros are empty links.
    let table = unsafe { pages::zeroed_table(MOST) };
    table.is_some_and(|table| FILES.set(table).is_ok())
}

#[inline(always)]
fn place(descriptor: c_int) -> Option<&'static Link<File>> {
    FILES.get()?.get(descriptor as usize)
}

/// `None` for what is closed, or is no file, pipe or socket.
#[inline(always)]
pub fn file_of(descriptor: c_int) -> Option<&'static File> {
    let file = place(descriptor)
        .and_then(Link::get)
        .or_else(|| ask(descriptor))?;
    (!std::ptr::eq(file, &files::NO_FILE)).then_some(file)
}

/// The child of a `vfork` has this memory, but descriptors of its own.
pub fn set(descriptor: c_int, file: Option<&'static File>) {
    let address = |file: Option<&File>| file.map(std::ptr::from_ref);
    if let Some(place) = place(descriptor)
        && address(place.get()) != address(file)
        && !process::is_unannounced_child()
    {
        if END.load(Relaxed) <= descriptor as usize {
            END.fetch_max(descriptor as usize + 1, Relaxed);
        }
        place.set(file);
    }
}

pub fn forget(first: usize, last: usize) {
    (first..END.load(Relaxed).min(last + 1)).for_each(|descriptor| set(descriptor as c_int, None));
}

#[cold]
fn ask(descriptor: c_int) -> Option<&'static File> {
    // SAFETY: it is only asked about, and the kernel refuses one that is closed.
    let borrowed = (descriptor >= 0).then(|| unsafe { BorrowedFd::borrow_raw(descriptor) })?;
    let kind = FileType::from_raw_mode(fs::fstat(borrowed).ok()?.st_mode);
    let file = match kind {
        _ if descriptor < 3 => &files::STANDARD[descriptor as usize],
        FileType::Fifo => &files::PIPE,
        FileType::Socket => &files::SOCKET,
        // An event counter, a timer or the like.
        FileType::Unknown => &files::NO_FILE,
        _ => guard::call(|| Some(files::at(&path_of(descriptor)?))).unwrap_or(&files::OTHER_FILES),
    };
    set(descriptor, Some(file));
    Some(file)
}

/// It allocates.
pub fn path_of(descriptor: c_int) -> Option<Vec<u8>> {
    let path = fs::readlink(format!("/proc/thread-self/fd/{descriptor}"), Vec::new()).ok()?;
    Some(path.into_bytes())
}

/// The file at a path that is relative to a folder's descriptor.
pub fn file_in(folder: c_int, path: &[u8]) -> &'static File {
    if folder == libc::AT_FDCWD || path.starts_with(b"/") {
        return files::at(path);
    }
    let known = place(folder).and_then(Link::get);
    known
        .filter(|folder| folder.is_system())
        .unwrap_or_else(|| {
            let join = || {
                let given = known
                    .map(|file| file.path.to_vec())
                    .filter(|path| !path.is_empty());
                let folder = given.or_else(|| path_of(folder))?;
                let folder = folder.strip_suffix(b"/").unwrap_or(&folder);
                Some(files::at(&[folder, b"/", path].concat()))
            };
            guard::call(join).unwrap_or(&files::OTHER_FILES)
        })
}
