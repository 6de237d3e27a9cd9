//! What is needed of an ELF file: its segments, its functions and its debug sections.

use std::borrow::Cow;
use std::ffi::OsStr;

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::read::elf::{ElfFile64, ProgramHeader};
use object::{
    CompressionFormat, NativeEndian, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable,
    RelocationTarget, SymbolKind,
};

use crate::sys::files::{self, Mapped};

const SYSTEM_DEBUG_FILES: &str = "/usr/lib/debug/.build-id";

pub(super) fn map(path: &Path) -> Option<Mapped> {
    files::map(path).ok()
}

pub(super) struct Elf<'a>(ElfFile64<'a, NativeEndian>);

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        ElfFile64::parse(bytes).ok().map(Self)
    }

    /// The link-time address of a byte of the file.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let loaded = (self.0.elf_program_headers().iter())
            .filter(|segment| segment.p_type(NativeEndian) == object::elf::PT_LOAD);
        loaded.into_iter().find_map(|segment| {
            let (start, length) = segment.file_range(NativeEndian);
            let within = offset.checked_sub(start).filter(|&at| at < length)?;
            Some(segment.p_vaddr(NativeEndian) + within)
        })
    }

    /// The link-time address of each word that the loader fills with a symbol's, and its name.
    pub fn imports(&self) -> impl Iterator<Item = (u64, &'a [u8])> {
        let relocations = self.0.dynamic_relocations().into_iter().flatten();
        relocations.filter_map(|(address, relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else {
                return None;
            };
            let symbol = self.0.dynamic_symbol_table()?.symbol_by_index(index).ok()?;
            Some((address, symbol.name_bytes().ok()?))
        })
    }

    /// Empty if it is missing, or compressed with anything but zlib.
    pub fn section(&self, name: &str) -> Cow<'a, [u8]> {
        let contents = || {
            let stored = self.0.section_by_name(name)?.compressed_data().ok()?;
            let size = stored.uncompressed_size as usize;
            match stored.format {
                CompressionFormat::None => Some(Cow::Borrowed(stored.data)),
                CompressionFormat::Zlib => {
                    let mut bytes = Vec::new();
                    bytes.try_reserve_exact(size).ok()?;
                    bytes.resize(size, 0);
                    let input = std::iter::once(stored.data);
                    miniz_oxide::inflate::decompress_slice_iter_to_slice(
                        &mut bytes, input, true, true,
                    )
                    .ok()
                    .map(|_| Cow::Owned(bytes))
                }
                _ => None,
            }
        };
        contents().unwrap_or_default()
    }

    /// Debug information kept apart, in the places where GDB looks and from the same build.
    pub fn separate_debug_file(&self, own_path: &Path) -> Option<Mapped> {
        if self.0.has_debug_symbols() {
            return None;
        }
        let build = self.0.build_id().ok()??;
        let hex: String = build.iter().map(|byte| format!("{byte:02x}")).collect();
        let (first, rest) = hex.split_at_checked(2)?;
        let mut candidates = vec![format!("{SYSTEM_DEBUG_FILES}/{first}/{rest}.debug").into()];
        if let Ok(Some((name, _))) = self.0.gnu_debuglink() {
            let name = OsStr::from_bytes(name);
            candidates.push(own_path.with_file_name(name));
            candidates.push(own_path.with_file_name(".debug").join(name));
        }
        (candidates.iter().filter_map(|path| map(path)))
            .find(|bytes| Elf::parse(bytes).is_some_and(|elf| elf.0.build_id() == Ok(Some(build))))
    }
}

/// The symbol tables' functions: start, size and name, in order of address.
pub(super) struct Functions<'a>(Vec<(u64, u64, &'a [u8])>);

impl<'a> Functions<'a> {
    pub fn of<'b>(files: impl Iterator<Item = &'b Elf<'a>>) -> Self
    where
        'a: 'b,
    {
        let mut all: Vec<_> = files
            .flat_map(|file| file.0.symbols().chain(file.0.dynamic_symbols()))
            .filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition())
            .filter_map(|symbol| Some((symbol.address(), symbol.size(), symbol.name_bytes().ok()?)))
            .collect();
        // Of several names for one function the shortest is the familiar one: `malloc`, `raise`.
        all.sort_unstable_by_key(|&(start, _, name)| (start, name.len(), name));
        all.dedup_by_key(|function| function.0);
        Self(all)
    }

    /// Never a mere neighbour: in a stripped module that would be the wrong function.
    pub fn containing(&self, address: u64) -> Option<&'a [u8]> {
        let after = self.0.partition_point(|function| function.0 <= address);
        let (start, size, name) = self.0[after.checked_sub(1)?];
        (address - start < size.max(1)).then_some(name)
    }
}
