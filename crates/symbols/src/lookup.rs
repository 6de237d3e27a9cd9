//! Describes places in one module.

use crate::debug_info::{DebugInfo, Scope, Sections};
use crate::demangle;
use crate::elf::Elf;
use crate::files::Files;
use crate::functions::Functions;
use crate::place::{Description, Place};

/// What has been read of one module.
pub struct Symbols<'a> {
    pub(crate) module: Elf<'a>,
    pub(crate) functions: Functions<'a>,
    pub(crate) debug_info: Option<DebugInfo<'a>>,
    /// It has debug information that the caller chose not to read.
    pub(crate) has_unread_lines: bool,
}

impl Symbols<'static> {
    /// For a caller that cannot ask in bulk. The module's files stay mapped for good.
    pub fn keep(files: Files) -> Option<Self> {
        let files = Box::leak(Box::new(files));
        Self::new(files, Box::leak(Box::new(files.sections())).as_ref())
    }
}

impl<'a> Symbols<'a> {
    /// Without `sections` it knows only what the symbol tables say.
    pub fn new(files: &'a Files, sections: Option<&'a Sections>) -> Option<Self> {
        let module = files.module()?;
        Some(Self {
            functions: Functions::of(files.apart().iter().chain([&module])),
            debug_info: sections.and_then(DebugInfo::new),
            has_unread_lines: sections.is_none() && files.has_debug_info(),
            module,
        })
    }

    pub(crate) fn scopes(&self, address: u64) -> Vec<Scope<'a>> {
        (self.debug_info.as_ref()).map_or(Vec::new(), |info| info.scopes(address))
    }

    /// The linker's name for the function at an offset in the file.
    pub fn symbol_at(&self, offset: u64) -> Option<&'a [u8]> {
        self.functions.containing(self.module.address_of(offset)?)
    }

    pub fn describe(&self, offset: u64) -> Option<Description> {
        let address = self.module.address_of(offset)?;
        let place = |scope: Scope| Place {
            function: scope.name.map(demangle::readable),
            file: scope.file,
            line: scope.line,
        };
        let mut places = Vec::from_iter(self.scopes(address).into_iter().map(place));
        let mut place = places.pop().unwrap_or_default();
        // GCC's debug information gives a static C++ function no scope and no parameters.
        let symbol = self.functions.containing(address);
        if place.function.is_none() || symbol.is_some_and(|name| name.starts_with(b"_Z")) {
            place.function = symbol.map(demangle::readable);
        }
        Some(Description {
            address,
            place,
            inlined: places,
        })
    }
}
