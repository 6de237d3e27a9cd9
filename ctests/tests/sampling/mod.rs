//! The sampler: where it says the time went, and that the program does not notice it.

mod arrivals;
mod scripts;
mod shares;
mod unnoticed;

use tau_format::Profile;
use tau_format::names::samples::{Frame, Stack};

use crate::harness::{Launch, Link, Program, stage};

fn tool(name: &str) -> String {
    format!("{}/bin/{name}", stage().display())
}

/// Nothing of ours is in it.
fn plain(program: Program) -> Program {
    program.flags(&["-UPROFILING_ON"]).links(&[Link::Without])
}

fn launched(program: Program, case: &str, flags: &[&str]) -> Launch {
    let tauprof = tool("tauprof");
    (plain(program).case(case)).under(&[&[&*tauprof, "run"], flags].concat())
}

/// Of the stacks that have these functions in this order.
fn milliseconds_in(profile: &Profile, functions: &[&str]) -> f64 {
    let has_all = |stack: Stack| {
        let mut frames = stack.frames().filter_map(Frame::parse);
        (functions.iter()).all(|&wanted| frames.any(|frame| frame.function == wanted))
    };
    (profile.timers.iter())
        .filter(|row| Stack::parse(&row.name).is_some_and(has_all))
        .map(|row| row.values[0].exclusive / 1e3)
        .sum()
}

/// A sample may fall on either side of each end, and on a busy machine a tick may be missed.
#[track_caller]
fn spends(profile: &Profile, functions: &[&str], milliseconds: f64) {
    let found = milliseconds_in(profile, functions);
    assert!(
        (found - milliseconds).abs() <= 45.0,
        "{functions:?} has {found} ms, not {milliseconds}"
    );
}

fn has_samples(profile: &Profile) -> bool {
    profile.timers.iter().any(|row| row.is_sample())
}
