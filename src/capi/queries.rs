//! Reading measurements back. Running timers are counted up to now. Arrays come from `malloc` and
//! are the caller's to free; the strings in them are the library's, and last.

use std::ffi::{c_char, c_int, c_long, c_void};
use std::ptr;

use rustc_hash::FxHashMap;
use tau_format::{EventRow, names};

use super::convert::{self, Handled, array, lasting, put};
use super::dumps::own_recorder;
use crate::measure::names::{event, registry};
use crate::measure::{Detail, Timer, tasks};
use crate::output::profile::{self, Figures, Selection};
use crate::sys::guard;

/// All zero for a timer that the thread has not run.
unsafe fn figures(handle: *mut c_void, thread: c_int, needs_values: bool) -> Figures {
    let find = || {
        // SAFETY: the interface's contract.
        let timer = unsafe { Timer::from_handle(handle) }?;
        own_recorder();
        Some(profile::timer_figures(
            tasks::recorder(thread)?,
            timer,
            needs_values,
        ))
    };
    find().unwrap_or_else(Figures::zero)
}

unsafe fn put_values(place: *mut f64, values: &[f64]) {
    if place.is_null() {
        return convert::report_null("the place for a result");
    }
    // SAFETY: the interface's contract: the array has room for each counter.
    unsafe { place.copy_from_nonoverlapping(values.as_ptr(), values.len()) }
}

/// Gives how often the thread has called the timer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_calls(handle: *mut c_void, calls: *mut c_long, thread: c_int) {
    // SAFETY: the interface's contract.
    guard::call(|| unsafe { put(calls, || figures(handle, thread, false).calls as c_long) });
}

/// Gives how many calls of other timers were made directly inside the timer, on the thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_child_calls(
    handle: *mut c_void,
    calls: *mut c_long,
    thread: c_int,
) {
    // SAFETY: the interface's contract.
    guard::call(|| unsafe {
        put(calls, || {
            figures(handle, thread, false).child_calls as c_long
        })
    });
}

/// Gives the timer's inclusive value on the thread, one for each counter. Times are microseconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_inclusive_values(
    handle: *mut c_void,
    values: *mut f64,
    thread: c_int,
) {
    // SAFETY: the interface's contract.
    guard::call(|| unsafe { put_values(values, &figures(handle, thread, true).inclusive) });
}

/// As Tau_get_inclusive_values, without the timers that it called.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_exclusive_values(
    handle: *mut c_void,
    values: *mut f64,
    thread: c_int,
) {
    // SAFETY: the interface's contract.
    guard::call(|| unsafe { put_values(values, &figures(handle, thread, true).exclusive) });
}

unsafe fn put_names(
    list: *mut *mut *const c_char,
    count: *mut c_int,
    names: impl FnOnce() -> Vec<String>,
) {
    guard::call(|| {
        let names = names();
        // SAFETY: the interface's contract.
        unsafe {
            put(list, || array(names.iter().map(|name| lasting(name))));
            put(count, || convert::int(names.len() as u64));
        }
    });
}

/// Gives the names of the counters, in the order of every array of values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_counter_info(names: *mut *mut *const c_char, count: *mut c_int) {
    // SAFETY: the interface's contract.
    unsafe { put_names(names, count, profile::metric_names) }
}

/// The same as Tau_get_counter_info.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_counter_names(names: *mut *mut *const c_char, count: *mut c_int) {
    // SAFETY: the interface's contract.
    unsafe { Tau_get_counter_info(names, count) }
}

/// Fills the caller's array with the names of the counters, and with NULL after them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_the_counter_names(names: *mut *const c_char, room: c_int) {
    if names.is_null() {
        return convert::report_null("the place for a result");
    }
    guard::call(|| {
        let counters = profile::metric_names();
        let padded =
            (counters.iter().map(|name| lasting(name))).chain(std::iter::repeat(ptr::null()));
        for (index, name) in padded.take(room.max(0) as usize).enumerate() {
            // SAFETY: the interface's contract: the array has `room` entries.
            unsafe { names.add(index).write(name) };
        }
    });
}

/// Gives the names of all timers, without their types, in order of creation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_the_function_list(names: *mut *mut *const c_char, count: *mut c_int) {
    let all = || {
        registry::all()
            .iter()
            .map(|timer| timer.label().name().into())
            .collect()
    };
    // SAFETY: the interface's contract.
    unsafe { put_names(names, count, all) }
}

/// The same as Tau_the_function_list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_theFunctionList(names: *mut *mut *const c_char, count: *mut c_int) {
    // SAFETY: the interface's contract.
    unsafe { Tau_the_function_list(names, count) }
}

/// The calling thread's figures for a name. Timers that differ only in type are added up.
fn figures_by_name(name: &[u8]) -> Figures {
    let mut sum = Figures::zero();
    if let Some(recorder) = own_recorder() {
        let timers = registry::answering_to(&Selection::key_of_given(name));
        (timers.into_iter())
            .for_each(|timer| sum.add(&profile::timer_figures(recorder, timer, true)));
    }
    sum
}

