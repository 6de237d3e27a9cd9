//! Makes a module's record from its image in memory, in a way that suits a signal handler.

use std::ffi::CStr;
use std::hash::Hasher;
use std::io::Write;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use libc::{Elf64_Ehdr, PF_R, PF_X, PT_GNU_EH_FRAME, PT_LOAD, PT_NOTE};
use object::NativeEndian;
use object::elf::{FileHeader64, ProgramHeader64};
use object::read::elf::NoteIterator;
use rustc_hash::FxHasher;

use super::memory::{Mapped, Memory};
use super::records::{self, Identity, Index, Layout};
use crate::sys::{arch, host};

/// The smallest that there is.
pub const PAGE: usize = 4096;

pub struct Image<'a> {
    memory: &'a Memory,
    /// Where its ELF header is.
    start: usize,
    is_held: bool,
}

struct Segment {
    kind: u32,
    flags: u32,
    /// Of the part that is in the file.
    addresses: Range<usize>,
    end: usize,
    alignment: u64,
}

impl<'a> Image<'a> {
    /// # Safety
    /// If `is_held`, a module is loaded at `start` and stays so while this is used.
    pub unsafe fn new(memory: &'a Memory, start: usize, is_held: bool) -> Self {
        Self {
            memory,
            start,
            is_held,
        }
    }

    /// `addresses` is the first page, or is in a readable segment.
    fn mapped(&self, addresses: Range<usize>) -> Mapped {
        match self.is_held {
            // SAFETY: the module stays loaded.
            true => unsafe { Mapped::new(addresses.start, addresses.end) },
            false => Mapped::NOTHING,
        }
    }

    fn header<const N: usize>(&self, offset: usize) -> Option<[u8; N]> {
        let first_page = self.mapped(self.start..self.start.saturating_add(PAGE));
        (self.memory).bytes(self.start.checked_add(offset)?, first_page)
    }

    /// See `Identity::head`.
    pub fn head(&self) -> Option<u64> {
        let head = (self.header::<1024>(0)).filter(|it| it.starts_with(b"\x7fELF"))?;
        let mut hasher = FxHasher::default();
        hasher.write(&head);
        Some(hasher.finish())
    }

    /// The number of its record, which is made if need be. `name` yields the loader's name for it,
    /// and `make_index` serves if the linker has made none.
    pub fn number<N: Iterator<Item = u8>>(
        &self,
        name: impl Fn() -> N,
        make_index: impl FnOnce() -> Index,
    ) -> Option<usize> {
        let failures = self.memory.failures();
        let mut hasher = FxHasher::default();
        name().for_each(|byte| hasher.write_u8(byte));
        let identity = Identity {
            head: self.head()?,
            name: hasher.finish(),
        };
        (self.memory.failures() == failures).then_some(())?;
        records::find(identity).or_else(|| self.record(identity, &mut name(), make_index))
    }

    #[cold]
    #[inline(never)]
    fn record(
        &self,
        identity: Identity,
        name: &mut dyn Iterator<Item = u8>,
        make_index: impl FnOnce() -> Index,
    ) -> Option<usize> {
        let failures = self.memory.failures();
        let first = self.loaded().next()?;
        let extent = first.addresses.start / PAGE * PAGE..self.loaded().last()?.end;
        let bias = self.start.wrapping_sub(extent.start);
        let code = || self.loaded().filter(|it| it.flags & PF_X != 0);
        let first_code = code().next()?;
        let index = match self.segments().find(|it| it.kind == PT_GNU_EH_FRAME) {
            Some(header) => Index::Linkers(header.addresses.start),
            None => make_index(),
        };
        let layout = Layout {
            extent,
            code: first_code.addresses.start..code().last()?.end,
            readable_code: self.readable_around(first_code.addresses.start),
            tables: match index {
                Index::Linkers(at) | Index::Ours(at, _) => self.readable_around(at),
                Index::None => 0..0,
            },
            index,
        };
        let mut notes = [0; 64];
        let mut path = [0; libc::PATH_MAX as usize];
        let build_id = self.build_id(bias, &mut notes).unwrap_or_default();
        let path = self.path(first.addresses.end.wrapping_add(bias), name, &mut path)?;
        // It may have been closed meanwhile.
        self.memory.forget();
        let is_sound = self.is_held || self.memory.failures() == failures;
        (is_sound && self.head()? == identity.head).then_some(())?;
        records::add(identity, layout, path, build_id)
    }

