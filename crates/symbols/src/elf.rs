//! What is needed of an ELF file: its segments, its imports, its sections and its identity.

use std::borrow::Cow;
use std::ops::Range;

use object::read::elf::{ElfFile64, ProgramHeader};
use object::{
    CompressedData, CompressionFormat, NativeEndian, Object, ObjectSection, ObjectSymbol,
    ObjectSymbolTable, RelocationTarget, SymbolKind,
};

pub struct Elf<'a>(pub(crate) ElfFile64<'a, NativeEndian>);

/// A build id as tools print it.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        ElfFile64::parse(bytes).ok().map(Self)
    }

    pub fn build_id(&self) -> Option<&'a [u8]> {
        self.0.build_id().ok()?
    }

    /// Whether it names more functions than those that other modules may call.
    pub fn has_all_symbols(&self) -> bool {
        self.0.symbol_table().is_some()
    }

    /// Tells one build from another, in letters and digits: the build id, if the linker made one.
    pub fn identity(&self) -> String {
        self.build_id().map(hex).unwrap_or_else(|| {
            let mut sum = crc32fast::Hasher::new();
            for name in [".symtab", ".dynsym", ".eh_frame_hdr"] {
                sum.update(&self.section(name));
            }
            format!("s{:x}c{:08x}", self.0.data().len(), sum.finalize())
        })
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

    /// The link-time extents of the functions whose symbols begin in one of these ways.
    pub fn functions_starting(&self, starts: &[&str]) -> Vec<Range<u64>> {
        let is_wanted = |name: &[u8]| {
            starts
                .iter()
                .any(|start| name.starts_with(start.as_bytes()))
        };
        let symbols = match self.has_all_symbols() {
            true => self.0.symbols(),
            false => self.0.dynamic_symbols(),
        };
        (symbols.filter(|it| it.kind() == SymbolKind::Text && it.name_bytes().is_ok_and(is_wanted)))
            .map(|it| it.address()..it.address() + it.size())
            .collect()
    }

    pub(crate) fn stored(&self, section: &str) -> Option<CompressedData<'a>> {
        self.0.section_by_name(section)?.compressed_data().ok()
    }

    /// Empty if it is missing or damaged.
    pub(crate) fn section(&self, name: &str) -> Cow<'a, [u8]> {
        self.stored(name).and_then(inflated).unwrap_or_default()
    }
}

fn inflated(stored: CompressedData<'_>) -> Option<Cow<'_, [u8]>> {
    if stored.format == CompressionFormat::None {
        return Some(stored.data.into());
    }
    let (mut bytes, size) = (Vec::new(), stored.uncompressed_size as usize);
    bytes.try_reserve_exact(size).ok()?;
    bytes.resize(size, 0);
    match stored.format {
        CompressionFormat::Zlib => {
            let input = std::iter::once(stored.data);
            miniz_oxide::inflate::decompress_slice_iter_to_slice(&mut bytes, input, true, true).ok()
        }
        CompressionFormat::Zstandard => {
            let mut decoder = ruzstd::decoding::FrameDecoder::new();
            decoder.decode_all(stored.data, &mut bytes).ok()
        }
        _ => None,
    }?;
    Some(bytes.into())
}
