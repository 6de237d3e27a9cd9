//! A profile's metadata: the host's facts, the settings, and what the program adds.

use std::collections::BTreeMap;

use tau_format::{Attribute, Profile};

use super::host_facts;
use crate::measure::clock::{self, Rate};
use crate::measure::probe::overhead;
use crate::measure::{Reading, Recorder};
use crate::run::launch;
use crate::settings;
use crate::sources::gauges;
use crate::sys::heap;
use crate::sys::lock::Shared;

/// Whether the run had ended when the profile was written: `yes` or `no`.
const FINAL_KEY: &str = "TAU Profile Final";

/// The program's pairs, by thread and name. As in TAU, thread 0's go into every thread's profile.
static PAIRS: Shared<BTreeMap<(u32, String), String>> = Shared::new(BTreeMap::new());

pub fn set(thread: u32, name: String, value: String) {
    heap::require_room();
    PAIRS.with(|pairs| pairs.insert((thread, name), value));
}

/// The other threads' numbers will be given out anew.
pub(super) fn restart_in_child() {
    PAIRS.try_with(|pairs| pairs.retain(|key, _| key.0 == 0));
}

pub fn mark_final(profile: &mut Profile) {
    let finality = (profile.metadata.iter_mut()).filter(|pair| pair.name == FINAL_KEY);
    finality.for_each(|pair| pair.value = "yes".into());
}

pub(super) fn of(recorder: &Recorder, reading: &Reading) -> Vec<Attribute> {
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
    if let Some(id) = launch::run_id() {
        put("TAU Run", &id);
    }
    put("pid", &std::process::id());
    put("tid", &recorder.kernel_thread());
    for (name, value) in &settings.metadata {
        put(name, value);
    }
    PAIRS.try_with(|pairs| {
        for thread in [0, recorder.thread()] {
            for ((_, name), value) in
                pairs.range((thread, String::new())..(thread + 1, String::new()))
            {
                put(name, value);
            }
        }
    });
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
        .collect()
}
