//! Memory use and load as events: on the spot, and periodically from the background thread.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use crate::measure::names::event::BuiltIn;
use crate::measure::{heap_size, probe, tasks, threads};
use crate::sys::callbacks::CALLBACKS;
use crate::sys::{descriptors, files, host, memory};
use crate::{settings, warn_once};

const KB: f64 = 1024.0;

/// A quantity that can be tracked.
pub struct Gauge {
    event: BuiltIn,
    read: fn() -> Option<f64>,
    /// Whether a value taken on the spot is also recorded with its stack.
    in_context: bool,
    enabled: AtomicBool,
    periodic: AtomicBool,
}

pub static HEAP: Gauge = Gauge::new("Heap Memory Used (KB)", false, || {
    Some(memory::heap_bytes()? as f64 / KB)
});
pub static HEADROOM: Gauge = Gauge::new("Memory Headroom Left (MB)", true, || {
    Some((memory::headroom_bytes()? >> 20) as f64)
});
pub static RESIDENT: Gauge = Gauge::new("Memory Footprint (VmRSS) (KB)", true, || {
    Some(memory::status_bytes("VmRSS")? as f64 / KB)
});
pub static PEAK_RESIDENT: Gauge = Gauge::new(
    "Peak Memory Usage Resident Set Size (VmHWM) (KB)",
    true,
    || Some(memory::status_bytes("VmHWM")? as f64 / KB),
);
pub static LOAD: Gauge = Gauge::new("System load", true, || {
    files::text("/proc/loadavg").split(' ').next()?.parse().ok()
});

static GAUGES: [&Gauge; 5] = [&HEAP, &HEADROOM, &RESIDENT, &PEAK_RESIDENT, &LOAD];

/// Recorded with a footprint that is taken on the spot. The switches are the calling thread's.
pub static SCHEDULING: [Gauge; 3] = [
    Gauge::new("Threads", true, || {
        Some(descriptors::other_threads()?.into())
    }),
    Gauge::new("Voluntary Context Switches", true, || {
        Some(host::thread_usage().ru_nvcsw as f64)
    }),
    Gauge::new("Non-voluntary Context Switches", true, || {
        Some(host::thread_usage().ru_nivcsw as f64)
    }),
];

/// Zero until the program sets it.
static INTERVAL_SECONDS: AtomicU64 = AtomicU64::new(0);

impl Gauge {
    const fn new(name: &'static str, in_context: bool, read: fn() -> Option<f64>) -> Self {
        Self {
            event: BuiltIn::new(name),
            read,
            in_context,
            enabled: AtomicBool::new(true),
            periodic: AtomicBool::new(false),
        }
    }

    pub fn set_enabled(&self, enabled: bool) {
        self.enabled.store(enabled, Relaxed);
    }

    fn value(&self) -> Option<f64> {
        let is_safe = || !ptr::eq(self, &HEAP) || heap_size::can_be_read();
        (self.enabled.load(Relaxed) && is_safe()).then(|| self.figure())?
    }

    fn figure(&self) -> Option<f64> {
        (self.read)().or_else(|| {
            let name = self.event.get().name();
            warn_once!("\"{name}\" is not recorded: the system does not give the figure");
            None
        })
    }

    pub fn record_here(&self) {
        match self.value() {
            Some(value) if self.in_context => probe::record_in_context(self.event.get(), value),
            Some(value) => probe::record(self.event.get(), value),
            None => {}
        }
    }

    pub fn record_periodically(&self) {
        // The values need a profile to go into. Features may start within a first probe.
        if threads::current().is_none_or(|owner| !owner.recorder().is_in_probe()) {
            probe::with_session(|_| ());
        }
        self.set_enabled(true);
        self.periodic.store(true, Relaxed);
        (CALLBACKS.jobs_changed)();
    }
}

pub fn start_from_settings() {
    if settings::get().track_footprint {
        RESIDENT.record_periodically();
        PEAK_RESIDENT.record_periodically();
    }
    if settings::get().track_load {
        LOAD.record_periodically();
    }
}

/// A run shorter than the interval would have no footprint, and any other might miss its peak.
pub fn record_at_exit() {
    if threads::any_has_measured() {
        record_those_periodic(&[&RESIDENT, &PEAK_RESIDENT]);
    }
}

pub fn interval() -> Duration {
    match INTERVAL_SECONDS.load(Relaxed) {
        0 => settings::get().interrupt_interval,
        seconds => Duration::from_secs(seconds),
    }
}

pub fn set_interval(seconds: u64) {
    INTERVAL_SECONDS.store(seconds, Relaxed);
    (CALLBACKS.jobs_changed)();
}

/// `None` while no gauge is recorded periodically.
pub fn period() -> Option<Duration> {
    GAUGES
        .iter()
        .any(|gauge| gauge.periodic.load(Relaxed))
        .then(interval)
}

pub fn record_periodic() {
    record_those_periodic(&GAUGES);
}

/// The values go into thread 0's profile.
fn record_those_periodic(gauges: &[&Gauge]) {
    for gauge in gauges.iter().filter(|gauge| gauge.periodic.load(Relaxed)) {
        if let Some(value) = gauge.value() {
            tasks::record(0, |_| Some(gauge.event.get()), value, false);
        }
    }
}
