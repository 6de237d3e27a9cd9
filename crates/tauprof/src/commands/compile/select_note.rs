//! Links a select file into the program as an ELF note, for the runtime to apply.
//!
//! Compilers can exclude functions only by a part of the name, and cannot include any.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsRawFd;

use rustix::fs::{MemfdFlags, memfd_create};
use tau_select::{NOTE_NAME, NOTE_TYPE};

/// The note's assembly, in a file with no name that the compiler inherits. Nothing is left behind.
pub struct Source(File);

impl Source {
    pub fn new(select_file: &[u8]) -> io::Result<Self> {
        let mut text = format!(
            ".section .note.tau.select,\"a\",%note\n.balign 4\n.long {}, {}, {NOTE_TYPE}\n\
             .asciz \"{NOTE_NAME}\"\n.balign 4\n",
            NOTE_NAME.len() + 1,
            select_file.len()
        );
        text.extend(select_file.iter().map(|byte| format!(".byte {byte}\n")));
        text += ".balign 4\n.section .note.GNU-stack,\"\",%progbits\n";
        let mut file = File::from(memfd_create("select.s", MemfdFlags::empty())?);
        file.write_all(text.as_bytes())?;
        Ok(Self(file))
    }

    /// The path has our process's id, since an MPI wrapper may close descriptors for its child.
    pub fn arguments(&self) -> [OsString; 3] {
        let path = format!("/proc/{}/fd/{}", std::process::id(), self.0.as_raw_fd());
        ["-x", "assembler", &path].map(OsString::from)
    }
}
