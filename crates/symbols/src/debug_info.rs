//! Files, lines and inlined functions, from DWARF.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;

use addr2line::Context;
use addr2line::gimli::{self, DwarfSections, EndianSlice, NativeEndian, SectionId, UnitOffset};
use object::CompressionFormat;

use crate::elf::Elf;
use crate::nesting::{self, Prefixes};

pub(crate) type Reader<'a> = EndianSlice<'a, NativeEndian>;

/// Calls `load` with the name of each section that is needed.
fn needed<T: Default>(mut load: impl FnMut(&str) -> T) -> Option<DwarfSections<T>> {
    use SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro, DebugNames, DebugTypes};
    let load = |id| match id {
        // They are large, and would be inflated for nothing.
        DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro | DebugNames | DebugTypes => {
            Ok::<_, ()>(T::default())
        }
        _ => Ok(load(id.name())),
    };
    DwarfSections::load(load).ok()
}

/// In bytes, once inflated.
#[derive(Clone, Copy, Debug, Default)]
pub struct DebugSize {
    pub all: u64,
    /// The part that has to be inflated.
    pub compressed: u64,
}

impl DebugSize {
    pub(crate) fn of<'a>(files: impl Iterator<Item = Elf<'a>>) -> Self {
        let mut size = Self::default();
        for file in files {
            needed(|name| {
                let Some(stored) = file.stored(name) else {
                    return;
                };
                size.all = size.all.saturating_add(stored.uncompressed_size);
                if stored.format != CompressionFormat::None {
                    size.compressed = size.compressed.saturating_add(stored.uncompressed_size);
                }
            });
        }
        size
    }
}

pub struct Sections<'a> {
    own: DwarfSections<Cow<'a, [u8]>>,
    shared: Option<DwarfSections<Cow<'a, [u8]>>>,
}

impl<'a> Sections<'a> {
    pub(crate) fn of(own: &Elf<'a>, shared: Option<&Elf<'a>>) -> Option<Self> {
        let load = |file: &Elf<'a>| needed(|name| file.section(name));
        Some(Self {
            own: load(own)?,
            shared: shared.and_then(load),
        })
    }
}

/// A function's share in an address.
#[derive(Default)]
pub(crate) struct Scope<'a> {
    /// The linker's, if it has one.
    pub name: Option<&'a [u8]>,
    pub is_fortran: Option<bool>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub entry: Option<UnitOffset>,
}

pub(crate) struct DebugInfo<'a> {
    context: Context<Reader<'a>>,
    /// By the unit's place in its section.
    prefixes: RefCell<BTreeMap<usize, Prefixes>>,
}

impl<'a> DebugInfo<'a> {
    pub fn new(sections: &'a Sections) -> Option<Self> {
        let dwarf = (sections.own).borrow_with_sup(sections.shared.as_ref(), |bytes| {
            EndianSlice::new(bytes, NativeEndian)
        });
        Some(Self {
            context: Context::from_dwarf(dwarf).ok()?,
            prefixes: RefCell::default(),
        })
    }

    /// Innermost first. The last one is the function that the others were inlined into.
    pub fn scopes(&self, address: u64) -> Vec<Scope<'a>> {
        let Ok(mut frames) = self.context.find_frames(address).skip_all_loads() else {
            return Vec::new();
        };
        let scope = |frame: addr2line::Frame<Reader<'a>>| Scope {
            name: (frame.function.as_ref()).map(|function| function.name.slice()),
            is_fortran: (frame.function).and_then(|function| function.language.map(is_fortran)),
            file: (frame.location.as_ref()).and_then(|at| at.file.map(String::from)),
            entry: frame.dw_die_offset,
            line: frame.location.and_then(|at| at.line),
        };
        std::iter::from_fn(|| frames.next().ok()?.map(scope)).collect()
    }

    /// What goes before the name of a scope at this address, if that is inside another function.
    pub fn prefix(&self, address: u64, scope: &Scope) -> Option<String> {
        let unit = self.context.find_dwarf_and_unit(address).skip_all_loads()?;
        let mut all = self.prefixes.borrow_mut();
        let prefixes =
            (all.entry(unit.header.offset().0)).or_insert_with(|| nesting::prefixes(unit));
        let declaration = nesting::origins(unit, scope.entry?).last()?;
        prefixes.get(&declaration).cloned()
    }

    /// The name in the `program` statement of the Fortran file that has this address.
    pub fn program_name(&self, address: u64) -> Option<String> {
        let unit = self.context.find_dwarf_and_unit(address).skip_all_loads()?;
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs().ok()? {
            if entry.tag() == gimli::DW_TAG_subprogram
                && entry.has_attr(gimli::DW_AT_main_subprogram)
            {
                let name = unit
                    .attr_string(entry.attr_value(gimli::DW_AT_name)?)
                    .ok()?;
                return Some(name.to_string_lossy().into());
            }
        }
        None
    }
}

fn is_fortran(language: gimli::DwLang) -> bool {
    (language.static_string()).is_some_and(|name| name.starts_with("DW_LANG_Fortran"))
}
