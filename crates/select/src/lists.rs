//! A pair of lists, whose entries remember whether they have matched.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) struct Entry<P> {
    pub pattern: P,
    pub text: String,
    pub line: usize,
    has_matched: AtomicBool,
}

impl<P> Entry<P> {
    pub fn new(pattern: P, text: &str, line: usize) -> Self {
        Self {
            pattern,
            text: text.into(),
            line,
            has_matched: AtomicBool::new(false),
        }
    }

    pub fn has_matched(&self) -> bool {
        self.has_matched.load(Relaxed)
    }
}

pub(crate) struct Lists<P> {
    pub included: Vec<Entry<P>>,
    pub excluded: Vec<Entry<P>>,
}

impl<P> Default for Lists<P> {
    fn default() -> Self {
        Self {
            included: Vec::new(),
            excluded: Vec::new(),
        }
    }
}

impl<P> Lists<P> {
    /// Exclusion wins, and an empty include list includes everything.
    pub fn admit(&self, matches: impl Fn(&P) -> bool) -> bool {
        let has_match = |list: &[Entry<P>]| {
            let matching = list.iter().filter(|entry| matches(&entry.pattern));
            matching
                .inspect(|entry| entry.has_matched.store(true, Relaxed))
                .count()
                > 0
        };
        !has_match(&self.excluded) & (self.included.is_empty() || has_match(&self.included))
    }

    /// Each with whether it excludes.
    pub fn entries(&self) -> impl Iterator<Item = (&Entry<P>, bool)> {
        (self.included.iter().map(|entry| (entry, false)))
            .chain(self.excluded.iter().map(|entry| (entry, true)))
    }
}
