//! The call tree that a run's `a => b => c` rows describe.
//!
//! A row holds only the last `TAU_CALLPATH_DEPTH` frames. Where just one row can have led to it, it
//! hangs below that row. Where several can, the profile does not say how to share it out, so it hangs
//! once, below a top-level `… => a => b`. Nothing is estimated, and exclusive values add up to the run.
//!
//! Sampled stacks hang below the timer that was running, and take their time out of its exclusive value.

use rustc_hash::FxHashMap;
use tau_format::TimerKind;
use tau_format::names::PATH_SEPARATOR;
use tau_format::names::samples::BLOCKED_MARK;

use super::samples::Samples;
use super::{Summary, Timer, share};

/// The part of a timer's value by which its paths may fall short of it, as files round them.
const ROUNDING: f64 = 1e-3;

/// Where each node comes with its whole path, more would make a chain's size the square of its depth.
pub const MOST_FRAMES: usize = 256;

#[derive(Clone, Default)]
pub struct Node {
    pub name: String,
    pub depth: usize,
    /// The flat timer's place in the summary. `None` for a function, or for several callers.
    pub timer: Option<usize>,
    /// A sampled function's place among the samples' functions.
    pub function: Option<usize>,
    pub calls: u64,
    /// For a sampled function: how many samples met it here.
    pub samples: Option<u64>,
    pub exclusive: f64,
    pub inclusive: f64,
    /// The exclusive values of the node and all below it.
    pub subtree: f64,
}

/// Parents come before their children, and siblings in order of weight.
pub struct Tree {
    pub nodes: Vec<Node>,
}

pub fn last_frame(path: &str) -> &str {
    path.rsplit_once(PATH_SEPARATOR)
        .map_or(path, |parts| parts.1)
}

impl Tree {
    pub fn of(summary: &Summary, metric: usize) -> Self {
        let (paths, mut nodes): (Vec<&str>, Vec<Node>) = rows(summary, metric).into_iter().unzip();
        let frames = |path: &str| path.matches(PATH_SEPARATOR).count();
        let longest = paths.iter().map(|path| frames(path)).max().unwrap_or(0);

        // By the frames that a child's row would start with: the one row that leads there, if one.
        let mut leads_to: FxHashMap<&str, Option<usize>> = FxHashMap::default();
        for (place, path) in paths.iter().enumerate() {
            let cut = path
                .split_once(PATH_SEPARATOR)
                .filter(|_| frames(path) == longest);
            let context = cut.map_or(*path, |parts| parts.1);
            leads_to
                .entry(context)
                .and_modify(|only| *only = None)
                .or_insert(Some(place));
        }

        let (mut tops, mut children) = (Vec::new(), vec![Vec::new(); nodes.len()]);
        for (place, path) in paths.iter().enumerate() {
            let Some((context, _)) = path.rsplit_once(PATH_SEPARATOR) else {
                tops.push(place);
                continue;
            };
            let parent = *leads_to.entry(context).or_default().get_or_insert_with(|| {
                tops.push(nodes.len());
                nodes.push(Node {
                    name: format!("…{PATH_SEPARATOR}{context}"),
                    ..Node::default()
                });
                children.push(Vec::new());
                nodes.len() - 1
            });
            children[parent].push(place);
        }
        for place in paths.len()..nodes.len() {
            nodes[place].inclusive = children[place]
                .iter()
                .map(|&child| nodes[child].inclusive)
                .sum();
        }
        if let Some(samples) = summary.samples_in(metric) {
            hang_stacks(samples, &paths, &mut nodes, &mut children);
        }
        Self::laid_out(&nodes, tops, children)
    }

    /// Without recursion: a path can be any length.
    fn laid_out(nodes: &[Node], mut tops: Vec<usize>, mut children: Vec<Vec<usize>>) -> Self {
        for siblings in children.iter_mut().chain([&mut tops]) {
            siblings.sort_by(|&a, &b| nodes[b].inclusive.total_cmp(&nodes[a].inclusive));
        }
        let (mut is_placed, mut ordered, mut parents) =
            (vec![false; nodes.len()], Vec::new(), Vec::new());
        // Rows that only lead to each other hang from no top, and follow the rest.
        for top in tops.into_iter().chain(0..nodes.len()) {
            let mut pending = vec![(top, 0, None)];
            while let Some((place, depth, parent)) = pending.pop() {
                if !std::mem::replace(&mut is_placed[place], true) {
                    pending.extend(
                        children[place]
                            .iter()
                            .rev()
                            .map(|&child| (child, depth + 1, Some(ordered.len()))),
                    );
                    ordered.push(Node {
                        depth,
                        subtree: nodes[place].exclusive,
                        ..nodes[place].clone()
                    });
                    parents.push(parent);
                }
            }
        }
        for (place, parent) in parents.into_iter().enumerate().rev() {
            if let Some(parent) = parent {
                ordered[parent].subtree += ordered[place].subtree;
            }
        }
        Self { nodes: ordered }
    }

    /// Each node's depth, name and exclusive value. One that is deeper than `MOST_FRAMES` hangs
    /// below a `…` at that depth.
    pub fn stacks(&self) -> impl Iterator<Item = (usize, &str, f64)> {
        self.nodes.iter().flat_map(|node| {
            let gap = (node.depth > MOST_FRAMES).then_some((MOST_FRAMES, "…", 0.0));
            let depth = node.depth.min(MOST_FRAMES + 1);
            gap.into_iter()
                .chain([(depth, &*node.name, node.exclusive)])
        })
    }

