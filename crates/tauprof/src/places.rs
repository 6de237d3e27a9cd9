//! Finds what a row's name stands for. Threads list much the same names in the same order, so
//! the name that followed last time is tried before any hashing.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tau_format::TimerRow;

struct Spelling<T> {
    text: Arc<str>,
    /// Where the reader keeps the same text, if it does.
    interned: Option<&'static str>,
    meaning: T,
    follower: usize,
}

pub struct Places<T> {
    spellings: Vec<Spelling<T>>,
    by_text: FxHashMap<Arc<str>, usize>,
    last: usize,
}

impl<T> Default for Places<T> {
    fn default() -> Self {
        Self {
            spellings: Vec::new(),
            by_text: FxHashMap::default(),
            last: 0,
        }
    }
}

impl<T: Copy> Places<T> {
    /// As `get` for the row's name, which its address tells if the run's threads share it.
    #[inline]
    pub fn of_row(&mut self, row: &TimerRow, work_out: impl FnOnce() -> T) -> T {
        let Cow::Borrowed(name) = row.name else {
            return self.get(&row.name, work_out);
        };
        let guess = self.spellings.get(self.last).map(|last| last.follower);
        let is_it = |own: &str| std::ptr::eq(own, name);
        match guess.filter(|&guess| self.spellings[guess].interned.is_some_and(is_it)) {
            Some(guess) => self.last = guess,
            None => {
                self.get(name, work_out);
                self.spellings[self.last].interned = Some(name);
            }
        }
        self.spellings[self.last].meaning
    }

    /// `work_out` runs once for each spelling.
    #[inline]
    pub fn get(&mut self, text: &str, work_out: impl FnOnce() -> T) -> T {
        let guess = self.spellings.get(self.last).map(|last| last.follower);
        self.last = guess
            .filter(|&guess| *self.spellings[guess].text == *text)
            .unwrap_or_else(|| {
                let place = self.by_text.get(text).copied().unwrap_or_else(|| {
                    let (text, place) = (Arc::<str>::from(text), self.spellings.len());
                    self.by_text.insert(text.clone(), place);
                    self.spellings.push(Spelling {
                        text,
                        interned: None,
                        meaning: work_out(),
                        follower: 0,
                    });
                    place
                });
                self.spellings[self.last].follower = place;
                place
            });
        self.spellings[self.last].meaning
    }
}
