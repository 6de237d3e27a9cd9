//! Names as pprof shows them. Rows that then look alike are added up.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::places::Places;

#[derive(Default)]
pub struct Names {
    places: Places<usize>,
    /// Each name's number in order of appearance, and its first row's groups.
    known: BTreeMap<String, (usize, Arc<str>)>,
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
            let next = self.known.len();
            self.known
                .entry(shown(given, keep_locations))
                .or_insert_with(|| (next, groups()))
                .0
        })
    }

    /// Name, number and groups, in the order of the names' bytes.
    pub fn sorted(&self) -> impl ExactSizeIterator<Item = (&str, usize, &str)> {
        self.known
            .iter()
            .map(|(name, (number, groups))| (&**name, *number, &**groups))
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
