//! The profile of the whole run, in the format that the settings ask for.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use tau_format::Profile;
use tau_format::xml::{self, Definitions};

use super::assemble::{self, Observation};
use super::{metadata, observe, snapshots};
use crate::measure::{Recorder, Session, threads};
use crate::output::saved_file::SavedFile;
use crate::output::{saving, spool, trace};
use crate::run::{self, file_names, launch};
use crate::settings::{self, Format};
use crate::sources::sampling;
use crate::sys::lock::{OUTPUT, Shared};
use crate::sys::{guard, process, rescue};
use crate::{warn, warn_once};

/// The process whose threads are in the whole job's merged file, and need no file of their own.
static MERGED_PROCESS: AtomicU32 = AtomicU32::new(0);

/// The files in which a rank keeps its profile until the job's are merged.
static STOPGAPS: Shared<BTreeMap<PathBuf, SavedFile>> = Shared::under(&OUTPUT, BTreeMap::new());

/// All, with those of threads that are only sampled. None in the child of a fork that has neither
/// measured nor computed.
pub fn recorders_to_write() -> Vec<&'static Recorder> {
    if !threads::any_has_measured() && !launch::is_busy() {
        return Vec::new();
    }
    threads::current().and_then(|owner| owner.to_tidy(Session::drop_inherited));
    sampling::reading::enlist();
    threads::all()
}

pub fn write_all(recorders: &[&Recorder]) {
    // This thread's first: it is the one that matters most if the process is killed meanwhile.
    let own = threads::current().map(|owner| owner.recorder().thread());
    let mut in_order = recorders.to_vec();
    in_order.sort_by_key(|recorder| Some(recorder.thread()) != own);

    let _held = OUTPUT.hold();
    if format() != Format::None {
        run::settle();
    }
    // All at once: busy threads would keep the one that is waited for from the processor.
    let pauses: Vec<_> = recorders.iter().map(|recorder| recorder.pause()).collect();
    match format() {
        Format::None => return,
        Format::Merged => write_merged(recorders),
        _ => {
            observe::review_counters(recorders, is_alone());
            // A fault with one thread must not lose the others.
            for (recorder, observation) in in_order.iter().zip(observe_living(&in_order)) {
                let write = || {
                    write_observed(recorder, observation);
                    true
                };
                if !guard::call(write) {
                    warn!(
                        "the profile of thread {} could not be written",
                        recorder.thread()
                    );
                }
            }
        }
    }
    drop(pauses);
    report_dropped_probes(recorders);
}

/// Or the time that earlier threads' profiles take would pass for later ones'. A dying process has
/// little memory, and holds one at a time.
fn observe_living(recorders: &[&Recorder]) -> Vec<Option<Observation>> {
    let observe = |recorder: &&Recorder| {
        let is_worth_it = !recorder.has_ended() && rescue::role().is_none();
        guard::call(|| is_worth_it.then(|| Observation::unnamed(recorder)))
    };
    recorders.iter().map(observe).collect()
}

/// Writes one thread's file, unless all threads share one.
pub fn write_thread(recorder: &Recorder) {
    write_observed(recorder, None);
}

fn write_observed(recorder: &Recorder, observation: Option<Observation>) {
    let format = format();
    if matches!(format, Format::Profile | Format::Snapshot) {
        run::settle();
        let profile = final_profile_of(recorder, observation);
        let in_snapshot = end_snapshots(&profile, format == Format::Snapshot);
        if format == Format::Profile || !in_snapshot {
            saving::save_text("profile".as_ref(), &profile);
        }
    }
}

pub fn final_profiles_of(recorders: &[&Recorder]) -> Vec<Profile> {
    // Or each thread's turn could wait for another checkpoint.
    let _held = OUTPUT.hold();
    run::settle();
    observe::review_counters(recorders, is_alone());
    loop {
        let observed = recorders.iter().zip(observe_living(recorders));
        let profiles = Vec::from_iter(observed.map(|(it, earlier)| final_profile_of(it, earlier)));
        // Reading a thread may show that a metric has failed, which the earlier ones then still have.
        if profiles.first().map(|it| &it.metrics) == profiles.last().map(|it| &it.metrics) {
            return profiles;
        }
    }
}

fn final_profile_of(recorder: &Recorder, observation: Option<Observation>) -> Profile {
    let mut profile = assemble::last_profile_of(recorder, observation);
    metadata::mark_final(&mut profile);
    profile
}

/// ParaProf prefers a folder's snapshots to its profiles, so a series must end with the whole run.
fn end_snapshots(profile: &Profile, even_if_first: bool) -> bool {
    (even_if_first || snapshots::has_series(profile.id)) && snapshots::add(profile, "final")
}

/// Otherwise its files must fit those of the other ranks.
fn is_alone() -> bool {
    process::node() == 0 && process::node_count() == Some(1)
}

/// Ranks cannot share one file without talking to each other.
pub(super) fn possible_format() -> Format {
    let settings = settings::get();
    let asked = match trace::has_given_way() {
        true => settings.format_without_trace,
        false => settings.format,
    };
    match asked {
        _ if MERGED_PROCESS.load(Relaxed) == std::process::id() => Format::None,
        Format::Merged if !is_alone() => Format::Profile,
        format => format,
    }
}

fn format() -> Format {
    let format = possible_format();
    if (settings::get().format, format) == (Format::Merged, Format::Profile) {
        warn_once!(
            "TAU_PROFILE_FORMAT=merged cannot join this node with the others; \
             writing profile.{}.* instead",
            process::node()
        );
    }
    format
}

/// These profiles have gone into the merged file of a job with several ranks.
pub fn note_merged(profiles: &[Profile]) {
    MERGED_PROCESS.store(std::process::id(), Relaxed);
    remove_stopgaps();
    for profile in profiles {
        end_snapshots(profile, false);
    }
    report_dropped_probes(&threads::all());
}

fn write_merged(recorders: &[&Recorder]) {
    let profiles = final_profiles_of(recorders);
    for profile in &profiles {
        end_snapshots(profile, false);
    }
    save_merged(&profiles);
}

pub(super) fn save_merged(profiles: &[Profile]) {
    let mut definitions = Definitions::default();
    for profile in profiles {
        definitions.add(profile);
    }
    saving::save(file_names::merged().as_ref(), &mut |out| {
        definitions.write(out)?;
        (profiles.iter()).try_for_each(|one| {
            xml::write_merged_thread(out, &definitions, one, std::process::id())
        })
    });
}

fn report_dropped_probes(recorders: &[&Recorder]) {
    let dropped: u64 = recorders
        .iter()
        .map(|recorder| recorder.dropped_probes())
        .sum();
    if dropped > 0 {
        warn_once!(
            "{dropped} starts, stops or values are not in the profile: they found no memory, or \
             came from a signal handler or a hook that interrupted another call on the same thread"
        );
    }
}

/// A text file has been written before the end.
pub(super) fn note_stopgap(file: SavedFile) {
    let _held = OUTPUT.hold();
    if MERGED_PROCESS.load(Relaxed) == std::process::id() {
        file.remove();
    } else if settings::get().format == Format::Merged {
        STOPGAPS.try_with(|all| all.insert(file.path().into(), file));
    }
}

/// Beside the merged file, readers would show them in its place.
fn remove_stopgaps() {
    spool::withdraw(None);
    let stopgaps = STOPGAPS.try_with(std::mem::take).unwrap_or_default();
    stopgaps.into_values().for_each(SavedFile::remove);
}

/// The parent's files are its own.
pub(super) fn restart_in_child() {
    STOPGAPS.try_with(BTreeMap::clear);
}