    fn segments(&self) -> impl Iterator<Item = Segment> {
        type Header = ProgramHeader64<NativeEndian>;
        let first = (self.header(offset_of!(Elf64_Ehdr, e_phoff))).map_or(0, usize::from_ne_bytes);
        let count = (self.header(offset_of!(Elf64_Ehdr, e_phnum))).map_or(0, u16::from_ne_bytes);
        (0..usize::from(count.min(256))).map_while(move |index| {
            let bytes: [u8; size_of::<Header>()] =
                self.header(first.checked_add(index * size_of::<Header>())?)?;
            let half = |at: usize| Some(u32::from_ne_bytes(*bytes.get(at..)?.first_chunk()?));
            let word = |at: usize| Some(usize::from_ne_bytes(*bytes.get(at..)?.first_chunk()?));
            let start = word(offset_of!(Header, p_vaddr))?;
            Some(Segment {
                kind: half(offset_of!(Header, p_type))?,
                flags: half(offset_of!(Header, p_flags))?,
                addresses: start..start.checked_add(word(offset_of!(Header, p_filesz))?)?,
                end: start.checked_add(word(offset_of!(Header, p_memsz))?)?,
                alignment: word(offset_of!(Header, p_align))? as u64,
            })
        })
    }

    fn loaded(&self) -> impl Iterator<Item = Segment> {
        self.segments().filter(|it| it.kind == PT_LOAD)
    }

    fn readable_around(&self, address: usize) -> Range<usize> {
        let is_it = |it: &Segment| it.flags & PF_R != 0 && it.addresses.contains(&address);
        self.loaded().find(is_it).map_or(0..0, |it| it.addresses)
    }

    /// The buffer is of words, because notes must be aligned.
    fn build_id<'b>(&self, bias: usize, buffer: &'b mut [u64]) -> Option<&'b [u8]> {
        let buffer = object::pod::bytes_of_slice_mut(buffer);
        let found = self
            .segments()
            .filter(|it| it.kind == PT_NOTE)
            .find_map(|segment| {
                let Range { start, end } = self.readable_around(segment.addresses.start);
                let mapped = self.mapped(start.wrapping_add(bias)..end.wrapping_add(bias));
                let length = segment.addresses.len().min(buffer.len());
                let bytes = buffer.get_mut(..length)?;
                (self.memory).fill(segment.addresses.start.wrapping_add(bias), mapped, bytes)?;
                let mut notes: NoteIterator<FileHeader64<NativeEndian>> =
                    NoteIterator::new(NativeEndian, segment.alignment, bytes).ok()?;
                loop {
                    let note = notes.next().ok()??;
                    if note.name() == b"GNU"
                        && note.n_type(NativeEndian) == object::elf::NT_GNU_BUILD_ID
                    {
                        let start = note.desc().as_ptr().addr() - bytes.as_ptr().addr();
                        return Some(start..start + note.desc().len());
                    }
                }
            });
        buffer.get(found?)
    }

    /// The kernel's path if it will tell, since the loader's may be relative to an earlier folder.
    fn path<'b>(
        &self,
        first_segments_end: usize,
        name: &mut dyn Iterator<Item = u8>,
        buffer: &'b mut [u8],
    ) -> Option<&'b [u8]> {
        if self.start == VDSO.load(Relaxed) {
            return Some(b"[vdso]");
        }
        let mut link = [0; 64];
        let end = first_segments_end.checked_next_multiple_of(PAGE_BYTES.load(Relaxed))?;
        write!(
            &mut link[..],
            "/proc/self/map_files/{:x}-{end:x}",
            self.start
        )
        .ok()?;
        let mut name = name.peekable();
        let length = read_link(CStr::from_bytes_until_nul(&link).ok()?, buffer).or_else(|| {
            let folder = match name.peek() {
                None => return read_link(c"/proc/thread-self/exe", buffer),
                Some(b'/') => 0,
                Some(_) => current_folder(buffer).unwrap_or(0),
            };
            let rest = buffer.iter_mut().skip(folder).zip(name);
            Some(folder + rest.map(|(place, byte)| *place = byte).count())
        });
        buffer.get(..length.unwrap_or(0))
    }
}

fn read_link(link: &CStr, buffer: &mut [u8]) -> Option<usize> {
    rustix::fs::readlinkat_raw(rustix::fs::CWD, link, buffer).ok()
}

/// Ends it with a slash, and gives the length.
fn current_folder(buffer: &mut [u8]) -> Option<usize> {
    let arguments = [
        buffer.as_mut_ptr().expose_provenance(),
        buffer.len(),
        0,
        0,
        0,
        0,
    ];
    // SAFETY: the kernel writes within the buffer.
    let length = usize::try_from(unsafe { arch::system_call(libc::SYS_getcwd, arguments) }).ok()?;
    *buffer.get_mut(length.checked_sub(1)?)? = b'/';
    Some(length)
}

static VDSO: AtomicUsize = AtomicUsize::new(0);
static PAGE_BYTES: AtomicUsize = AtomicUsize::new(PAGE);

/// Asking later could change `errno`.
pub fn prepare() {
    VDSO.store(host::from_kernel(libc::AT_SYSINFO_EHDR), Relaxed);
    PAGE_BYTES.store(host::from_kernel(libc::AT_PAGESZ), Relaxed);
}
