//! Reads a function's machine code, to see whether it calls certain functions of libc.

use std::slice;

use super::unwind::function_at;
use super::{MemoryMap, elf, memory_map};

/// How many levels of the module's own functions are followed.
const DEPTH: u32 = 2;
/// Enough for a PLT entry's jump, with the landing pad before it.
const STUB_BYTES: usize = 12;

enum Target {
    Code(usize),
    /// A word that holds the address, and whether it is known to be called and not jumped to.
    Slot(usize, bool),
}

/// Whether the function at `start` has a direct call of one of `wanted`, given by name and address,
/// or a helper of it has. A name stands for its variants too, such as `__sysv_signal`.
/// `None` if its code or its module's file cannot be read.
pub fn include_any(start: usize, wanted: &[(&str, usize)]) -> Option<bool> {
    let map = MemoryMap::read();
    let location = map.locate(start)?;
    let bytes = elf::map(&memory_map::readable_path(&location.module))?;
    let module = elf::Elf::parse(&bytes)?;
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

/// Every byte is tried as an instruction's first. What is only part of another has a target that
/// is far from any code.
#[cfg(target_arch = "x86_64")]
fn target_of(code: &[u8], address: usize) -> Option<Target> {
    let after = |opcode_bytes: usize| {
        let distance = i32::from_le_bytes(*code[opcode_bytes..].first_chunk()?);
        Some((address + opcode_bytes + 4).wrapping_add_signed(distance as isize))
    };
    match code {
        [0xe8 | 0xe9, ..] => after(1).map(Target::Code),
        [0x0f, 0x80..=0x8f, ..] => after(2).map(Target::Code),
        [0xff, kind @ (0x15 | 0x25), ..] => Some(Target::Slot(after(2)?, *kind == 0x15)),
        _ => None,
    }
}

#[cfg(target_arch = "aarch64")]
fn target_of(code: &[u8], address: usize) -> Option<Target> {
    let word = |at: usize| Some(u32::from_le_bytes(*code.get(at..)?.first_chunk()?));
    let first = word(0).filter(|_| address.is_multiple_of(4))?;
    // `b` or `bl`.
    if first & 0x7c00_0000 == 0x1400_0000 {
        let distance = (first << 6) as i32 >> 4;
        return Some(Target::Code(address.wrapping_add_signed(distance as isize)));
    }
    // `adrp`, then `ldr` from that page.
    let load = word(4).filter(|load| load & 0xffc0_0000 == 0xf940_0000)?;
    (first & 0x9f00_0000 == 0x9000_0000 && load >> 5 & 31 == first & 31).then(|| {
        let pages = ((first << 8) as i32 >> 13 << 2) | (first >> 29 & 3) as i32;
        let page = (address & !0xfff).wrapping_add_signed((pages as isize) << 12);
        Target::Slot(page + (load as usize >> 10 & 0xfff) * 8, false)
    })
}
