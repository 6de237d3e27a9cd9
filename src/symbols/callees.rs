//! Reads a function's machine code, to see whether it calls certain functions of libc.

use std::slice;

use tau_symbols::Elf;
use tau_symbols::branches::{Target, target_of};

use super::unwind::function_at;
use super::{MemoryMap, kept, memory_map};

/// How many levels of the module's own functions are followed.
const DEPTH: u32 = 2;
/// Enough for a PLT entry's jump, with the landing pad before it.
const STUB_BYTES: usize = 12;

/// Whether the function at `start` has a direct call of one of `wanted`, given by name and address,
/// or a helper of it has. A name stands for its variants too, such as `__sysv_signal`.
/// `None` if its code or its module's file cannot be read.
pub fn include_any(start: usize, wanted: &[(&str, usize)]) -> Option<bool> {
    let map = MemoryMap::read();
    let location = map.locate(start)?;
    let bytes = kept::map(&memory_map::readable_path(&location.module))?;
    let module = Elf::parse(&bytes)?;
    let bias = start.wrapping_sub(module.address_of(location.offset)? as usize);
    let slots = (module.imports())
        .filter(|import| {
            wanted
                .iter()
                .any(|one| import.1.ends_with(one.0.as_bytes()))
        })
        .map(|import| bias.wrapping_add(import.0 as usize));
    let search = Search {
        map,
        wanted,
        slots: slots.collect(),
    };
    search.in_function(start, DEPTH)
}

struct Search<'a> {
    map: MemoryMap,
    /// A static program calls them by address, and any other through `slots`.
    wanted: &'a [(&'a str, usize)],
    slots: Vec<usize>,
}

impl Search<'_> {
    fn in_function(&self, address: usize, depth: u32) -> Option<bool> {
        let start = function_at(address)?;
        let is_within = |at: &usize| function_at(*at) == Some(start);
        let length = (start..).take_while(is_within).count();
        Some(self.targets(start, length)?.any(|target| match target {
            Target::Slot(slot, _) => self.slots.contains(&slot),
            Target::Code(callee) => !is_within(&callee) && self.in_callee(callee, depth),
        }))
    }

    fn in_callee(&self, callee: usize, depth: u32) -> bool {
        let first = (self.targets(callee, STUB_BYTES)).and_then(|mut targets| targets.next());
        self.wanted.iter().any(|one| one.1 == callee)
            || match first {
                Some(Target::Slot(slot, false)) => self.slots.contains(&slot),
                _ => depth > 0 && self.in_function(callee, depth - 1) == Some(true),
            }
    }

    fn targets(&self, start: usize, length: usize) -> Option<impl Iterator<Item = Target>> {
        self.map.locate(start)?;
        self.map.locate(start + length - 1)?;
        // SAFETY: both ends are mapped code, of one function or less than a page apart.
        let code = unsafe { slice::from_raw_parts(start as *const u8, length) };
        Some((0..length).filter_map(move |at| target_of(&code[at..], start + at)))
    }
}
