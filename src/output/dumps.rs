//! Profiles written while the program runs on.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::Write;

use rustc_hash::FxHashSet;
use tau_format::names;

use super::{files, selected_profile_of, thread_id};
use crate::measure::{Recorder, Timer, threads, timer};
use crate::settings::{self, Format};
use crate::sys::lock::OUTPUT;

/// Which timers a dump has, besides the root.
pub enum Selection {
    All,
    Named(FxHashSet<String>),
}

impl Selection {
    pub fn named<'a>(given: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self::Named(given.into_iter().map(Self::key_of_given).collect())
    }

    /// What a name given by the program is compared by.
    pub fn key_of_given(name: &[u8]) -> String {
        names::identity(&names::timer(name)).into()
    }

    /// A timer answers to its name with its type, and without.
    pub fn keys_of(timer: &Timer) -> [Cow<'static, str>; 2] {
        [timer.label().name(), timer.label().text()].map(names::identity)
    }

    pub fn has(&self, timer: &Timer) -> bool {
        match self {
            Self::All => true,
            Self::Named(keys) => Self::keys_of(timer).iter().any(|key| keys.contains(&**key)),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Threads {
    One(&'static Recorder),
    All,
}

/// `<stem>__<date>__`, as TAU names its incremental dumps.
pub fn dated(stem: &str) -> String {
    format!(
        "{stem}__{}__",
        super::local_time::of(std::time::SystemTime::now()).format("%a-%b-%e-%H:%M:%S-%Y")
    )
    .replace(' ', "-")
}

/// Writes `<stem>.N.C.T` for each thread, and tells whether all were written.
pub fn dump(stem: &OsStr, which: Threads, selection: &Selection) -> bool {
    if settings::get().format == Format::None {
        return true;
    }
    if !super::can_write_now() {
        return false;
    }
    let _held = OUTPUT.hold();
    let recorders = match which {
        Threads::One(recorder) => vec![recorder],
        Threads::All => threads::all(),
    };
    let failed = |recorder: &&Recorder| {
        files::save_text(stem, &selected_profile_of(recorder, selection)).is_none()
    };
    recorders.into_iter().filter(failed).count() == 0
}

pub fn dump_timer_names(recorder: &Recorder) {
    if settings::get().format == Format::None {
        return;
    }
    let timers = timer::all();
    let mut name = files::stem("dump_functionnames_n,c,t");
    name.push(format!(".{}", thread_id(recorder)));
    files::save(name.as_ref(), &mut |out| {
        writeln!(out, "number of functions {}", timers.len())?;
        (timers.iter()).try_for_each(|timer| writeln!(out, "{}", timer.label().name()))
    });
}
