//! This process's membership, for the rest of the runtime.

use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use tau_format::runs::{Ending, Record, RunId, Side, layout};
use tau_format::trace;

use super::destination::Destination;
use super::membership::Membership;
use super::{holder, identity, launch, seat};
use crate::settings::{self, Format};
use crate::sys::callbacks::CALLBACKS;
use crate::sys::lock::{OUTPUT, Shared};
use crate::sys::{descriptors, files, host, launcher, process};

static MEMBERSHIP: Shared<Option<Membership>> = Shared::under(&OUTPUT, None);
/// Apart from the rest, for a crash that finds that half changed.
static ID: AtomicU64 = AtomicU64::new(0);
static IS_EVICTING: AtomicBool = AtomicBool::new(false);

/// `None` if the settings ask for no files, or the membership is in use further up the stack.
fn with<R>(work: impl FnOnce(&mut Membership) -> R) -> Option<R> {
    let settings = settings::get();
    let profiles = (settings.format != Format::None).then_some(&*settings.profile_folder);
    let traces =
        Some(&*settings.trace.folder).filter(|&own| settings.trace.is_on && Some(own) != profiles);
    let folders: Vec<&Path> = profiles.into_iter().chain(traces).collect();
    folders.first()?;
    let work = |membership: &mut Option<Membership>| {
        let membership = membership.get_or_insert_with(|| Membership::begin(&folders));
        membership.recognize_self();
        let result = work(membership);
        ID.store(membership.run().bits(), Relaxed);
        IS_EVICTING.store(membership.is_evicting(), Relaxed);
        Some(result)
    };
    MEMBERSHIP.try_with(|membership| descriptors::together(|| work(membership)))?
}

fn if_begun(work: impl FnOnce(&mut Membership)) {
    if id().is_some() {
        with(work);
    }
}

/// It may change until `settle` has been called.
pub fn id() -> Option<RunId> {
    let bits = ID.load(Relaxed);
    (bits != 0).then(|| RunId::from_bits(bits))
}

/// The same, or that of the run which the process would join.
pub fn id_so_far() -> Option<RunId> {
    id().or_else(|| launch::id().filter(|_| !launcher::has_partners()))
}

pub fn ranks() -> Option<u32> {
    identity::ranks()
}

/// The process has begun to measure, or has been given another number.
pub fn update() {
    if !launch::may_be_onlooker() {
        with(|membership| {
            membership.review_provisional_seat(true);
            membership.update(false)
        });
    }
    if IS_EVICTING.load(Relaxed) {
        (CALLBACKS.jobs_changed)();
    }
}

/// MPI has told the process its rank and the job's size.
pub fn update_for_mpi() {
    identity::note_mpi();
    update();
    if_begun(|membership| membership.note_mpi());
}

/// The launched process is on record from its start, in case it is killed before it measures. The
/// ranks of a job are not: whichever came first might be a script, and leave the others waiting.
pub fn announce_launch() {
    if !launcher::has_partners() {
        with(|_| {});
    }
}

/// Call it before assembling a profile that is to be written.
pub fn settle() {
    with(|membership| membership.update(true));
}

/// Names that `work` takes are only for checkpoints, if the process may yet turn out to be a script.
/// So the run's files end up as they would have without any.
pub fn keeping_names_open<R>(work: impl FnOnce() -> R) -> R {
    // Only a process that it has started can have taken the launched one's.
    if !launch::is_launched() || process::has_had_children() {
        if_begun(|membership| membership.review_provisional_seat(false));
    }
    seat::provisionally(work)
}

/// Call it before the last profile.
pub fn reconsider_names() {
    if_begun(|membership| membership.review_provisional_seat(true));
}

/// Where files for this folder go.
pub fn destination(folder: &Path) -> io::Result<Destination> {
    destination_if(folder, true)
}

/// The same for files that grow, and can be moved when the answer changes.
pub fn destination_for_now(folder: &Path) -> io::Result<Destination> {
    destination_if(folder, false)
}

fn destination_if(folder: &Path, must: bool) -> io::Result<Destination> {
    with(|membership| membership.destination(folder, must)).unwrap_or_else(|| {
        Err(io::Error::other(
            "the process was stopped while it chose the folder",
        ))
    })
}

/// Looks whether a later run has taken the top.
pub fn review() {
    if_begun(Membership::review);
}

/// Whether this process only started the one that measures, or is one of a script's tools.
pub fn has_nothing_to_write() -> bool {
    launch::id().is_some()
        && !launch::measures()
        && !(launch::is_busy() && has_samples_of_interest())
        && (!launch::is_launched() || with(|own| own.has_measuring_relative()) == Some(true))
}

/// Once a launch has started a job, that is the result. `mpirun` itself is of no interest, and what
/// else computes in the script must leave the top of the folder to the job.
fn has_samples_of_interest() -> bool {
    let Some(launch) = launch::id().filter(|_| !launcher::has_partners()) else {
        return true;
    };
    let book = layout::book(&settings::get().profile_folder, launch);
    let Some(record) = holder::read_record(&book).filter(|record| record.started_run.is_some())
    else {
        return true;
    };
    let computes = launch::computes();
    if computes && record.side.is_none() {
        let news = Record {
            side: Some(Side::Beside),
            ..Record::default()
        };
        _ = files::append(&book.join(layout::RECORD), &news.lines());
    }
    computes
}

pub fn note_ending(ending: Ending) {
    if_begun(|membership| {
        while membership.evict_some() {}
        membership.note_ending(ending);
    });
}

/// Before a file gets this name, so that another process can find it.
pub fn note_file(name: &Path) {
    let name = name.file_name().unwrap_or_default().to_string_lossy();
    let of_trace = trace::parse_records_name(&name);
    let thread = (of_trace.or_else(|| layout::split_name(&name))).map(|parts| parts.1.thread);
    if let Some(thread) = thread.filter(|&thread| thread >= seat::FIRST_THREAD_BOUND) {
        if_begun(|membership| membership.note_file_of(thread));
    }
}

/// Files that could not be written have gone to this folder.
pub fn note_rescue(folder: &Path) {
    if_begun(|membership| membership.note_rescue(folder));
}

/// How often the background thread is to call `evict_some`.
pub fn eviction_interval() -> Option<Duration> {
    IS_EVICTING.load(Relaxed).then_some(Duration::ZERO)
}

pub fn evict_some() {
    with(Membership::evict_some);
    // `OUTPUT` is no queue, and a fork or a dump may be waiting.
    (0..2).for_each(|_| host::nap());
}

pub fn restart_in_child() {
    launch::restart_in_child();
    IS_EVICTING.store(false, Relaxed);
    MEMBERSHIP.try_with(|membership| membership.as_mut().map(Membership::restart_in_child));
}
