//! Which of a recorder's rows concern a timer or an event. The first query makes the index, and
//! each later one adds what is new, so a program that asks nothing pays nothing.

use std::ptr;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::measure::recorder::graph::Edge;
use crate::measure::recorder::paths::Series;
use crate::measure::{Event, Recorder, Timer};
use crate::sys::cell::{List, Listed};
use crate::sys::lock::Shared;

/// Rows by the hash of a timer or an event, which is unique.
struct Rows<T: 'static> {
    newest: Option<&'static T>,
    by_hash: FxHashMap<u32, SmallVec<[&'static T; 2]>>,
}

#[derive(Default)]
struct Index {
    edges: Rows<Edge>,
    /// The hash of each node's timer.
    node_timers: Vec<u32>,
    series: Rows<Series>,
}

/// By the recorder's address.
static INDEXES: Shared<FxHashMap<usize, Index>> =
    Shared::new(FxHashMap::with_hasher(FxBuildHasher));

impl<T> Default for Rows<T> {
    fn default() -> Self {
        Self {
            newest: None,
            by_hash: FxHashMap::default(),
        }
    }
}

impl<T: Listed> Rows<T> {
    /// `hashes` is given each new row, oldest first.
    fn of(
        &mut self,
        wanted: u32,
        list: &List<T>,
        mut hashes: impl FnMut(&T) -> [Option<u32>; 2],
    ) -> Vec<&'static T> {
        let is_new = |row: &&T| self.newest.is_none_or(|known| !ptr::eq(known, *row));
        let new: Vec<&T> = list.newest_first().take_while(is_new).collect();
        for row in new.into_iter().rev() {
            (hashes(row).into_iter().flatten())
                .for_each(|hash| self.by_hash.entry(hash).or_default().push(row));
            self.newest = Some(row);
        }
        self.by_hash
            .get(&wanted)
            .map_or_else(Vec::new, |rows| rows.to_vec())
    }
}

fn with<R>(recorder: &Recorder, work: impl FnOnce(&mut Index) -> R) -> R {
    INDEXES.with(|all| work(all.entry(ptr::from_ref(recorder).addr()).or_default()))
}

/// Those into the timer's rows and out of them, oldest first.
pub fn edges_of(recorder: &Recorder, timer: &Timer) -> Vec<&'static Edge> {
    with(
        recorder,
        |Index {
             edges, node_timers, ..
         }| {
            edges.of(timer.hash, recorder.edges, |edge| {
                let callee = edge.to.timer().hash;
                if edge.to.index as usize == node_timers.len() {
                    node_timers.push(callee);
                }
                let caller = node_timers.get(edge.from as usize).copied();
                [Some(callee), caller.filter(|&caller| caller != callee)]
            })
        },
    )
}

pub fn series_of(recorder: &Recorder, event: &Event) -> Vec<&'static Series> {
    let hashes = |series: &Series| [Some(series.event.get().hash), None];
    with(recorder, |index| {
        index.series.of(event.hash, &recorder.series, hashes)
    })
}
