//! The names that the threads of a run share. Their rows borrow them, so that a name
//! is neither copied for each thread nor compared by more than its address.

use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashSet;

/// Each name is kept once, however often its file is read, until the process ends.
pub(crate) fn interned(name: &str) -> &'static str {
    static NAMES: LazyLock<Mutex<FxHashSet<&str>>> = LazyLock::new(Mutex::default);
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(name).copied().unwrap_or_else(|| {
        let kept = &*Box::leak(Box::<str>::from(name));
        names.insert(kept);
        kept
    })
}
