//! Where a call or a jump in machine code leads.

pub enum Target {
    Code(usize),
    /// A word that holds the address, and whether it is known to be called and not jumped to.
    Slot(usize, bool),
}

/// Every byte is tried as an instruction's first. What is only part of another has a target that
/// is far from any code.
#[cfg(target_arch = "x86_64")]
pub fn target_of(code: &[u8], address: usize) -> Option<Target> {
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
pub fn target_of(code: &[u8], address: usize) -> Option<Target> {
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
