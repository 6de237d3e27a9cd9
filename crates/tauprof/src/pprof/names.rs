//! Names as pprof shows them. Rows that then look alike are added up.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::places::Places;

/// They are numbered in order of appearance.
#[derive(Default)]
pub struct Names {
    places: Places<usize>,
    numbers: FxHashMap<Arc<str>, usize>,
    /// Each with its first row's groups.
    all: Vec<(Arc<str>, Arc<str>)>,
    /// The numbers in the order of the names' bytes, and each number's place in that.
    order: OnceLock<[Vec<usize>; 2]>,
}

impl Names {
    #[inline]
    pub fn number(
        &mut self,
        given: &str,
        groups: impl FnOnce() -> Arc<str>,
        keep_locations: bool,
    ) -> usize {
        self.places.get(given, || {
            let name: Arc<str> = shown(given, keep_locations).into();
            *self.numbers.entry(name.clone()).or_insert_with(|| {
                self.order.take();
                self.all.push((name, groups()));
                self.all.len() - 1
            })
        })
    }

    /// The name and its groups.
    pub fn get(&self, number: usize) -> (&str, &str) {
        (&self.all[number].0, &self.all[number].1)
    }

    pub fn sorted(&self) -> &[usize] {
        &self.order()[0]
    }

    /// Its place in the order of names.
    pub fn tag(&self, number: usize) -> usize {
        self.order()[1][number]
    }

    fn order(&self) -> &[Vec<usize>; 2] {
        self.order.get_or_init(|| {
            let mut sorted = Vec::from_iter(0..self.all.len());
            sorted.sort_unstable_by_key(|&number| &self.all[number].0);
            let mut tags = vec![0; sorted.len()];
            (sorted.iter().enumerate()).for_each(|(tag, &number)| tags[number] = tag);
            [sorted, tags]
        })
    }
}

fn shown(given: &str, keep_locations: bool) -> String {
    let (mut name, mut rest) = (String::new(), given);
    while !keep_locations
        && !given.contains("Loop:")
        && let Some((start, end)) = rest.find("[{").zip(rest.find("}]"))
        && start < end
    {
        name += &rest[..start];
        rest = &rest[end + 2..];
    }
    name += rest;
    // Runs of blanks shrink to one, except at the start.
    let (mut has_started, mut last) = (false, ' ');
    name.retain(|next| {
        has_started |= next != ' ';
        let is_repeat = std::mem::replace(&mut last, next) == ' ' && next == ' ';
        !(has_started && is_repeat)
    });
    name
}

#[cfg(test)]
mod tests {
    #[test]
    fn locations_go_and_blanks_shrink() {
        let given = [
            "  f  [{a.c} {1}] => g [{a.c} {2}]",
            "Loop: f [{a.c} {1}]",
            "f }] [{a",
        ];
        assert_eq!(
            given.map(|name| super::shown(name, false)),
            ["  f => g ", given[1], given[2]]
        );
    }
}
