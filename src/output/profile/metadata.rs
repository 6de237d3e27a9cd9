//! A profile's metadata: the host's facts, the settings, and what the program adds.

use std::collections::BTreeMap;

use tau_format::names::openmp::THREAD_NUMBER_KEY;
use tau_format::runs::{Ending, keys};
use tau_format::{Attribute, Profile, throttling};

use super::host_facts;
use super::pairs::{self, Serial};
use crate::measure::clock::{self, Rate};
use crate::measure::probe::overhead;
use crate::measure::{Reading, Recorder};
use crate::sources::{gauges, openmp, sampling};
use crate::sys::cell::Link;
use crate::{run, settings};

static ENDING: Link<String> = Link::none();

/// For the final profiles from now on.
pub fn note_ending(ending: &Ending) {
    let text = (*ending != Ending::Withdrawn).then(|| &*Box::leak(Box::new(ending.to_string())));
    ENDING.set(text);
}

pub fn mark_final(profile: &mut Profile) {
    let finality = (profile.metadata.iter_mut()).filter(|pair| pair.name == keys::FINAL);
    finality.for_each(|pair| pair.value = "yes".into());
    (profile.metadata).extend(
        ENDING
            .get()
            .map(|ending| Attribute::new(keys::ENDING, ending)),
    );
}

/// Of the program's own pairs, it has those that were set from `since` on.
pub(super) fn of(recorder: &Recorder, reading: &Reading, since: Serial) -> Vec<Attribute> {
    let (settings, rate, cost) = (settings::get(), Rate::measured(), overhead::measured());
    let nanos = |ticks: f64| format!("{:.1}", ticks * rate.micros_per_tick() * 1e3);
    let mut all: BTreeMap<String, String> = BTreeMap::new();
    let mut put = |name: &str, value: &dyn ToString| all.insert(name.into(), value.to_string());
    for fact in host_facts::all() {
        put(&fact.name, &fact.value);
    }
    for (name, value) in &settings.in_force {
        put(name, value);
    }
    put("TAU_INTERRUPT_INTERVAL", &gauges::interval().as_secs_f64());
    put(
        "TAU Clock",
        &if clock::uses_counter() {
            "tick counter"
        } else {
            "monotonic"
        },
    );
    put(throttling::PROBE_COST_KEY, &nanos(cost.pair));
    put("TAU Probe Cost Inside Timer (ns)", &nanos(cost.inside));
    if recorder.dropped_probes() > 0 {
        put("TAU Dropped Probes", &recorder.dropped_probes());
    }
    if reading.has_untimed_calls() {
        let time = match sampling::untimed::are_sampled(recorder) {
            true => throttling::TIME_IS_SAMPLED,
            false => throttling::TIME_IS_IN_CALLERS,
        };
        put(throttling::THROTTLED_TIME_KEY, &time);
    }
    for (metric, percent) in recorder.time_counted() {
        // Rounded down, so that only a whole count shows 100.
        let shown = (percent * 10.0).floor() / 10.0;
        put(
            &format!("TAU Time Counted: {}", metric.name),
            &format!("{shown:.1}%"),
        );
    }
    openmp::thread_number(recorder).map(|number| put(THREAD_NUMBER_KEY, &number));
    settings.label.as_ref().map(|label| put(keys::LABEL, label));
    run::ranks().map(|ranks| put(keys::RANKS, &ranks));
    put("pid", &std::process::id());
    put("tid", &recorder.kernel_thread());
    for (name, value) in &settings.metadata {
        put(name, value);
    }
    let thread = recorder.thread();
    // Readers tell processes apart by it.
    if pairs::has(thread, "pid") || settings.metadata.iter().any(|(name, _)| name == "pid") {
        put(keys::PROCESS, &std::process::id());
    }
    all.retain(|name, _| !pairs::has(thread, name));
    let (on_calls, plain): (Vec<_>, _) =
        (pairs::of(thread, since).into_iter()).partition(|pair| pair.context.is_some());
    all.extend(plain.into_iter().map(|pair| (pair.name, pair.value)));
    let mut put = |name: &str, value: &dyn ToString| all.insert(name.into(), value.to_string());
    // Last, because ParaProf loads nothing unless the first of them is a number.
    put("Starting Timestamp", &rate.timestamp(reading.started));
    put("Ending Timestamp", &rate.timestamp(reading.ended));
    // These lead, since a file's first bytes have to say whose it is.
    all.retain(|name, _| ![keys::ID, keys::FINAL].contains(&name.trim()));
    let id = run::id().map(|id| Attribute::new(keys::ID, id));
    let sorted = all.into_iter().map(|(name, value)| Attribute {
        name,
        value,
        context: None,
    });
    (id.into_iter().chain([Attribute::new(keys::FINAL, "no")]))
        .chain(sorted)
        .chain(on_calls)
        .collect()
}
