//! The list of modules that the loader keeps for debuggers, followed with safe reads and no lock.

use std::ffi::CString;
use std::hash::{Hash, Hasher};

use libc::{Elf64_Ehdr, Elf64_Phdr, PT_DYNAMIC};
use rustc_hash::FxHasher;

use super::loader_lock;
use crate::sys::{host, peek};

/// In case a list that was left half changed is a ring.
const MOST_ENTRIES: usize = 1 << 16;

/// The public start of a `link_map`.
#[repr(C)]
#[derive(Clone, Copy, Hash)]
pub(super) struct Entry {
    pub base: usize,
    name: usize,
    dynamic: usize,
    next: usize,
}

/// It changes with the list, and is far from any count of the loader's.
pub(super) fn fingerprint() -> u32 {
    let mut hasher = FxHasher::default();
    entries().for_each(|entry| entry.hash(&mut hasher));
    hasher.finish() as u32 | 1 << 31
}

/// Where the address of the program's entry is.
pub(super) fn head() -> usize {
    unsafe extern "C" {
        static _r_debug: [usize; 5];
    }
    (&raw const _r_debug).addr() + size_of::<usize>()
}

/// In the order in which they were loaded. There are none if they cannot be read: see `fill`.
pub(super) fn entries() -> impl Iterator<Item = Entry> {
    // Valgrind would report a look at address zero.
    let entry_at = |address: usize| (address != 0).then(|| read::<Entry>(address))?;
    let first = read(head()).and_then(entry_at);
    std::iter::successors(first, move |entry| entry_at(entry.next)).take(MOST_ENTRIES)
}

impl Entry {
    pub fn name(&self) -> Option<CString> {
        // Aligned, so that none reaches into another page.
        const PIECE: usize = 256;
        if let Some(bytes) = if_still(self.name) {
            return CString::new(Vec::from_iter(bytes.take_while(|&byte| byte != 0))).ok();
        }
        let mut name = Vec::new();
        while !name.contains(&0) {
            let (length, at) = (name.len(), self.name + name.len());
            name.resize(length + PIECE - at % PIECE, 0);
            peek::fill(at, &mut name[length..]).then_some(())?;
        }
        CString::new(name.split(|&byte| byte == 0).next()?).ok()
    }

    pub fn segments(&self, is_program: bool) -> Option<Vec<Elf64_Phdr>> {
        let [first, count] = segment_headers(is_program, self.base, read)?;
        let segment = |place| read::<Elf64_Phdr>(first + place * size_of::<Elf64_Phdr>());
        let segments: Vec<_> = (0..count).map(segment).collect::<Option<_>>()?;
        let is_its_own = |it: &Elf64_Phdr| {
            it.p_type == PT_DYNAMIC && self.base.wrapping_add(it.p_vaddr as usize) == self.dynamic
        };
        (is_program || segments.iter().any(is_its_own)).then_some(segments)
    }
}

/// Their address and number. The kernel says where the program's are, and the bytes at a library's
/// `start` say where its own are.
pub(super) fn segment_headers(
    is_program: bool,
    start: usize,
    read: impl FnOnce(usize) -> Option<Elf64_Ehdr>,
) -> Option<[usize; 2]> {
    if is_program {
        let [first, count] = [libc::AT_PHDR, libc::AT_PHNUM].map(host::from_kernel);
        return (first != 0).then_some([first, count]);
    }
    let header = read(start).filter(|it| it.e_ident.starts_with(b"\x7fELF"))?;
    Some([start + header.e_phoff as usize, header.e_phnum.into()])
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
    let mut bytes = vec![0; size_of::<T>()];
    // SAFETY: there are as many bytes as the type has.
    fill(address, &mut bytes).then(|| unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
}

/// Reads from the list or its modules. In a sandbox that may fail, while they can change.
pub(super) fn fill(from: usize, to: &mut [u8]) -> bool {
    let Some(mut bytes) = if_still(from) else {
        return peek::fill(from, to);
    };
    (to.iter_mut()).all(|place| bytes.next().map(|byte| *place = byte).is_some())
}

fn if_still(from: usize) -> Option<impl Iterator<Item = u8>> {
    // SAFETY: the loader unmaps a module and frees its entry only under the lock.
    loader_lock::is_stuck().then(|| unsafe { peek::still_bytes(from) })
}
