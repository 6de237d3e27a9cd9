//! Reads modules, to describe locations in them.

use std::collections::BTreeMap;
use std::path::Path;

use tau_symbols::{Bytes, Description, Files, Symbols};

use super::{Location, memory_map};
use crate::sys::files;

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
    let files = files_of(path)?;
    let sections = files.sections();
    let symbols = Symbols::new(&files, sections.as_ref())?;
    for (offset, description) in wanted {
        if let Some(found) = symbols.describe(offset) {
            *description = found;
        }
    }
    Some(())
}

/// For a caller that cannot ask in bulk. The module's files stay mapped for good.
pub fn keep(path: &Path) -> Option<Symbols<'static>> {
    Symbols::keep(files_of(path)?)
}

/// The linker's name for the function at a location. It is quick, as it reads no debug information.
pub fn symbol_at(location: &Location) -> Option<String> {
    let files = Files::alone(map(&memory_map::readable_path(&location.module))?);
    let symbol = Symbols::new(&files, None)?.symbol_at(location.offset)?;
    Some(String::from_utf8_lossy(symbol).into())
}

fn files_of(path: &Path) -> Option<Files> {
    let own = map(&memory_map::readable_path(path))?;
    Some(Files::find(own, path, map, usize::MAX))
}

pub(super) fn map(path: &Path) -> Option<Bytes> {
    Some(Box::new(files::map(path).ok()?))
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
