//! What a probe costs on this machine, measured on a recorder that nobody sees.

use std::hint::black_box;

use super::fast::Declined;
use super::graph::known_edge;
use super::timer::Timer;
use super::{Owner, Rules, clock};
use crate::sys::cell::Link;

/// In ticks, for a start and a stop with nothing between them.
#[derive(Clone, Copy, Default)]
pub struct Overhead {
    /// What the pair adds to the run.
    pub pair: f64,
    /// The part of it that the timer itself shows.
    pub inside: f64,
}

pub fn measured() -> Overhead {
    // Not a `OnceLock`, which a signal or a fork could find half filled. Measuring twice is harmless.
    static MEASURED: Link<Overhead> = Link::none();
    *MEASURED.get().unwrap_or_else(|| {
        let overhead = &*Box::leak(Box::new(measure()));
        MEASURED.set(Some(overhead));
        overhead
    })
}

fn measure() -> Overhead {
    const ROUNDS: usize = 7;
    const PAIRS: u64 = 128;

    let owner = Owner::unlisted(Rules::default());
    let timer = Timer::unlisted();
    pair(owner, timer);
    let root = owner.recorder.stack.observe().0[0].edge.get();
    let Some(edge) = known_edge(root.to, timer) else {
        return Overhead::default();
    };
    let mut rounds: [(u64, u64); ROUNDS] = std::array::from_fn(|_| {
        let (inside_before, before) = (edge.ticks.get(), clock::now());
        for _ in 0..PAIRS {
            pair(black_box(owner), black_box(timer));
        }
        (
            clock::now().saturating_sub(before),
            edge.ticks.get() - inside_before,
        )
    });
    // The median, since the first rounds are cold and any one may be interrupted.
    rounds.sort_unstable();
    let (whole, inside) = rounds[ROUNDS / 2];
    Overhead {
        pair: whole as f64 / PAIRS as f64,
        inside: inside as f64 / PAIRS as f64,
    }
}

fn pair(owner: Owner, timer: &'static Timer) {
    start(owner, timer, true);
    stop(owner, timer);
}

/// As `probe::start`, for a given recorder and whatever the switches say.
#[inline(never)]
pub(super) fn start(owner: Owner, timer: &'static Timer, runs: bool) {
    if owner.try_start(timer, runs).is_none()
        && (!runs || owner.try_start_again(timer).is_none())
        && let Some(mut session) = owner.enter()
    {
        session.start_as(timer, runs, false);
    }
}

#[inline(never)]
pub(super) fn stop(owner: Owner, timer: &'static Timer) {
    if let Err(declined) = owner.try_stop(timer)
        && let Some(mut session) = owner.enter()
    {
        match declined {
            Declined::At(now) => session.stop_top(Some(now)),
            Declined::Untouched => session.stop(timer),
        }
    }
}
