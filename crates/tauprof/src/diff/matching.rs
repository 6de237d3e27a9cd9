//! Which timers of different runs are the same code. A checkout's folder, a function's file and its
//! line all change while the function does not, so each counts only where it tells namesakes apart.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use tau_format::names::openmp;
use tau_format::names::samples::base_name;

use crate::short_names::located;

/// A run, and a place among its names.
pub type Member = (usize, usize);

pub struct Match {
    pub name: String,
    pub members: Vec<Member>,
}

#[derive(Debug, Default, PartialEq)]
struct Parts<'a> {
    /// What is before the location and after it, with no line or address.
    stem: [String; 2],
    file: &'a str,
    /// A line, or else an address.
    position: u64,
}

struct Namesake<'a> {
    member: Member,
    name: &'a str,
    file: &'a str,
    position: u64,
}

pub fn matches(runs: &[Vec<&str>]) -> Vec<Match> {
    let (mut stems, mut places) = (Vec::new(), FxHashMap::default());
    for (run, names) in runs.iter().enumerate() {
        for (place, name) in names.iter().enumerate() {
            let parts = Parts::of(name);
            let group = *places.entry(parts.stem).or_insert_with_key(|stem| {
                stems.push((stem.clone(), Vec::new()));
                stems.len() - 1
            });
            stems[group].1.push(Namesake {
                member: (run, place),
                name,
                file: parts.file,
                position: parts.position,
            });
        }
    }
    let mut all = Vec::new();
    for ([head, tail], namesakes) in &stems {
        for in_file in by_file(namesakes) {
            let groups = by_order(in_file);
            let has_namesakes = groups.len() > 1;
            all.extend(groups.iter().filter_map(|group| {
                let name = match group.last()? {
                    latest if has_namesakes => latest.name.into(),
                    Namesake { file: "", .. } => format!("{head}{tail}"),
                    Namesake { file, .. } => format!("{head} [{{{file}}}]{tail}"),
                };
                let members = group.iter().map(|one| one.member).collect();
                Some(Match { name, members })
            }));
        }
    }
    all
}