    /// What to tell the user of a tree that is less than the real one.
    pub fn caveat(&self, summary: &Summary) -> Option<&'static str> {
        let has_paths = (self.nodes.iter()).any(|node| node.depth > 0 && node.samples.is_none());
        let has_stacks = self.nodes.iter().any(|node| node.samples.is_some());
        let has_phases = summary
            .timers
            .iter()
            .any(|timer| timer.kind == TimerKind::Phase);
        if !has_paths && has_stacks {
            (self.nodes.iter().filter(|node| node.depth == 0).count() > 1)
                .then_some("Each timer stands at the top, with the stacks that were sampled in its exclusive time. TAU_CALLPATH=1 nests the timers.")
        } else if !has_paths {
            Some("This profile has no call paths. Run with TAU_CALLPATH=1 TAU_CALLPATH_DEPTH=100.")
        } else if has_phases && summary.attribute("TAU_CALLPATH") != Some("on") {
            Some("Timers are grouped by phase, not by caller, so inclusive values overlap.")
        } else {
            (self.nodes.iter().any(|node| node.name.starts_with('…') && node.timer.is_none()))
                .then_some("What is called from several places stands once, under \"…\". A larger TAU_CALLPATH_DEPTH tells the places apart.")
        }
    }
}

/// `paths` names the first of the `nodes`.
fn hang_stacks(
    samples: &Samples,
    paths: &[&str],
    nodes: &mut Vec<Node>,
    children: &mut Vec<Vec<usize>>,
) {
    let by_path: FxHashMap<&str, usize> = paths.iter().copied().zip(0..).collect();
    let mut by_timer: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (place, path) in paths.iter().enumerate() {
        by_timer.entry(last_frame(path)).or_default().push(place);
    }
    for under in &samples.stacks.timers {
        // If the samples do not say on which path their timer ran, its paths share them.
        let hosts = match by_path.get(&*under.timer) {
            Some(place) => std::slice::from_ref(place),
            None => by_timer
                .get(last_frame(&under.timer))
                .map_or(&[][..], Vec::as_slice),
        };
        let room: f64 = hosts
            .iter()
            .map(|&host| nodes[host].exclusive.max(0.0))
            .sum();
        for &host in hosts {
            // A short timer may by chance have more in samples than it took. Then they shrink to fit.
            let own = nodes[host].exclusive.max(0.0);
            let scale = share(own, room.max(under.time));
            let weight = if hosts.len() == 1 {
                1.0
            } else {
                share(own, room)
            };
            nodes[host].exclusive = (own - scale * (under.time - under.own.time())).max(0.0);
            let first = nodes.len();
            for call in &under.calls {
                let mark = if call.is_blocked { BLOCKED_MARK } else { "" };
                children[call.caller.map_or(host, |caller| first + caller)].push(nodes.len());
                children.push(Vec::new());
                nodes.push(Node {
                    name: [&samples.functions[call.function].name, mark].concat(),
                    function: Some(call.function),
                    samples: Some((weight * call.total.count as f64).round() as u64),
                    exclusive: scale * call.own.time,
                    inclusive: scale * call.total.time,
                    ..Node::default()
                });
            }
        }
    }
}

/// The path rows; and as top-level rows, the calls of each timer that no path accounts for.
fn rows(summary: &Summary, metric: usize) -> Vec<(&str, Node)> {
    let of_kind = |is_wanted: fn(TimerKind) -> bool| {
        (summary.timers.iter().enumerate()).filter(move |(_, timer)| is_wanted(timer.kind))
    };
    let node = |timer: &Timer, flat: Option<usize>| Node {
        name: last_frame(&timer.name).into(),
        timer: flat,
        calls: timer.calls,
        exclusive: timer.values[metric].exclusive.total,
        inclusive: timer.values[metric].inclusive.total,
        ..Node::default()
    };
    let mut tops: Vec<_> = of_kind(TimerKind::is_flat)
        .map(|(place, timer)| (&*timer.name, node(timer, Some(place))))
        .collect();
    let by_name: FxHashMap<&str, usize> = tops
        .iter()
        .enumerate()
        .map(|(place, top)| (top.0, place))
        .collect();
    let mut rows = Vec::new();
    for (_, timer) in of_kind(TimerKind::is_path) {
        let mut path = node(timer, None);
        if let Some(&place) = by_name.get(last_frame(&timer.name)) {
            let top = &mut tops[place].1;
            path.timer = top.timer;
            top.calls = top.calls.saturating_sub(path.calls);
            top.exclusive = (top.exclusive - path.exclusive).max(0.0);
            top.inclusive = (top.inclusive - path.inclusive).max(top.exclusive);
        }
        rows.push((&*timer.name, path));
    }
    // A call that goes on in another thread has time there, but is not counted again.
    let is_left = |node: &Node| {
        let timer = node.timer.map(|place| &summary.timers[place]);
        let whole = timer.map_or(0.0, |timer| timer.values[metric].exclusive.total);
        node.calls > 0 || node.exclusive > ROUNDING * whole
    };
    rows.extend(tops.into_iter().filter(|top| is_left(&top.1)));
    rows
}
