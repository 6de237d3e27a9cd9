//! Measurements handed back through PerfStubs. The arrays come from `malloc`; the strings last.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_uint, c_void};
use std::mem;

use tau_format::{EventRow, Profile, TimerRow, names};

use crate::capi::convert::{self, array, lasting};
use crate::measure::threads;
use crate::output::profile;
use crate::sys::guard;

type Names = *mut *const c_char;

#[repr(C)]
#[derive(Default)]
pub struct TimerData {
    timers: c_uint,
    threads: c_uint,
    metrics: c_uint,
    timer_names: Names,
    metric_names: Names,
    /// By timer, then thread, then metric.
    values: *mut f64,
}

#[repr(C)]
#[derive(Default)]
pub struct CounterData {
    counters: c_uint,
    threads: c_uint,
    names: Names,
    /// Counts, totals, minima, maxima and sums of squares, each by counter and then thread.
    statistics: [*mut f64; 5],
}

#[repr(C)]
#[derive(Default)]
pub struct Metadata {
    count: c_uint,
    names: Names,
    values: Names,
}

fn profiles() -> Vec<Profile> {
    threads::all()
        .into_iter()
        .map(profile::unsampled_profile_of)
        .collect()
}

fn names_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Names {
    array(texts.into_iter().map(lasting))
}

/// For each name, each thread's row if it has one.
fn by_name<'a, Row, Rows: Iterator<Item = (&'a str, &'a Row)>>(
    profiles: &'a [Profile],
    rows: impl Fn(&'a Profile) -> Rows,
) -> BTreeMap<&'a str, Vec<Option<&'a Row>>> {
    let mut table = BTreeMap::new();
    for (thread, profile) in profiles.iter().enumerate() {
        for (name, row) in rows(profile) {
            table
                .entry(name)
                .or_insert_with(|| vec![None; profiles.len()])[thread] = Some(row);
        }
    }
    table
}

fn timer_data() -> TimerData {
    let profiles = profiles();
    let table = by_name(&profiles, |profile| {
        let flat = (profile.timers.iter()).filter(|row| !row.name.contains(names::PATH_SEPARATOR));
        flat.map(|row| (row.name.trim_end_matches(names::THROTTLED_MARK), row))
    });
    let mut metrics = vec!["Calls".to_owned()];
    for metric in profiles.iter().take(1).flat_map(|first| &first.metrics) {
        metrics.extend([format!("Inclusive_{metric}"), format!("Exclusive_{metric}")]);
    }
    let figures = |row: &Option<&TimerRow>| match row {
        Some(row) => {
            let pairs = (row.values.iter()).flat_map(|pair| [pair.inclusive, pair.exclusive]);
            [row.calls as f64].into_iter().chain(pairs).collect()
        }
        None => vec![0.0; metrics.len()],
    };
    TimerData {
        timers: table.len() as c_uint,
        threads: profiles.len() as c_uint,
        metrics: metrics.len() as c_uint,
        timer_names: names_of(table.keys().copied()),
        metric_names: names_of(metrics.iter().map(String::as_str)),
        values: array(table.values().flatten().flat_map(figures)),
    }
}

fn counter_data() -> CounterData {
    let profiles = profiles();
    let table = by_name(&profiles, |profile| {
        (profile.events.iter()).map(|row| (&*row.name, row))
    });
    let statistics: [fn(&EventRow) -> f64; 5] = [
        |row| row.count as f64,
        |row| row.count as f64 * row.mean,
        |row| row.min,
        |row| row.max,
        |row| row.sum_of_squares,
    ];
    CounterData {
        counters: table.len() as c_uint,
        threads: profiles.len() as c_uint,
        names: names_of(table.keys().copied()),
        statistics: statistics
            .map(|of| array(table.values().flatten().map(|row| row.map_or(0.0, of)))),
    }
}

fn metadata() -> Metadata {
    let (mut names, mut values) = (Vec::new(), Vec::new());
    for profile in profiles() {
        for pair in &profile.metadata {
            names.push(lasting(&format!(
                "Thread {}:{}",
                profile.id.thread, pair.name
            )));
            values.push(lasting(&pair.value));
        }
    }
    Metadata {
        count: names.len() as c_uint,
        names: array(names),
        values: array(values),
    }
}

/// Frees the arrays of a result, and empties it.
///
/// # Safety
/// The pointer is null, or to a result that is empty or was filled in here.
unsafe fn release<T: Default, const N: usize>(data: *mut T, arrays: fn(T) -> [*mut c_void; N]) {
    // SAFETY: the caller vouches for it, and the arrays came from `malloc`.
    unsafe {
        for block in data.as_mut().map(mem::take).into_iter().flat_map(arrays) {
            libc::free(block);
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_get_timer_data(data: *mut TimerData) {
    // SAFETY: PerfStubs passes a place for the result.
    unsafe { convert::put(data, || guard::call(timer_data)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_get_counter_data(data: *mut CounterData) {
    // SAFETY: PerfStubs passes a place for the result.
    unsafe { convert::put(data, || guard::call(counter_data)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_get_metadata(data: *mut Metadata) {
    // SAFETY: PerfStubs passes a place for the result.
    unsafe { convert::put(data, || guard::call(metadata)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_free_timer_data(data: *mut TimerData) {
    let arrays = |old: TimerData| {
        [
            old.timer_names.cast(),
            old.metric_names.cast(),
            old.values.cast(),
        ]
    };
    // SAFETY: PerfStubs passes back a result.
    unsafe { release(data, arrays) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_free_counter_data(data: *mut CounterData) {
    let arrays = |old: CounterData| {
        let [counts, totals, minima, maxima, squares] = old.statistics.map(<*mut f64>::cast);
        [old.names.cast(), counts, totals, minima, maxima, squares]
    };
    // SAFETY: PerfStubs passes back a result.
    unsafe { release(data, arrays) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ps_tool_free_metadata(data: *mut Metadata) {
    // SAFETY: PerfStubs passes back a result.
    unsafe { release(data, |old| [old.names.cast(), old.values.cast()]) }
}
