//! Picking timers by the names that a program gives.

use rustc_hash::FxHashSet;
use tau_format::names;

use crate::measure::Timer;

/// Which timers a dump has, besides the root.
pub enum Selection {
    All,
    Named(FxHashSet<String>),
}

impl Selection {
    pub fn named<'a>(given: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self::Named(given.into_iter().map(Self::key_of_given).collect())
    }

    /// What a name given by the program is compared by.
    pub fn key_of_given(name: &[u8]) -> String {
        names::identity(&names::timer(name)).into()
    }

    pub fn has(&self, timer: &Timer) -> bool {
        match self {
            Self::All => true,
            Self::Named(keys) => timer.keys().iter().any(|key| keys.contains(&**key)),
        }
    }
}
