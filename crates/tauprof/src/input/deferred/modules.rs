//! The modules that deferred places are in. Each is read when first needed, and kept.

use std::collections::BTreeSet;
use std::path::Path;

use rustc_hash::FxHashMap;
use tau_symbols::{Bytes, Deferred, Files, Frame, Frames, Symbols, name_by_address, spelling};

#[derive(Default)]
pub struct Modules {
    /// By path and identity. `None` if that build is not to be had.
    read: FxHashMap<(String, String), Option<Frames<'static>>>,
    without_lines: BTreeSet<String>,
}

impl Modules {
    /// Innermost first. `function` is what the runtime made of the place.
    pub fn frames(&mut self, place: Deferred, function: &str) -> Vec<Frame> {
        let key = (place.module.into(), place.identity.into());
        let path = spelling::path(place.module);
        let module = (self.read.entry(key)).or_insert_with(|| open(&path, place.identity));
        // The runtime may have had symbols from a debug file that is not here.
        let is_better = |module: &&Frames| {
            module.has_lines() || function == name_by_address(&path, place.address)
        };
        if let Some(module) = module.as_ref().filter(is_better) {
            return module.at(place.address);
        }
        self.without_lines.insert(place.module.into());
        vec![Frame {
            function: function.into(),
            file: place.module.into(),
            line: 0,
            is_deferred: false,
        }]
    }

    pub fn notice(&self) -> Option<String> {
        let modules = self.without_lines.iter().cloned();
        modules.reduce(|list, next| list + ", " + &next).map(|list| {
            format!(
                "Samples have no source lines in {list}: the build that ran, or its debug information, is no longer there."
            )
        })
    }
}

fn open(path: &Path, identity: &str) -> Option<Frames<'static>> {
    let own = map(path)
        .filter(|own| tau_symbols::Elf::parse(own).is_some_and(|it| it.identity() == identity));
    let files = own.map(|own| Files::find(own, path, map, usize::MAX));
    let files = files.or_else(|| Files::of_build(identity, map))?;
    Some(Frames::new(Symbols::keep(files)?, path))
}

fn map(path: &Path) -> Option<Bytes> {
    // A profile may name anything, and opening a pipe would wait for ever.
    let file = path.is_file().then(|| std::fs::File::open(path))?.ok()?;
    // SAFETY: linkers replace a module's file, and do not write into it.
    Some(Box::new(unsafe { memmap2::Mmap::map(&file) }.ok()?))
}
