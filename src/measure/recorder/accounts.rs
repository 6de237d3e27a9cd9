//! The amounts that an edge or a parameter's row has of each metric.

use crate::measure::arena::Arena;
use crate::sys::cell::{Counter, Link};

/// One metric of an edge, or of a parameter's row.
#[derive(Default)]
pub struct Account {
    pub inclusive: Counter,
    /// Not kept for an edge.
    pub exclusive: Counter,
}

impl Account {
    pub fn forget(&self) {
        self.inclusive.set(0);
        self.exclusive.set(0);
    }
}

/// One account for each lane, made at the first stop.
#[derive(Default)]
pub struct Accounts(Link<&'static [Account]>);

impl Accounts {
    pub fn all(&self) -> &'static [Account] {
        self.0.get().copied().unwrap_or_default()
    }

    pub fn open(&self, arena: Arena, lanes: usize) -> &'static [Account] {
        if self.0.get().is_none() {
            self.0
                .set(Some(arena.put(arena.slice(lanes, |_| Default::default()))));
        }
        self.all()
    }

    pub fn forget(&self) {
        self.all().iter().for_each(Account::forget);
    }
}
