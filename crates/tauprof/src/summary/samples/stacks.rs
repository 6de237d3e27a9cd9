//! Samples by stack: for each timer a tree of functions, with the lines of one function merged.

use rustc_hash::FxHashMap;
use tau_format::names::{self, PATH_SEPARATOR};

use super::functions::{Function, Site, Tally};
use crate::places::Places;

pub struct Call {
    /// Its place among the calls of the same timer, which is before this one's.
    pub caller: Option<usize>,
    pub function: usize,
    pub is_blocked: bool,
    pub own: f64,
    pub total: Tally,
}

pub struct UnderTimer {
    /// A flat timer's name or a path's, as the summary has it.
    pub timer: String,
    pub calls: Vec<Call>,
    pub time: f64,
    /// For a path: the function that its last timer may stand for.
    function: Option<String>,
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
                let last = timer.rsplit_once(PATH_SEPARATOR);
                self.timers.push(UnderTimer {
                    timer: timer.clone(),
                    calls: Vec::new(),
                    time: 0.0,
                    function: last.map(|parts| bare(parts.1).into()),
                });
                self.timers.len() - 1
            })
        });
        let under = &mut self.timers[place];
        // A path of timers has shown the callers of its last function already.
        let start = under.function.as_ref().and_then(|timed| {
            (sites.iter()).position(|site| bare(&all[site.function].name) == timed)
        });
        let mut caller = None;
        for site in &sites[start.unwrap_or(0)..] {
            let key = (place, caller, site.function, site.is_blocked);
            let call = *self.by_caller.entry(key).or_insert_with(|| {
                under.calls.push(Call {
                    caller,
                    function: site.function,
                    is_blocked: site.is_blocked,
                    own: 0.0,
                    total: Tally::default(),
                });
                under.calls.len() - 1
            });
            under.calls[call].total += tally;
            caller = Some(call);
        }
        if let Some(leaf) = caller {
            under.calls[leaf].own += tally.time;
            under.time += tally.time;
        }
    }
}

/// Without a location or parameters.
fn bare(name: &str) -> &str {
    let name = name.split_once(" [{").map_or(name, |parts| parts.0);
    match name.split_once('(') {
        Some((before, _)) if !before.is_empty() => before,
        _ => name,
    }
}
