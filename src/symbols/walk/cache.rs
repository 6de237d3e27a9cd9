//! The rules last used, for all threads. A `Code` names its module, so none is ever out of date.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::records::Code;
use super::rule::Rule;
use crate::sys::atomic::{AtomicU64, fence};

const BITS: u32 = 12;

/// Nobody waits for an entry: while `version` is odd, readers miss and other writers give up.
#[repr(align(64))]
struct Entry {
    version: AtomicU64,
    code: AtomicU64,
    rule: [AtomicU64; Rule::WORDS],
}

static ENTRIES: [Entry; 1 << BITS] = [const {
    Entry {
        version: AtomicU64::new(0),
        code: AtomicU64::new(0),
        rule: [const { AtomicU64::new(0) }; Rule::WORDS],
    }
}; 1 << BITS];

/// A code may be in either of two entries, so that two frames of a stack seldom evict each other.
#[inline]
fn entries(code: Code) -> [&'static Entry; 2] {
    let index = (code.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - BITS)) as usize;
    [&ENTRIES[index], &ENTRIES[index ^ 1]]
}

#[inline]
pub fn get(code: Code) -> Option<Rule> {
    let [first, second] = entries(code);
    first.get(code).or_else(|| second.get(code))
}

pub fn put(code: Code, rule: Rule) {
    let [first, second] = entries(code);
    // The one that was written less often.
    let is_first = first.version.load(Relaxed) <= second.version.load(Relaxed);
    if is_first { first } else { second }.put(code, rule);
}

impl Entry {
    #[inline]
    fn get(&self, code: Code) -> Option<Rule> {
        let version = self.version.load(Acquire);
        if self.code.load(Relaxed) != code.0 {
            return None;
        }
        let rule = Rule(std::array::from_fn(|index| self.rule[index].load(Relaxed)));
        fence(Acquire);
        (self.version.load(Relaxed) == version & !1).then_some(rule)
    }

    fn put(&self, code: Code, rule: Rule) {
        let version = self.version.fetch_or(1, Acquire);
        if version & 1 == 0 {
            fence(Release);
            self.code.store(code.0, Relaxed);
            for (word, value) in self.rule.iter().zip(rule.0) {
                word.store(value, Relaxed);
            }
            self.version.fetch_add(1, Release);
        }
    }
}

#[cfg(test)]
mod tests;
