//! A thread that replaces a rule against one that looks for either, under loom.

use super::*;
use crate::sys::atomic::model::{Scenario, Schedules, assert_holds, assert_needs};

fn rule_of(code: u64) -> Rule {
    Rule([code; Rule::WORDS])
}

/// With the code that is looked for. The second takes the place of the first.
#[derive(Clone, Copy)]
struct Eviction(u64);

impl Scenario for Eviction {
    type State = Entry;
    type Found = Option<Rule>;

    fn schedules(self) -> Schedules {
        Schedules::OneWriter
    }

    fn set_up(self) -> Entry {
        Entry {
            version: AtomicU64::new(2),
            code: AtomicU64::new(1),
            rule: rule_of(1).0.map(AtomicU64::new),
        }
    }

    fn first(self, entry: &Entry) {
        entry.put(Code(2), rule_of(2));
    }

    fn second(self, entry: &Entry) -> Option<Rule> {
        entry.get(Code(self.0))
    }

    fn judge(self, _: &Entry, found: Option<Rule>) -> Result<(), String> {
        match found.filter(|rule| rule.0 != rule_of(self.0).0) {
            Some(rule) => Err(format!("{:?}", rule.0)),
            None => Ok(()),
        }
    }
}

#[test]
fn a_rule_is_never_torn_or_anothers() {
    assert_holds(Eviction(1));
    assert_holds(Eviction(2));
    for (code, text) in [
        (1, "fence(Release)"),
        (1, "fence(Acquire)"),
        (2, "version.load(Acquire)"),
        (2, "fetch_add(1, Release)"),
    ] {
        assert_needs(Eviction(code), "src/symbols/walk/cache.rs", text);
    }
}
