//! The table of features: what each has to do, and when. A new source of measurements is a row.

use std::time::Duration;

use super::checkpoints;
use crate::measure::tasks;
use crate::output::profile::{self, checkpoint};
use crate::output::{saving, trace};
use crate::run;
use crate::sources::{call_sites, functions, gauges, heap, io, openmp, sampling};
use crate::sys::guard;

pub struct Feature {
    /// Once there is a first thread to measure.
    pub start: fn(),
    /// How often the background thread runs `periodic`. `None` while it is not wanted.
    pub interval: fn() -> Option<Duration>,
    pub periodic: fn(),
    pub before_reading: fn(),
    pub in_child: fn(),
    /// Before the background thread is stopped and the last files are written.
    pub at_exit: fn(),
}

const NOTHING: Feature = Feature {
    start: || {},
    interval: || None,
    periodic: || {},
    before_reading: || {},
    in_child: || {},
    at_exit: || {},
};

/// The trace writer's place in the table.
pub const TRACE: usize = 0;

pub static FEATURES: [Feature; 13] = [
    Feature {
        interval: trace::interval,
        periodic: trace::write_waiting,
        in_child: trace::restart_in_child,
        at_exit: trace::note_exit,
        ..NOTHING
    },
    Feature {
        interval: checkpoint::interval,
        periodic: checkpoints::write_both,
        in_child: profile::restart_in_child,
        at_exit: checkpoints::stop,
        ..NOTHING
    },
    Feature {
        start: gauges::start_from_settings,
        interval: gauges::period,
        periodic: gauges::record_periodic,
        at_exit: gauges::record_at_exit,
        ..NOTHING
    },
    Feature {
        before_reading: functions::name_pending,
        at_exit: functions::report_unmatched_entries,
        ..NOTHING
    },
    Feature {
        before_reading: openmp::name_pending,
        at_exit: openmp::teams::say_if_silenced,
        ..NOTHING
    },
    Feature {
        before_reading: call_sites::name_pending,
        ..NOTHING
    },
    Feature {
        start: sampling::watch,
        in_child: sampling::restart_in_child,
        ..NOTHING
    },
    Feature {
        in_child: tasks::restart_in_child,
        ..NOTHING
    },
    Feature {
        interval: run::eviction_interval,
        periodic: run::evict_some,
        in_child: run::restart_in_child,
        ..NOTHING
    },
    Feature {
        in_child: saving::restart_in_child,
        ..NOTHING
    },
    Feature {
        in_child: io::restart_in_child,
        ..NOTHING
    },
    Feature {
        start: super::on_request::say_if_missing,
        in_child: heap::restart_in_child,
        ..NOTHING
    },
    Feature {
        interval: checkpoints::interval_in_background,
        periodic: checkpoints::look_at_alarm,
        in_child: checkpoints::restart_in_child,
        ..NOTHING
    },
];

/// A fault in one feature does not keep the others from their turn.
pub fn each(duty: fn(&Feature) -> fn()) {
    FEATURES.iter().map(duty).for_each(guard::call);
}