/// By as little of a file's path as tells each run's files apart: none, its name, or all that is
/// below their common folder.
fn by_file<'a, 'b>(namesakes: &'a [Namesake<'b>]) -> Vec<Vec<&'a Namesake<'b>>> {
    let runs = || namesakes.chunk_by(|a, b| a.member.0 == b.member.0);
    let files = |run: &[Namesake<'b>]| BTreeSet::from_iter(run.iter().map(|one| one.file));
    let is_told_by = |key: fn(&str) -> &str| {
        (runs().map(files))
            .all(|all| BTreeSet::from_iter(all.iter().map(|it| key(it))).len() == all.len())
    };
    let keys: [fn(&str) -> &str; 2] = [|_| "", base_name];
    let key = keys.into_iter().find(|&key| is_told_by(key));
    let mut groups: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for run in runs() {
        let mut folder = run[0].file;
        for one in run {
            while !(folder.is_empty() || folder.ends_with('/') && one.file.starts_with(folder)) {
                folder = &folder[..folder
                    .trim_end_matches('/')
                    .rfind('/')
                    .map_or(0, |at| at + 1)];
            }
        }
        for one in run {
            let key = key.map_or(&one.file[folder.len()..], |key| key(one.file));
            groups.entry(key).or_default().push(one);
        }
    }
    groups.into_values().collect()
}

/// The first loop of a function with the first, and so on. If their number has changed, there is no
/// telling which is which, and they are taken together.
fn by_order<'a, 'b>(mut namesakes: Vec<&'a Namesake<'b>>) -> Vec<Vec<&'a Namesake<'b>>> {
    namesakes.sort_by_key(|one| (one.member.0, one.position));
    let runs = Vec::from_iter(namesakes.chunk_by(|a, b| a.member.0 == b.member.0));
    let count = runs[0].len();
    match runs.iter().all(|run| run.len() == count) {
        true => (0..count)
            .map(|nth| runs.iter().map(|run| run[nth]).collect())
            .collect(),
        false => vec![namesakes],
    }
}

impl<'a> Parts<'a> {
    fn of(name: &'a str) -> Self {
        let (head, file, line, tail) = located(name).unwrap_or((name, "", "", ""));
        let mut position = number_in(line, 10);
        let mut head = head.to_owned();
        // OpenMP's rows have the line of their region in the name too.
        let region = openmp::parse(name).and_then(|_| head.rsplit_once(':'));
        if let Some((function, line)) = region.filter(|it| it.1.starts_with(char::is_numeric)) {
            position = position.or(number_in(line, 10));
            head = [function, line.trim_start_matches(char::is_numeric)].concat();
        }
        for marker in ["+0x", " addr=<0x", " addr=<", " ADDR 0x"] {
            if let Some((start, address)) = head.split_once(marker) {
                position = position.filter(|&line| line > 0).or(number_in(address, 16));
                let rest = address.trim_start_matches(|c: char| c.is_ascii_hexdigit());
                head = [start, " (unnamed code)", rest.trim_start_matches('>')].concat();
            }
        }
        Self {
            stem: [head, tail.into()],
            file,
            position: position.unwrap_or(0),
        }
    }
}

fn number_in(text: &str, radix: u32) -> Option<u64> {
    u64::from_str_radix(text.split(|c: char| !c.is_digit(radix)).next()?, radix).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For each match, the places of its members in the first run and in the second.
    fn pairs(before: &[&str], after: &[&str]) -> Vec<[Vec<usize>; 2]> {
        let of_run = |found: &Match, run| {
            let members = found.members.iter().filter(|member| member.0 == run);
            members.map(|member| member.1).collect()
        };
        let all = matches(&[before.into(), after.into()]);
        all.iter()
            .map(|found| [0, 1].map(|run| of_run(found, run)))
            .collect()
    }

    #[test]
    fn a_function_is_the_same_wherever_it_is() {
        for (before, after, name) in [
            (
                "f [{/v1/a.c} {3,0}]",
                "f [{/ci/v2/b.c} {9,0}]",
                "f [{/ci/v2/b.c}]",
            ),
            (
                "int f() C [{a.c} {3,1}-{5,1}]",
                "int f() C [{a.c} {4,1}-{9,1}]",
                "int f() C [{a.c}]",
            ),
            (
                "f [ {/my v1/a.c} {3,0}]",
                "f [{/v2/a.c} {3,0}]",
                "f [{/v2/a.c}]",
            ),
            (
                "f [{a.c} {3,0}] int (int)",
                "f [{a.c} {4,0}] int (int)",
                "f [{a.c}] int (int)",
            ),
            ("f [{a.c} {3,0}]", "f", "f"),
            (
                "OpenMP_Implicit_Task a::f:3 (nested) [{a.c} {3,0}]",
                "OpenMP_Implicit_Task a::f:14 (nested) [{a.c} {14,0}]",
                "OpenMP_Implicit_Task a::f (nested) [{a.c}]",
            ),
            (
                "OpenMP_Work_Loop addr=<55e0> [{/v1/x} {0, 0}]",
                "OpenMP_Work_Loop addr=<7fa1> [{/v2/x} {0, 0}]",
                "OpenMP_Work_Loop (unnamed code) [{/v2/x}]",
            ),
            ("x.so+0x10", "x.so+0xa8", "x.so (unnamed code)"),
            (
                "!$omp do @/v1/a.f:31",
                "!$omp do @/v2/a.f:35",
                "!$omp do [{/v2/a.f}]",
            ),
            (
                "for [OpenMP location: file:/v1/a.c <31, 48>]",
                "for [OpenMP location: file:/v2/a.c <33, 50>]",
                "for [{/v2/a.c}]",
            ),
        ] {
            let all = matches(&[vec![before], vec![after]]);
            assert_eq!(Vec::from_iter(all.iter().map(|it| &*it.name)), [name]);
        }
    }

    #[test]
    fn namesakes_are_told_apart() {
        let crossed = [[vec![0], vec![1]], [vec![1], vec![0]]];
        for (before, after) in [
            (
                ["f [{/v1/a.c} {1}]", "f [{/v1/b.c} {1}]"],
                ["f [{/v2/x/b.c} {1}]", "f [{/v2/a.c} {1}]"],
            ),
            (
                ["f [{/v1/x/a.c} {1}]", "f [{/v1/y/a.c} {1}]"],
                ["f [{y/a.c} {1}]", "f [{x/a.c} {1}]"],
            ),
            (
                ["f [{a.c} {9}]", "f [{a.c} {20}]"],
                ["f [{a.c} {31}]", "f [{a.c} {20}]"],
            ),
            (["level 1", "level 2"], ["level 2", "level 1"]),
        ] {
            assert_eq!(pairs(&before, &after), crossed, "{before:?}");
        }
    }

    #[test]
    fn loops_are_taken_together_once_their_number_changes() {
        let found = pairs(&["f [{a.c} {9}]"], &["f [{a.c} {5}]", "f [{a.c} {12}]"]);
        assert_eq!(found, [[vec![0], vec![0, 1]]]);
    }
}
