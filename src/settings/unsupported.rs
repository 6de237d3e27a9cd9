//! Settings that ask for a feature of TAU's that this library lacks.

use super::source::{Source, boolean};
use crate::sys::message;
use crate::sys::message::Reach;

const UNSUPPORTED: &[&str] = &[
    "TAU_ANONYMIZE",
    "TAU_CHILD_FORKDIRS",
    "TAU_COMPENSATE",
    "TAU_DEPTH_LIMIT",
    "TAU_DISABLE_METADATA",
    "TAU_EBS_INCLUSIVE",
    "TAU_ENABLE_THREAD_CONTEXT",
    "TAU_EVENT_THRESHOLD",
    "TAU_MEASURE_TAU",
    "TAU_MEMDBG_PROTECT_ABOVE",
    "TAU_MEMDBG_PROTECT_BELOW",
    "TAU_MEMDBG_PROTECT_FREE",
    "TAU_PLUGINS",
    "TAU_RECYCLE_THREADS",
    "TAU_SIGNALS_GDB",
    "TAU_SUMMARY",
    "TAU_TRACK_IO_PARAMS",
    "TAU_TRACK_MPI_T_PVARS",
    "TAU_TRACK_POWER",
    "TAU_TRACK_UNIFIED_MEMORY",
    "TAU_VERBOSE_FILE",
];

pub(super) fn report(source: &Source) {
    for name in UNSUPPORTED {
        let Some(value) = source.text(name) else {
            continue;
        };
        if boolean(&value) != Some(false) {
            message::say_for(
                Reach::Job,
                format_args!(
                    "{name}={value} asks for a feature that this library does not have: \
                 only off is accepted; going on without it"
                ),
            );
        }
    }
}
