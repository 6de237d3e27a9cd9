//! Samples by stack: for each timer a tree of functions, with the lines of one function merged.

use rustc_hash::FxHashMap;
use tau_format::names::{self, PATH_SEPARATOR};

use super::functions::{Amount, Function, Site, Tally};
use crate::places::Places;
use crate::short_names::without_parameters;

pub struct Call {
    /// Its place among the calls of the same timer, which is before this one's.
    pub caller: Option<usize>,
    pub function: usize,
    pub is_blocked: bool,
    pub own: Tally,
    pub total: Tally,
}

pub struct UnderTimer {
    /// A flat timer's name or a path's, as the summary has it.
    pub timer: String,
    pub calls: Vec<Call>,
    /// In the innermost function that a compiler made a timer for, which is none of the calls.
    pub own: Amount,
    /// Of all its samples.
    pub time: f64,
    /// The function that the timer may stand for.
    function: Option<String>,
    is_hooked: bool,
}

#[derive(Default)]
pub struct Stacks {
    pub timers: Vec<UnderTimer>,
    spellings: Places<usize>,
    by_timer: FxHashMap<String, usize>,
    by_caller: FxHashMap<(usize, Option<usize>, usize, bool), usize>,
}

impl Stacks {
    pub(super) fn add(&mut self, timer: &str, sites: &[Site], tally: Tally, all: &[Function]) {
        let place = self.spellings.get(timer, || {
            let entry = self.by_timer.entry(names::plain(timer));
            *entry.or_insert_with_key(|timer| {
                let last = timer.rsplit_once(PATH_SEPARATOR).map(|parts| parts.1);
                let hooked = timer
                    .rsplit(PATH_SEPARATOR)
                    .find_map(names::hooked_function);
                self.timers.push(UnderTimer {
                    timer: timer.clone(),
                    calls: Vec::new(),
                    time: 0.0,
                    own: Amount::default(),
                    function: hooked.or(last).map(|name| bare(name).into()),
                    is_hooked: hooked.is_some(),
                });
                self.timers.len() - 1
            })
        });
        let under = &mut self.timers[place];
        // The timers have shown the callers of their function already.
        let is_timed =
            |site: &Site| Some(bare(&all[site.function].name)) == under.function.as_deref();
        let start = match under.is_hooked {
            true => sites.iter().rposition(is_timed).map(|timed| timed + 1),
            false => sites.iter().position(is_timed),
        };
        let mut caller = None;
        for site in &sites[start.unwrap_or(0)..] {
            let key = (place, caller, site.function, site.is_blocked);
            let call = *self.by_caller.entry(key).or_insert_with(|| {
                under.calls.push(Call {
                    caller,
                    function: site.function,
                    is_blocked: site.is_blocked,
                    own: Tally::default(),
                    total: Tally::default(),
                });
                under.calls.len() - 1
            });
            under.calls[call].total += tally;
            caller = Some(call);
        }
        match (caller, sites.last()) {
            (Some(leaf), _) => under.calls[leaf].own += tally,
            (None, Some(timed)) => under.own.add(tally, timed.is_blocked),
            (None, None) => return,
        }
        under.time += tally.time;
    }
}

/// Without a location or parameters.
pub fn bare(name: &str) -> &str {
    let name = name.split_once(" [{").map_or(name, |parts| parts.0);
    without_parameters(name).unwrap_or(name)
}
