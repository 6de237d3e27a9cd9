//! The figures that a trace's records do not add up to. A throttled timer's later calls are not in it,
//! and a call that was set aside is there in pieces.

use tau_format::trace::definitions::Totals;

use crate::measure::clock::Rate;
use crate::measure::{Detail, Timer, threads};
use crate::sources::sampling::untimed;

/// Of such timers and their callers, each with its thread.
pub fn beyond_records() -> Vec<(u32, &'static Timer, Totals)> {
    let (mut all, rate) = (Vec::new(), Rate::measured());
    let micros = |ticks| rate.micros(ticks).round() as u64;
    for recorder in threads::all() {
        let mut reading = recorder.read(Detail::Totals);
        untimed::add_to(&mut reading, recorder);
        all.extend(reading.beyond_trace().map(|(timer, totals)| {
            let totals = Totals {
                calls: totals.calls,
                child_calls: totals.child_calls,
                exclusive: micros(totals.exclusive),
                inclusive: micros(totals.inclusive),
                is_sampled: untimed::are_sampled(recorder),
            };
            (recorder.thread(), timer, totals)
        }));
    }
    all
}
