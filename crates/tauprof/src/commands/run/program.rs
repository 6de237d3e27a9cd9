//! Tells of a program that the dynamic loader will not put the library into.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use object::elf::{FileHeader64, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{NativeEndian, ReadCache};
use rustix::fs::Mode;
use rustix::process::{getgid, getuid};

use crate::installation::note;

pub fn say_if_out_of_reach(program: &OsStr) {
    let Ok(path) = which::which(program) else {
        return;
    };
    let shown = program.display();
    if changes_user(&path) {
        note(format_args!(
            "{shown} is set-user-ID or set-group-ID, so nothing can be preloaded into it and it \
             is not measured"
        ));
    } else if lacks_library(&path) == Some(true) {
        note(format_args!(
            "{shown} is linked statically, so nothing can be preloaded into it and it is not \
             measured; link it without -static, or build it with tau_cc.sh"
        ));
    }
}

fn changes_user(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| {
        let mode = Mode::from(file.mode());
        (mode.contains(Mode::SUID) && file.uid() != getuid().as_raw())
            || (mode.contains(Mode::SGID) && file.gid() != getgid().as_raw())
    })
}

/// Whether it has neither a loader nor a copy of the runtime. `None` for a script.
fn lacks_library(path: &Path) -> Option<bool> {
    let (file, endian) = (ReadCache::new(File::open(path).ok()?), NativeEndian);
    let header = FileHeader64::<NativeEndian>::parse(&file).ok()?;
    for segment in header.program_headers(endian, &file).ok()? {
        let mut notes = segment.notes(endian, &file).ok()?.into_iter().flatten();
        if segment.p_type(endian) == PT_INTERP
            || notes.any(|note| note.is_ok_and(|note| note.name() == b"TAU"))
        {
            return Some(false);
        }
    }
    // The loader itself can be run as a program.
    Some(!path.file_name()?.as_encoded_bytes().starts_with(b"ld-"))
}
