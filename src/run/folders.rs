//! The folders that this copy of the runtime writes to.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use super::copies;
use crate::settings;
use crate::sys::cell::Link;
use crate::sys::message;

/// What this copy adds to the folders that were asked for.
static BELOW: Link<String> = Link::none();

/// The first copy to be called writes in the folders themselves, and any other below them.
pub fn claim() {
    let number = copies::shared_counter().fetch_add(1, Relaxed) + 1;
    if number > 1 {
        BELOW.set(Some(Box::leak(Box::new(format!("tau-copy-{number}")))));
        message::say(format_args!(
            "this process uses more than one copy of the profiling library, so part of its profile \
             goes to {}; for one profile, link only libtau.so, or libtau_mpi in place of libtau",
            profiles().display()
        ));
    }
}

fn own(asked: &Path) -> PathBuf {
    let mut folder = asked.to_owned();
    folder.extend(BELOW.get());
    folder
}

pub fn profiles() -> PathBuf {
    own(&settings::get().profile_folder)
}

pub fn traces() -> PathBuf {
    own(&settings::get().trace.folder)
}
