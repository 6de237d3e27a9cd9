//! A profile's metadata: the host's facts, the settings, and what the program adds.

use std::collections::BTreeMap;

use tau_format::{Attribute, Profile};

use super::host_facts;
use super::pairs::{self, Serial};
use crate::measure::clock::{self, Rate};
use crate::measure::probe::overhead;
use crate::measure::{Reading, Recorder};
use crate::run::launch;
use crate::settings;
use crate::sources::gauges;

/// Whether the run had ended when the profile was written: `yes` or `no`.
const FINAL_KEY: &str = "TAU Profile Final";

pub fn mark_final(profile: &mut Profile) {
    let finality = (profile.metadata.iter_mut()).filter(|pair| pair.name == FINAL_KEY);
    finality.for_each(|pair| pair.value = "yes".into());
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
    put("TAU Probe Cost (ns)", &nanos(cost.pair));
    put("TAU Probe Cost Inside Timer (ns)", &nanos(cost.inside));
    if recorder.dropped_probes() > 0 {
        put("TAU Dropped Probes", &recorder.dropped_probes());
    }
    for (metric, percent) in recorder.time_counted() {
        // Rounded down, so that only a whole count shows 100.
        let shown = (percent * 10.0).floor() / 10.0;
        put(
            &format!("TAU Time Counted: {}", metric.name),
            &format!("{shown:.1}%"),
        );
    }
    if let Some(id) = launch::run_id() {
        put("TAU Run", &id);
    }
    put("pid", &std::process::id());
    put("tid", &recorder.kernel_thread());
    for (name, value) in &settings.metadata {
        put(name, value);
    }
    let thread = recorder.thread();
    all.retain(|name, _| !pairs::has(thread, name));
    let (on_calls, plain): (Vec<_>, _) =
        (pairs::of(thread, since).into_iter()).partition(|pair| pair.context.is_some());
    all.extend(plain.into_iter().map(|pair| (pair.name, pair.value)));
    let mut put = |name: &str, value: &dyn ToString| all.insert(name.into(), value.to_string());
    put(FINAL_KEY, &"no");
    // Last, because ParaProf loads nothing unless the first of them is a number.
    put("Starting Timestamp", &rate.timestamp(reading.started));
    put("Ending Timestamp", &rate.timestamp(reading.ended));
    (all.into_iter())
        .map(|(name, value)| Attribute {
            name,
            value,
            context: None,
        })
        .chain(on_calls)
        .collect()
}
