//! The loader's list of modules, around a fork.
//!
//! The lock on that list stays held in the child if another thread had it. So we do not take it
//! while a fork is under way, nor ever in the child of a process with several threads. There we
//! follow the list that is kept for debuggers, with safe reads.

use std::ffi::CString;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use libc::{Elf64_Ehdr, Elf64_Phdr, PT_DYNAMIC};

use crate::sys::{host, peek};

/// In case a list that was left half changed is a ring.
const MOST_ENTRIES: usize = 1 << 16;

/// The forks under way, and those that may have left the lock held.
static FORKS: AtomicU32 = AtomicU32::new(0);
/// Our threads that hold the lock, or are about to.
static USERS: AtomicU32 = AtomicU32::new(0);

/// The public start of a `link_map`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub base: usize,
    name: usize,
    dynamic: usize,
    next: usize,
}

/// Calls `wait` while a thread of ours has the lock, until it says no.
pub fn before_fork(mut wait: impl FnMut() -> bool) {
    FORKS.fetch_add(1, SeqCst);
    while USERS.load(SeqCst) != 0 && wait() {}
}

pub fn after_fork(has_lost_threads: bool) {
    match has_lost_threads {
        true => USERS.store(0, SeqCst),
        false => _ = FORKS.fetch_sub(1, SeqCst),
    }
}

/// Runs `work`, which takes the loader's lock, if that is harmless. Tells whether it has.
pub(super) fn with_lock(work: impl FnOnce()) -> bool {
    USERS.fetch_add(1, SeqCst);
    let has_run = (FORKS.load(SeqCst) == 0).then(work).is_some();
    _ = USERS.fetch_update(SeqCst, SeqCst, |users| users.checked_sub(1));
    has_run
}

/// Where the address of the program's entry is.
pub(super) fn head() -> usize {
    unsafe extern "C" {
        static _r_debug: [usize; 2];
    }
    (&raw const _r_debug).addr() + size_of::<usize>()
}

/// In the order in which they were loaded. There are none if a sandbox forbids the reads.
pub(super) fn entries() -> impl Iterator<Item = Entry> {
    let first = read(head()).and_then(read::<Entry>);
    std::iter::successors(first, |entry| read(entry.next)).take(MOST_ENTRIES)
}

impl Entry {
    pub fn name(&self) -> Option<CString> {
        // Aligned, so that none reaches into another page.
        const PIECE: usize = 256;
        let mut name = Vec::new();
        while !name.contains(&0) {
            let (length, at) = (name.len(), self.name + name.len());
            name.resize(length + PIECE - at % PIECE, 0);
            peek::fill(at, &mut name[length..]).then_some(())?;
        }
        CString::new(name.split(|&byte| byte == 0).next()?).ok()
    }

    /// The kernel says where the program's are, and a library's first bytes say where its own are.
    pub fn segments(&self, is_program: bool) -> Option<Vec<Elf64_Phdr>> {
        let [first, count] = match is_program {
            true => [libc::AT_PHDR, libc::AT_PHNUM].map(host::from_kernel),
            false => {
                let header = read::<Elf64_Ehdr>(self.base)
                    .filter(|it| it.e_ident.starts_with(b"\x7fELF"))?;
                [self.base + header.e_phoff as usize, header.e_phnum.into()]
            }
        };
        let segment = |place| read::<Elf64_Phdr>(first + place * size_of::<Elf64_Phdr>());
        let segments: Vec<_> = (0..count).map(segment).collect::<Option<_>>()?;
        let is_its_own = |it: &Elf64_Phdr| {
            it.p_type == PT_DYNAMIC && self.base.wrapping_add(it.p_vaddr as usize) == self.dynamic
        };
        (is_program || segments.iter().any(is_its_own)).then_some(segments)
    }
}

/// # Safety
/// Any bytes are a value of the type.
unsafe trait Plain {}
// SAFETY: it is a number.
unsafe impl Plain for usize {}
// SAFETY: it has only numbers.
unsafe impl Plain for Entry {}
// SAFETY: likewise.
unsafe impl Plain for Elf64_Ehdr {}
// SAFETY: likewise.
unsafe impl Plain for Elf64_Phdr {}

fn read<T: Plain>(address: usize) -> Option<T> {
    // SAFETY: all its bytes have been read.
    peek::value(address).map(|value| unsafe { value.assume_init() })
}
