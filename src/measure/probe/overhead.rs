//! What a probe costs on this machine, measured on a recorder that nobody sees.

use std::hint::black_box;

use super::{Declined, Probe};
use crate::measure::names::registry;
use crate::measure::recorder::graph::Edge;
use crate::measure::{Owner, Timer, clock};
use crate::settings::Rules;
use crate::sys::cell::Link;

/// In ticks, for a start and a stop with nothing between them.
#[derive(Clone, Copy, Default)]
pub struct Overhead {
    /// What the pair adds to the run.
    pub pair: f64,
    /// The part of it that the timer itself shows.
    pub inside: f64,
}

/// Not a `OnceLock`, which a signal or a fork could find half filled. Measuring twice is harmless.
fn once<T: Copy>(known: &Link<T>, measure: impl FnOnce() -> Option<T>) -> Option<T> {
    if known.get().is_none() {
        known.set(Some(Box::leak(Box::new(measure()?))));
    }
    known.get().copied()
}

pub fn measured() -> Overhead {
    const PAIRS: u64 = 128;
    static MEASURED: Link<Overhead> = Link::none();
    let measure = || {
        let bench = Bench::new(Owner::unlisted(Rules::default()))?;
        let (whole, inside) = median(|| {
            let (inside_before, before) = (bench.edge.ticks.get(), clock::now());
            (0..PAIRS).for_each(|_| bench.pair());
            (
                clock::now().saturating_sub(before),
                bench.edge.ticks.get() - inside_before,
            )
        });
        Some(Overhead {
            pair: whole as f64 / PAIRS as f64,
            inside: inside as f64 / PAIRS as f64,
        })
    };
    once(&MEASURED, measure).unwrap_or_default()
}

/// The first rounds are cold, and any one may be interrupted.
fn median<T: Ord + Copy>(mut round: impl FnMut() -> T) -> T {
    let mut rounds: [T; 7] = std::array::from_fn(|_| round());
    rounds.sort_unstable();
    rounds[rounds.len() / 2]
}

struct Bench {
    owner: Owner,
    edge: &'static Edge,
}

impl Bench {
    fn new(owner: Owner) -> Option<Self> {
        let timer = registry::unlisted();
        start(owner, timer, true);
        stop(owner, timer);
        let edge = owner.recorder().stack.top().edge.get().to.edge_to(timer)?;
        Some(Self { owner, edge })
    }

    fn pair(&self) {
        let (owner, timer) = black_box((self.owner, self.edge.to.timer()));
        start(owner, timer, true);
        stop(owner, timer);
    }
}

/// As `probe::start`, for a given recorder and whatever the switches say.
#[inline(never)]
pub fn start(owner: Owner, timer: &'static Timer, runs: bool) {
    let quickly = |probe: Probe| {
        let start = || probe.start::<false>(timer, || Some(timer), |_| runs);
        start().or_else(|| {
            probe
                .prepare_recursion::<false>(timer)
                .and_then(|()| start())
        })
    };
    if Probe::of(owner).and_then(quickly).is_none() {
        owner.with_session(|session| session.start_as(timer, runs, false));
    }
}

#[inline(never)]
pub fn stop(owner: Owner, timer: &'static Timer) {
    match Probe::of(owner).map(|probe| probe.stop::<false>(timer)) {
        Some(Ok(())) => {}
        Some(Err(Declined::At(now))) => {
            _ = owner.with_session(|session| session.stop_innermost_at(now))
        }
        _ => _ = owner.with_session(|session| session.stop(timer)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_measured_while_the_registry_is_in_use() {
        let owner = Owner::unlisted(Rules::default());
        assert!(registry::with_exclusions(|_| Bench::new(owner).is_some()));
    }
}
