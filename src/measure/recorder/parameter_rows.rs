//! The row of a timer under one value of a parameter, or from one call site.

use super::accounts::{Account, Accounts};
use super::site_tallies::SiteTally;
use crate::measure::table::Chained;
use crate::measure::{CallSite, Timer};
use crate::sys::cell::{Counter, Key, Link, Listed};

pub struct ParameterRow {
    /// Hidden from a purge until the next call.
    pub timer: Key<Timer>,
    pub name: &'static [u8],
    pub value: i64,
    /// In place of those two.
    pub site: Option<&'static SiteTally>,
    pub calls: Counter,
    pub child_calls: Counter,
    pub ticks: Account,
    pub accounts: Accounts,
    pub running: Counter,
    pub previous: Link<ParameterRow>,
}

impl ParameterRow {
    /// It starts out hidden, so that its first use lists it, as after a purge.
    pub fn new(timer: &'static Timer) -> Self {
        let timer = Key::new(timer);
        timer.set_hidden(true);
        Self {
            timer,
            name: b"",
            value: 0,
            site: None,
            calls: Counter::new(0),
            child_calls: Counter::new(0),
            ticks: Account::default(),
            accounts: Accounts::default(),
            running: Counter::new(0),
            previous: Link::none(),
        }
    }

    #[inline(always)]
    pub fn finish(&self, ticks: u64, child_calls: u64, child_ticks: u64) {
        self.calls.add(1);
        self.child_calls.add(child_calls);
        self.ticks.exclusive.add(ticks - child_ticks);
        if self.is_outermost() {
            self.ticks.inclusive.add(ticks);
        }
        self.running.sub(1);
    }

    /// Whether its one running call is no recursive one.
    #[inline(always)]
    pub fn is_outermost(&self) -> bool {
        self.running.get() == 1
    }

    pub fn forget(&self) {
        self.calls.set(0);
        self.child_calls.set(0);
        self.ticks.forget();
        self.accounts.forget();
        self.site.inspect(|tally| tally.forget());
    }

    pub fn key(&self) -> (u32, &[u8], i64) {
        (self.timer.get().hash, self.name, self.value)
    }
}

impl Listed for ParameterRow {
    fn previous(&self) -> &Link<Self> {
        &self.previous
    }
}

/// A row in the table that finds it by its site.
pub struct SiteRow {
    pub site: &'static CallSite,
    pub row: ParameterRow,
    next_in_bucket: Link<SiteRow>,
}

impl SiteRow {
    pub fn new(timer: &'static Timer, tally: &'static SiteTally) -> Self {
        Self {
            site: tally.site,
            row: ParameterRow {
                site: Some(tally),
                ..ParameterRow::new(timer)
            },
            next_in_bucket: Link::none(),
        }
    }
}

impl Chained for SiteRow {
    fn hash(&self) -> u32 {
        self.site.hash
    }

    #[inline(always)]
    fn next_in_bucket(&self) -> &Link<Self> {
        &self.next_in_bucket
    }
}
