//! Profiles written while the program runs on.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Write;
use std::time::SystemTime;

use tau_format::runs::layout;

use super::assemble::{selected_profile_of, thread_id};
use super::{Selection, local_time};
use crate::measure::names::registry;
use crate::measure::{Recorder, threads};
use crate::output::saving;
use crate::run;
use crate::settings::{self, Format};
use crate::sources::sampling;
use crate::sys::descriptors;
use crate::sys::lock::{OUTPUT, Shared};

#[derive(Clone, Copy)]
pub enum Threads {
    One(&'static Recorder),
    All,
}

/// `<stem>__<date>__`, as TAU names its incremental dumps. A thread's further ones with that date
/// have `-2`, `-3` and so on after it.
pub fn dated(stem: &str, recorder: &Recorder) -> String {
    // Not only the last date: local time repeats an hour each year.
    static COUNTS: Shared<BTreeMap<(u32, String), u64>> = Shared::new(BTreeMap::new());
    let date = local_time::of(SystemTime::now()).format("%a-%b-%e-%H:%M:%S-%Y");
    let dated = format!("{stem}__{date}").replace(' ', "-");
    let count = COUNTS.with(|counts| {
        let count = counts
            .entry((recorder.thread(), dated.clone()))
            .or_default();
        *count += 1;
        *count
    });
    match count {
        1 => format!("{dated}__"),
        _ => format!("{dated}-{count}__"),
    }
}

/// Writes `<stem>.N.C.T` for each thread, and tells whether all were written.
pub fn dump(stem: &OsStr, which: Threads, selection: &Selection) -> bool {
    if settings::get().format == Format::None {
        return true;
    }

    let _held = OUTPUT.hold();
    run::settle();
    let recorders = match which {
        Threads::One(recorder) => vec![recorder],
        Threads::All => {
            sampling::reading::enlist();
            threads::all()
        }
    };
    let failed = |recorder: &&Recorder| {
        saving::save_text(stem, &selected_profile_of(recorder, selection)).is_none()
    };
    descriptors::together(|| recorders.into_iter().filter(failed).count() == 0)
}

pub fn dump_timer_names(recorder: &Recorder) {
    if settings::get().format == Format::None {
        return;
    }
    let timers = registry::all();
    let name = format!("{}.{}", layout::TIMER_NAMES, thread_id(recorder));
    saving::save(name.as_ref(), &mut |out| {
        writeln!(out, "number of functions {}", timers.len())?;
        (timers.iter()).try_for_each(|timer| writeln!(out, "{}", timer.label().name()))
    });
}
