//! Code that has no symbol: entries of the procedure linkage table, and stripped functions.

use std::collections::BTreeMap;
use std::ops::Range;

use addr2line::gimli::{BaseAddresses, CieOrFde, EhFrame, NativeEndian, UnwindSection};
use object::read::elf::SectionHeader;
use object::{Object, ObjectSection};

use crate::branches::{Target, target_of};
use crate::elf::Elf;

const USUAL_ENTRY_BYTES: u64 = 16;

/// The entry of a linkage table that has this address: its start and its code.
pub(crate) fn linkage_entry<'a>(module: &Elf<'a>, address: u64) -> Option<(u64, &'a [u8])> {
    [".plt", ".plt.sec", ".plt.got", ".iplt"]
        .iter()
        .find_map(|name| {
            let table = module.0.section_by_name(name)?;
            let within = address.checked_sub(table.address())?;
            let size = match table.elf_section_header().sh_entsize(object::NativeEndian) {
                size @ 8..=32 => size,
                _ => USUAL_ENTRY_BYTES,
            };
            let start = within - within % size;
            let code = table
                .data()
                .ok()?
                .get(start as usize..)?
                .get(..size as usize)?;
            Some((table.address() + start, code))
        })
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