/// Gives the calling thread's figures for the named timers: `exclusive[timer][counter]` and so on.
/// A timer that it has not run gets zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_function_values(
    names: *mut *const c_char,
    count: c_int,
    exclusive: *mut *mut *mut f64,
    inclusive: *mut *mut *mut f64,
    calls: *mut *mut c_int,
    child_calls: *mut *mut c_int,
    counter_names: *mut *mut *const c_char,
    counter_count: *mut c_int,
) {
    // SAFETY: the interface's contract.
    guard::call(|| unsafe {
        let all: Vec<Figures> = convert::names(names, count)?
            .into_iter()
            .map(figures_by_name)
            .collect();
        put(exclusive, || {
            array(all.iter().map(|one| array(one.exclusive.iter().copied())))
        });
        put(inclusive, || {
            array(all.iter().map(|one| array(one.inclusive.iter().copied())))
        });
        put(calls, || {
            array(all.iter().map(|one| convert::int(one.calls)))
        });
        put(child_calls, || {
            array(all.iter().map(|one| convert::int(one.child_calls)))
        });
        Tau_get_counter_info(counter_names, counter_count);
        Some(())
    });
}

fn own_event_rows(detail: Detail) -> Vec<EventRow> {
    let reading = own_recorder().map(|recorder| profile::read(recorder, detail));
    reading
        .map(|reading| profile::event_rows(&reading))
        .unwrap_or_default()
}

/// Rows that include those with these names. Unless all are events' own, that takes every row.
fn own_rows_with(wanted: &[&[u8]]) -> Vec<EventRow> {
    let event = |name: &&[u8]| event::only_one(&names::identity(&names::event(name)));
    let Some(mut events) = wanted.iter().map(event).collect::<Option<Vec<_>>>() else {
        return own_event_rows(Detail::Everything);
    };
    events.sort_by_key(|event| event.hash);
    events.dedup_by_key(|event| event.hash);
    (events.into_iter())
        .flat_map(|event| own_event_rows(Detail::Event(event)))
        .collect()
}

/// Gives the names of all events in order of creation, then the calling thread's context rows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_event_names(names: *mut *mut *const c_char, count: *mut c_int) {
    guard::call(|| {
        let rows = own_event_rows(Detail::Everything);
        let mut seen = rustc_hash::FxHashSet::default();
        let all: Vec<*const c_char> = (event::all().into_iter().map(|event| event.name()))
            .chain(rows.iter().map(|row| &*row.name))
            .map(lasting)
            .filter(|name| seen.insert(*name))
            .collect();
        // SAFETY: the interface's contract.
        unsafe {
            put(count, || convert::int(all.len() as u64));
            put(names, || array(all));
        }
    });
}

/// Gives the calling thread's statistics for the named events, in the order of the names. An event
/// with no values gets zeros.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_event_vals(
    names: *mut *const c_char,
    count: c_int,
    samples: *mut *mut c_int,
    max: *mut *mut f64,
    min: *mut *mut f64,
    mean: *mut *mut f64,
) {
    // SAFETY: the interface's contract.
    unsafe { Tau_get_event_statistics(names, count, samples, max, min, mean, ptr::null_mut()) }
}

/// As Tau_get_event_vals, with the sums of squares too, unless `sum_of_squares` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_get_event_statistics(
    names: *mut *const c_char,
    count: c_int,
    samples: *mut *mut c_int,
    max: *mut *mut f64,
    min: *mut *mut f64,
    mean: *mut *mut f64,
    sum_of_squares: *mut *mut f64,
) {
    // SAFETY: the interface's contract.
    guard::call(|| unsafe {
        let wanted = convert::names(names, count)?;
        let mut merged = tau_format::Profile {
            events: own_rows_with(&wanted),
            ..Default::default()
        };
        merged.normalize();
        let rows: FxHashMap<_, _> = (merged
            .events
            .iter()
            .map(|row| (names::identity(&row.name), row)))
        .collect();
        let find = |name: &[u8]| rows.get(&*names::identity(&names::event(name))).copied();
        let found: Vec<Option<&EventRow>> = wanted.into_iter().map(find).collect();
        let column = |of: fn(&EventRow) -> f64| array(found.iter().map(|row| row.map_or(0.0, of)));
        put(samples, || {
            array(
                found
                    .iter()
                    .map(|row| row.map_or(0, |row| convert::int(row.count))),
            )
        });
        put(max, || column(|row| row.max));
        put(min, || column(|row| row.min));
        put(mean, || column(|row| row.mean));
        if !sum_of_squares.is_null() {
            put(sum_of_squares, || column(|row| row.sum_of_squares));
        }
        Some(())
    });
}
