//! The threads of a status, from their recorders and their latest samples. None of them is stopped.

use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use tau_format::status::{Status, Thread};

use super::mpi;
use super::recent::{self, Spot, Totals};
use crate::measure::{Node, Recorder, threads};
use crate::output::profile::sample_frames::{Frames, Name};
use crate::sources::sampling::latest::{self, Latest};
use crate::sources::sampling::reading::Step;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::cpu_timer::Clock;
use crate::sys::{host, process};

const MOST_THREADS: usize = 1024;
/// Of each, the innermost.
const MOST_TIMERS: usize = 16;
const MOST_CALLERS: usize = 63;
const MOST_HOT: usize = 16;

/// Returns the totals that the next status is to be given.
pub fn add_to(status: &mut Status, earlier: Option<&Totals>) -> Totals {
    (CALLBACKS.before_reading)();
    let mut totals = Totals {
        taken_at: host::clock_nanos(libc::CLOCK_MONOTONIC),
        ..Totals::default()
    };
    status.window = match earlier {
        Some(earlier) => Duration::from_nanos(totals.taken_at.saturating_sub(earlier.taken_at)),
        None => process::age(),
    };
    let at_start = Totals::default();
    let earlier = earlier.unwrap_or(&at_start);
    let sampled = latest::of_living_threads();
    let mut recorders = threads::all();
    recorders.retain(|recorder| !recorder.has_ended());
    let mut stacks = Vec::new();
    for (id, recorder, latest) in joined(&recorders, &sampled).take(MOST_THREADS) {
        // A task's recorder has no thread, and a thread may have gone without a word.
        let Some(cpu) = Clock::Whole.read(id) else {
            continue;
        };
        totals.cpu.insert(id, cpu);
        let mut thread = Thread {
            id,
            cpu: Duration::from_nanos(cpu.saturating_sub(*earlier.cpu.get(&id).unwrap_or(&0))),
            asleep: latest.and_then(|latest| latest.asleep),
            ..Thread::default()
        };
        if let Some(recorder) = recorder {
            let timers = recorder.running_now().into_iter().skip(1).rev();
            let texts = timers.map(|timer| timer.label().text().trim_end().into());
            thread.timers = texts.take(MOST_TIMERS).collect();
            let call = mpi::current_call(recorder);
            // A short call may be over, and its sample still be the latest.
            let sampled_call = || mpi::call(latest?.row?.timer(), None);
            let polling = totals.add_timers(recorder, !sampled.is_empty(), earlier);
            thread.call = polling.or(call).or_else(sampled_call);
        }
        status.threads.push(thread);
        stacks.push(latest);
    }
    latest::each_running_place(|row: Option<&'static Node>, code, nanos| {
        let call = row.and_then(|row| mpi::name_of(row.timer()));
        let spot = call.map_or(Spot::Code(code), Spot::Timer);
        *totals.spots.entry(spot).or_default() += nanos;
    });
    status.in_mpi = totals.most_in_mpi_since(earlier).min(status.window);
    add_names(status, &stacks, &totals.spots_since(earlier));
    totals
}

/// Each thread once, in the order of their recorders.
fn joined<'a>(
    recorders: &'a [&'static Recorder],
    sampled: &'a [Latest],
) -> impl Iterator<Item = (u32, Option<&'static Recorder>, Option<&'a Latest>)> {
    let by_id = FxHashMap::from_iter(sampled.iter().map(|latest| (latest.id, latest)));
    let probed = recorders
        .iter()
        .map(|&it| (it.kernel_thread() as u32, Some(it)));
    let mut seen = FxHashSet::default();
    (probed.chain(sampled.iter().map(|latest| (latest.id, None))))
        .filter(move |thread| seen.insert(thread.0))
        .map(move |(id, recorder)| (id, recorder, by_id.get(&id).copied()))
}

fn add_names(status: &mut Status, stacks: &[Option<&Latest>], spots: &[(Spot, u64)]) {
    /// Of the recent time, this part may go without its functions' names.
    const UNNAMED_PART: u64 = 100;
    let mut weights = FxHashMap::from_iter(spots.iter().filter_map(|spot| match spot.0 {
        Spot::Code(code) => Some((code, spot.1)),
        Spot::Timer(_) => None,
    }));
    let spare = spots.iter().map(|spot| spot.1).sum::<u64>() / UNNAMED_PART;
    for latest in stacks.iter().flatten() {
        let mut code = latest.steps.iter().rev().filter_map(Step::code);
        // A thread that runs is nearly always at a new address, which the reader can name.
        if let Some(leaf) = latest.asleep.is_none().then(|| code.next()).flatten() {
            weights.entry(leaf).or_default();
        }
        weights.extend(code.map(|code| (code, u64::MAX)));
    }
    let mut frames = Frames::recalled(&weights, spare, MOST_CALLERS);
    let mut places = FxHashMap::<Name, usize>::default();
    for (thread, latest) in status.threads.iter_mut().zip(stacks) {
        let Some(latest) = latest.filter(|latest| !latest.steps.is_empty()) else {
            continue;
        };
        let leaf = latest.steps.last().and_then(Step::code);
        if let Some(code) = leaf.filter(|_| latest.asleep.is_none()) {
            thread.function = frames.function_at(code).into();
        }
        let names = frames.names_of(&latest.steps, latest.asleep.is_some(), false);
        let place = |name: Name| {
            *places.entry(name).or_insert_with(|| {
                status.frames.push(frames.text(name).into());
                status.frames.len() - 1
            })
        };
        thread.stack = names.into_iter().rev().map(place).collect();
    }
    let named = spots.iter().map(|&(spot, nanos)| match spot {
        Spot::Timer(name) => (name, nanos),
        Spot::Code(code) => (frames.function_at(code), nanos),
    });
    let hot = recent::hottest(named, MOST_HOT).into_iter();
    status.hot =
        Vec::from_iter(hot.map(|(name, nanos)| (Duration::from_nanos(nanos), name.into())));
}
