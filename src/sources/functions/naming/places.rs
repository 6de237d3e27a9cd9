//! Places in the program's code that a source names its rows after, long after it has met them.

use tau_symbols::Frames;

use super::{FilePlace, file_place};
use crate::symbols::{self, walk::CallSite};

#[derive(Clone)]
pub struct CodePlace {
    pub address: usize,
    /// `None` where the kernel does not tell what is mapped, as without `/proc`.
    pub code: Option<FilePlace>,
    /// Whether only its function is known.
    pub is_functions_start: bool,
}

impl CodePlace {
    /// # Safety
    /// It is in a function that is running, or has jumped to one that is.
    pub unsafe fn of(site: CallSite) -> Self {
        let (CallSite::At(address) | CallSite::In(address) | CallSite::Unsure(address)) = site;
        Self {
            address,
            // SAFETY: the caller vouches for it.
            code: unsafe { file_place(address) },
            is_functions_start: matches!(site, CallSite::In(_)),
        }
    }

    /// What `describe` says of each, with each file read once.
    pub fn describe_all<T>(
        places: &[&Self],
        describe: impl Fn(&Self, &Frames) -> Option<T>,
    ) -> Vec<Option<T>> {
        let mut found = Vec::from_iter(places.iter().map(|_| None));
        let mut files: Vec<&FilePlace> = Vec::new();
        for code in places.iter().filter_map(|place| place.code.as_ref()) {
            if files.iter().all(|known| known.file != code.file) {
                files.push(code);
            }
        }
        for FilePlace { path, file, .. } in files {
            symbols::with_frames(file.contents(), path, u64::MAX, |frames| {
                for (place, found) in places.iter().zip(&mut found) {
                    if place.code.as_ref().is_some_and(|code| code.file == *file) {
                        *found = frames.and_then(|frames| describe(place, frames));
                    }
                }
            });
        }
        found
    }
}
