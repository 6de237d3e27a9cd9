//! Reads modules, to describe locations in them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use tau_symbols::{Description, Files, Frames, Symbols};

use super::kept::{Contents, map};
use super::{Location, memory_map};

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
pub fn frames_for_good(module: Contents, path: &Path) -> Option<Frames<'static>> {
    Some(Frames::new(Symbols::keep(files_with(module, path))?, path))
}

/// Lends `work` the module's names, with its debug information unless that has over `most` bytes.
pub fn with_frames(
    module: Option<Contents>,
    path: &Path,
    most: u64,
    work: impl FnOnce(Option<&Frames>),
) {
    let files = module.map(|module| files_with(module, path));
    let affordable = files
        .as_ref()
        .filter(|it| it.debug_size().is_some_and(|size| size.all <= most));
    let sections = affordable.and_then(Files::sections);
    let symbols = files
        .as_ref()
        .and_then(|files| Symbols::new(files, sections.as_ref()));
    work(symbols.map(|symbols| Frames::new(symbols, path)).as_ref());
}

/// The file that has what was stripped from a module.
pub fn path_apart(module: Contents, path: &Path) -> Option<Arc<Path>> {
    files_with(module, path).path_apart().map(Arc::from)
}

fn files_with(module: Contents, path: &Path) -> Files {
    Files::find(Box::new(module), path, map, usize::MAX)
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
