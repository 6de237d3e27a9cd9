//! The kernel's auxiliary vector, in a static host. Before glibc 2.34 our libc does not have it
//! there, and `getauxval` crashes.

use std::sync::OnceLock;

use rustix::fs::{Mode, OFlags};

static BY_KEY: OnceLock<[usize; 64]> = OnceLock::new();

/// It opens the file itself, since `files` needs the vector.
pub fn read() {
    read_vector().inspect(|&it| _ = BY_KEY.set(it));
}

/// `None` unless it has been read.
pub fn get(key: libc::c_ulong) -> Option<usize> {
    BY_KEY.get()?.get(key as usize).copied()
}

fn read_vector() -> Option<[usize; 64]> {
    let flags = OFlags::RDONLY | OFlags::CLOEXEC;
    let file = rustix::fs::open(c"/proc/self/auxv", flags, Mode::empty()).ok()?;
    let (mut bytes, mut values) = ([0; 1024], [0; 64]);
    let length = rustix::io::read(file, &mut bytes).ok()?;
    for [key, value] in bytes[..length].as_chunks().0.as_chunks().0 {
        if let Some(place) = values.get_mut(usize::from_ne_bytes(*key)) {
            *place = usize::from_ne_bytes(*value);
        }
    }
    Some(values)
}
