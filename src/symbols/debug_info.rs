//! Files, lines and inlined functions, from DWARF.

use std::borrow::Cow;

use addr2line::Context;
use addr2line::gimli::{DwarfSections, EndianSlice, NativeEndian, SectionId};

use super::elf::Elf;
use super::{Place, demangle};

pub(super) type Sections<'a> = DwarfSections<Cow<'a, [u8]>>;

pub(super) fn sections<'a>(file: &Elf<'a>) -> Option<Sections<'a>> {
    // Variables' locations are large, and would be decompressed for nothing.
    let load = |id| match id {
        SectionId::DebugLoc | SectionId::DebugLocLists => Ok::<_, ()>(Cow::default()),
        _ => Ok(file.section(id.name())),
    };
    DwarfSections::load(load).ok()
}

pub(super) struct DebugInfo<'a>(Context<EndianSlice<'a, NativeEndian>>);

impl<'a> DebugInfo<'a> {
    pub fn new(sections: &'a Sections) -> Option<Self> {
        let dwarf = sections.borrow(|bytes| EndianSlice::new(bytes, NativeEndian));
        Context::from_dwarf(dwarf).ok().map(Self)
    }

    /// Innermost first. The last one is the function that the others were inlined into.
    pub fn places(&self, address: u64) -> Vec<Place> {
        let Ok(mut frames) = self.0.find_frames(address).skip_all_loads() else {
            return Vec::new();
        };
        let place = |frame: addr2line::Frame<EndianSlice<NativeEndian>>| Place {
            function: (frame.function).map(|function| demangle::readable(&function.name)),
            file: (frame.location.as_ref()).and_then(|at| at.file.map(String::from)),
            line: frame.location.and_then(|at| at.line),
        };
        std::iter::from_fn(|| frames.next().ok()?.map(place)).collect()
    }
}
