//! Profiles written while the program runs on.

use std::ffi::OsStr;
use std::io::Write;

use super::assemble::{selected_profile_of, thread_id};
use super::{Selection, local_time};
use crate::measure::names::registry;
use crate::measure::{Recorder, threads};
use crate::output::saving;
use crate::run::stems;
use crate::settings::{self, Format};
use crate::sys::descriptors;
use crate::sys::lock::OUTPUT;

#[derive(Clone, Copy)]
pub enum Threads {
    One(&'static Recorder),
    All,
}

/// `<stem>__<date>__`, as TAU names its incremental dumps.
pub fn dated(stem: &str) -> String {
    format!(
        "{stem}__{}__",
        local_time::of(std::time::SystemTime::now()).format("%a-%b-%e-%H:%M:%S-%Y")
    )
    .replace(' ', "-")
}

/// Writes `<stem>.N.C.T` for each thread, and tells whether all were written.
pub fn dump(stem: &OsStr, which: Threads, selection: &Selection) -> bool {
    if settings::get().format == Format::None {
        return true;
    }

    let _held = OUTPUT.hold();
    let recorders = match which {
        Threads::One(recorder) => vec![recorder],
        Threads::All => threads::all(),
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
    let mut name = stems::own("dump_functionnames_n,c,t");
    name.push(format!(".{}", thread_id(recorder)));
    saving::save(name.as_ref(), &mut |out| {
        writeln!(out, "number of functions {}", timers.len())?;
        (timers.iter()).try_for_each(|timer| writeln!(out, "{}", timer.label().name()))
    });
}
