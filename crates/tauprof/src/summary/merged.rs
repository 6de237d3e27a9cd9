//! A row's distribution over all threads.

use std::borrow::Cow;

use tau_format::Distribution;

#[derive(Default)]
pub enum Merged {
    #[default]
    Empty,
    Whole(Distribution),
    /// One part that is not known spoils the whole: the rest would pass for all.
    Unknown,
}

impl Merged {
    #[inline]
    pub fn add<'a>(&mut self, part: impl FnOnce() -> Option<Cow<'a, Distribution>>) {
        if matches!(self, Self::Unknown) {
            return;
        }
        match (&mut *self, part()) {
            (_, None) => *self = Self::Unknown,
            (Self::Whole(whole), Some(part)) => whole.merge(&part),
            (_, Some(first)) => *self = Self::Whole(first.into_owned()),
        }
    }

    pub fn finish(self) -> Option<Distribution> {
        match self {
            Self::Whole(whole) => Some(whole),
            Self::Empty | Self::Unknown => None,
        }
    }
}
