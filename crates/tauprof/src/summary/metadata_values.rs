//! Metadata over threads: each value of a name, with the threads that have it.

use rustc_hash::FxHashMap;
use tau_format::{Profile, ThreadId};

use super::by_thread::ThreadSet;
use super::metadata::shown_value;
use super::{Summary, thread_label};
use crate::places::Places;

/// Of one name. Every rank has a process id and times of its own.
const MOST_VALUES: usize = 2048;

#[derive(Default)]
struct Key {
    name: String,
    values: Vec<(String, ThreadSet)>,
    by_value: FxHashMap<String, usize>,
    with_others: ThreadSet,
}

#[derive(Default)]
pub struct MetadataValues {
    keys: Vec<Key>,
    places: Places<usize>,
    threads: u32,
}

pub struct Listed<'a> {
    pub name: &'a str,
    /// Each with who has it. `None` stands for all those past the limit.
    pub values: Vec<(Option<String>, String)>,
}

impl MetadataValues {
    pub fn add(&mut self, profile: &Profile) {
        for given in &profile.metadata {
            let name = given.full_name();
            let place = self.places.get(&name, || {
                self.keys.push(Key {
                    name: name.to_string(),
                    ..Key::default()
                });
                self.keys.len() - 1
            });
            self.keys[place].holders(&given.value).insert(self.threads);
        }
        self.threads += 1;
    }

    /// In order of name.
    pub fn listed(&self, summary: &Summary) -> Vec<Listed<'_>> {
        let rank_count = summary.rank_count();
        let ids = |set: &ThreadSet| Vec::from_iter(set.iter().map(|it| summary.threads[it].id));
        let mut all = Vec::from_iter(self.keys.iter().map(|key| {
            let values = (key.values.iter())
                .map(|(value, set)| (Some(shown_value(&key.name, value)), ids(set)))
                .chain([(None, ids(&key.with_others))]);
            let values = Vec::from_iter(values.filter(|value| !value.1.is_empty()));
            let ranks = Vec::from_iter(values.iter().map(|value| ranks_of(&value.1)));
            let mut every = ranks.concat();
            every.sort_unstable();
            let differs_in_a_rank = every.windows(2).any(|pair| pair[0] == pair[1]);
            let values = values.into_iter().zip(ranks).map(|((value, ids), ranks)| {
                let holders = match ranks.len() {
                    _ if differs_in_a_rank => thread_list(ids),
                    count if count == rank_count => "all".into(),
                    _ => rank_list(&ranks),
                };
                (value, holders)
            });
            Listed {
                name: &key.name,
                values: values.collect(),
            }
        }));
        all.sort_by_key(|key| key.name);
        all
    }
}

impl Key {
    fn holders(&mut self, value: &str) -> &mut ThreadSet {
        let last = self.values.len().checked_sub(1);
        let known = (last.filter(|&last| self.values[last].0 == value))
            .or_else(|| self.by_value.get(value).copied());
        let place = match known {
            Some(place) => place,
            None if self.values.len() == MOST_VALUES => return &mut self.with_others,
            None => {
                self.by_value.insert(value.into(), self.values.len());
                self.values.push((value.into(), ThreadSet::default()));
                self.values.len() - 1
            }
        };
        &mut self.values[place].1
    }
}

/// In order, and each once.
pub fn ranks_of(threads: &[ThreadId]) -> Vec<i32> {
    let mut ranks = Vec::from_iter(threads.iter().map(|id| id.node));
    ranks.sort_unstable();
    ranks.dedup();
    ranks
}

/// `rank 3`, or `ranks 0-3, 8`.
pub fn rank_list(ranks: &[i32]) -> String {
    let runs = ranks.chunk_by(|a, b| b - 1 == *a).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let noun = if ranks.len() == 1 { "rank" } else { "ranks" };
    format!("{noun} {}", Vec::from_iter(runs).join(", "))
}

pub fn thread_list(mut threads: Vec<ThreadId>) -> String {
    threads.sort_unstable();
    let noun = if threads.len() == 1 {
        "thread"
    } else {
        "threads"
    };
    let labels = Vec::from_iter(threads.into_iter().map(thread_label));
    format!("{noun} {}", labels.join(", "))
}
