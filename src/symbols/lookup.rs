//! Reads modules, to describe locations in them.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Description, Location, debug_info, demangle, elf, memory_map};
use crate::sys::files::Mapped;

/// One description for each location, in order. Each module is read once, so ask in bulk.
pub fn describe(locations: &[Location]) -> Vec<Description> {
    let mut by_module: BTreeMap<&Path, Vec<(u64, &mut Description)>> = BTreeMap::new();
    let mut descriptions = vec![Description::default(); locations.len()];
    for (location, description) in locations.iter().zip(&mut descriptions) {
        description.address = location.offset;
        (by_module.entry(&location.module).or_default()).push((location.offset, description));
    }
    for (path, wanted) in by_module {
        describe_in(path, wanted);
    }
    descriptions
}

fn describe_in(path: &Path, wanted: Vec<(u64, &mut Description)>) -> Option<()> {
    let mut files = Default::default();
    let mut sections = None;
    let symbols = Symbols::open(path, &mut files, &mut sections)?;
    for (offset, description) in wanted {
        if let Some(found) = symbols.describe(offset) {
            *description = found;
        }
    }
    Some(())
}

/// What has been read of one module.
pub struct Symbols<'a> {
    module: elf::Elf<'a>,
    functions: elf::Functions<'a>,
    debug_info: Option<debug_info::DebugInfo<'a>>,
}

impl Symbols<'static> {
    /// For a caller that cannot ask in bulk. The module's files stay mapped for good.
    pub fn keep(path: &Path) -> Option<Self> {
        Self::open(path, Box::leak(Box::default()), Box::leak(Box::default()))
    }
}

impl<'a> Symbols<'a> {
    fn open<'files: 'a>(
        path: &Path,
        [own, apart]: &'files mut [Option<Mapped>; 2],
        sections: &'a mut Option<debug_info::Sections<'files>>,
    ) -> Option<Self> {
        let module = elf::Elf::parse(own.insert(elf::map(&memory_map::readable_path(path))?))?;
        *apart = module.separate_debug_file(path);
        let debug_file = apart.as_deref().and_then(elf::Elf::parse);
        *sections = debug_info::sections(debug_file.as_ref().unwrap_or(&module));
        Some(Self {
            functions: elf::Functions::of(debug_file.iter().chain([&module])),
            debug_info: sections.as_ref().and_then(debug_info::DebugInfo::new),
            module,
        })
    }

    pub fn describe(&self, offset: u64) -> Option<Description> {
        let address = self.module.address_of(offset)?;
        let mut places = (self.debug_info.as_ref()).map_or(Vec::new(), |info| info.places(address));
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

/// The linker's name for the function at a location. It is quick, as it reads no debug information.
pub fn symbol_at(location: &Location) -> Option<String> {
    let bytes = elf::map(&memory_map::readable_path(&location.module))?;
    let module = elf::Elf::parse(&bytes)?;
    let address = module.address_of(location.offset)?;
    let symbol = elf::Functions::of([&module].into_iter()).containing(address)?;
    Some(String::from_utf8_lossy(symbol).into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbols::{MemoryMap, Place};

    #[test]
    fn a_function_of_this_program_is_named() {
        fn marker() -> u32 {
            line!()
        }
        let location = MemoryMap::read().locate(marker as *const () as usize);
        let place = describe(&[location.unwrap()]).remove(0).place;
        assert!(place.function.unwrap().ends_with("is_named::marker"));
        assert!(place.file.unwrap().ends_with(file!()));
        assert!(place.line.unwrap().abs_diff(marker()) <= 1);
    }

    #[test]
    fn a_missing_or_foreign_file_leaves_the_offset() {
        let locations = ["/no/such/module.so", "Cargo.toml"].map(|path| Location {
            module: Path::new(path).into(),
            offset: 64,
        });
        for description in describe(&locations) {
            assert_eq!(description.address, 64);
            assert_eq!(description.place, Place::default());
        }
    }
}
