//! Code that has no symbol: entries of the procedure linkage table, and stripped functions.

use std::collections::BTreeMap;
use std::ops::Range;

use addr2line::gimli::{BaseAddresses, CieOrFde, EhFrame, NativeEndian, UnwindSection};
use object::read::elf::SectionHeader;
use object::{Object, ObjectSection};

use crate::branches::{Target, target_of};
use crate::elf::Elf;

const USUAL_ENTRY_BYTES: u64 = 16;

/// A procedure linkage table.
pub(crate) struct Table<'a> {
    start: u64,
    entry_bytes: u64,
    code: &'a [u8],
}

impl<'a> Table<'a> {
    pub fn all_of(module: &Elf<'a>) -> Vec<Self> {
        let table = |name| {
            let section = module.0.section_by_name(name)?;
            Some(Self {
                start: section.address(),
                entry_bytes: match section
                    .elf_section_header()
                    .sh_entsize(object::NativeEndian)
                {
                    size @ 8..=32 => size,
                    _ => USUAL_ENTRY_BYTES,
                },
                code: section.data().ok()?,
            })
        };
        [".plt", ".plt.sec", ".plt.got", ".iplt"]
            .into_iter()
            .filter_map(table)
            .collect()
    }

    /// The start and the code of the entry that has this address.
    pub fn entry(&self, address: u64) -> Option<(u64, &'a [u8])> {
        let within = address.checked_sub(self.start)?;
        let first = within - within % self.entry_bytes;
        let code = self
            .code
            .get(first as usize..)?
            .get(..self.entry_bytes as usize)?;
        Some((self.start + first, code))
    }
}

/// The import that an entry jumps to.
pub(crate) fn imported<'a>(
    (start, code): (u64, &[u8]),
    imports: &BTreeMap<u64, &'a [u8]>,
) -> Option<&'a [u8]> {
    (0..code.len()).find_map(|at| match target_of(&code[at..], start as usize + at)? {
        Target::Slot(slot, _) => imports.get(&(slot as u64)).copied(),
        Target::Code(_) => None,
    })
}

/// The functions that the unwinding tables know of, in order. Stripping leaves those alone.
pub(crate) struct Extents(Vec<Range<u64>>);

impl Extents {
    pub fn of(module: &Elf) -> Self {
        let Some(section) = module.0.section_by_name(".eh_frame") else {
            return Self(Vec::new());
        };
        let table = EhFrame::new(section.data().unwrap_or_default(), NativeEndian);
        let bases = BaseAddresses::default().set_eh_frame(section.address());
        let (mut entries, mut all) = (table.entries(&bases), Vec::new());
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(function) = entry
                && let Ok(function) = function.parse(EhFrame::cie_from_offset)
            {
                all.push(function.initial_address()..function.end_address());
            }
        }
        all.sort_unstable_by_key(|extent| extent.start);
        Self(all)
    }

    /// The last that starts at or before an address.
    pub fn nearest(&self, address: u64) -> Option<&Range<u64>> {
        self.0[..self.0.partition_point(|extent| extent.start <= address)].last()
    }
}
