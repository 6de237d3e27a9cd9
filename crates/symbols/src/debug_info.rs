//! Files, lines and inlined functions, from DWARF.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use addr2line::Context;
use addr2line::gimli::{
    self, DebugAranges, DwarfSections, EndianSlice, NativeEndian, SectionId, UnitOffset,
};
use object::CompressionFormat;

use crate::elf::Elf;
use crate::entries::{Entry, Units};
use crate::nesting::{self, Outline};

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
    units: Units<'a>,
    /// By the unit's place in its section.
    outlines: RefCell<BTreeMap<usize, Outline>>,
}

impl<'a> DebugInfo<'a> {
    pub fn new(sections: &'a Sections) -> Option<Self> {
        let dwarf = (sections.own).borrow_with_sup(sections.shared.as_ref(), |bytes| {
            EndianSlice::new(bytes, NativeEndian)
        });
        let dwarf = Arc::new(dwarf);
        Some(Self {
            context: Context::from_arc_dwarf(dwarf.clone()).ok()?,
            units: Units::new(dwarf),
            outlines: RefCell::default(),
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

    fn entry(&self, address: u64, scope: &Scope) -> Option<Entry<'a>> {
        let unit = self.context.find_dwarf_and_unit(address).skip_all_loads()?;
        self.units.entry(unit.header.offset().0, scope.entry?)
    }

    fn with_outline<R>(&self, entry: &Entry<'a>, work: impl FnOnce(&Outline) -> R) -> R {
        let mut all = self.outlines.borrow_mut();
        work(
            (all.entry(entry.unit_offset()))
                .or_insert_with(|| nesting::outline(&self.units, entry)),
        )
    }

    /// The file and the line that define the function of a scope at this address.
    pub fn definition(&self, address: u64, scope: &Scope) -> Option<(String, u32)> {
        let entry = self.entry(address, scope)?;
        // GCC gives an OpenMP region no place, but begins its code with the line of the pragma.
        (self.units.definition(entry.clone())).or_else(|| self.units.first_line(&entry, address))
    }

    /// What goes before the name of a scope at this address, if that is inside another function.
    pub fn prefix(&self, address: u64, scope: &Scope) -> Option<String> {
        let declaration = self.units.origins(self.entry(address, scope)?).last()?;
        self.with_outline(&declaration, |it| {
            it.prefixes.get(&declaration.offset).cloned()
        })
    }

    /// The function whose source holds that of a scope at this address: its symbol, or its name.
    pub fn function_around(&self, address: u64, scope: &Scope) -> Option<&'a [u8]> {
        let entry = self.entry(address, scope)?;
        let (file, line) = self.units.definition(entry.clone())?;
        let offset = self.with_outline(&entry, |outline| outline.last_before(&file, line))?;
        self.units.symbol(entry.at(offset))
    }

    /// The name in the `program` statement of the Fortran file that has this address.
    pub fn program_name(&self, address: u64) -> Option<String> {
        let entry = self.entry(address, self.scopes(address).last()?)?;
        let origin = self.units.origins(entry).last()?;
        self.with_outline(&origin, |outline| outline.program.clone())
    }

    pub fn units(&self) -> &Units<'a> {
        &self.units
    }
}

/// Which compilation an address comes from, by a small table that GCC writes and Clang does not.
pub(crate) fn unit_of(file: &Elf, address: u64) -> Option<usize> {
    let table = file.section(SectionId::DebugAranges.name());
    let mut headers = DebugAranges::new(&table, NativeEndian).headers();
    while let Some(header) = headers.next().ok()? {
        let mut entries = header.entries();
        while let Some(entry) = entries.next().ok()? {
            if (entry.range().begin..entry.range().end).contains(&address) {
                return Some(header.debug_info_offset().0);
            }
        }
    }
    None
}

fn is_fortran(language: gimli::DwLang) -> bool {
    (language.static_string()).is_some_and(|name| name.starts_with("DW_LANG_Fortran"))
}
