//! Links a select file into the program as an ELF note, for the runtime to apply.

use std::io::Write;

use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind, elf};
use tau_select::{NOTE_NAME, NOTE_TYPE};
use tempfile::NamedTempFile;

use crate::error::{Error, Result};

const MACHINE: Architecture = match cfg!(target_arch = "aarch64") {
    true => Architecture::Aarch64,
    false => Architecture::X86_64,
};

/// An object is the one kind of input that every compiler takes. The file goes when it is dropped.
pub fn object_with(select_file: &[u8]) -> Result<NamedTempFile> {
    let head = [
        NOTE_NAME.len() as u32 + 1,
        select_file.len() as u32,
        NOTE_TYPE,
    ];
    let mut note = head.map(u32::to_le_bytes).concat();
    for part in [format!("{NOTE_NAME}\0").as_bytes(), select_file] {
        note.extend(part);
        note.resize(note.len().next_multiple_of(4), 0);
    }
    let mut object = Object::new(BinaryFormat::Elf, MACHINE, Endianness::Little);
    let section = object.add_section(Vec::new(), b".note.tau.select".into(), SectionKind::Note);
    object.set_section_data(section, note, 4);
    object.section_mut(section).flags = SectionFlags::Elf {
        sh_type: elf::SHT_NOTE,
        sh_flags: elf::SHF_ALLOC,
    };
    // Without it the program's stack would be executable.
    object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
    let mut file = NamedTempFile::with_suffix(".o")?;
    file.write_all(&object.write().map_err(Error::new)?)?;
    Ok(file)
}
