//! ParaProf's packed profiles, `.ppk`: a whole run, as Java's `DataOutput` writes it, gzipped.
//! `docs/reference/file-formats.md` has the layout.

mod read;
mod write;

pub(crate) use read::read;
pub use write::Packer;

/// `PPK` in Java's characters.
pub(crate) const MAGIC: &[u8] = b"\0P\0P\0K";
/// The first with metadata.
const VERSION: i32 = 2;

/// The format counts an event's values in 31 bits. This, followed by its name, has a larger count.
const COUNT_KEY: &str = "TAU Event Count: ";

/// A string has at most 65,535 bytes. A longer value goes on in pairs with these names, from 2.
fn continued(name: &str, part: usize) -> String {
    format!("{name} (continued {part})")
}
