//! What a status says of MPI. The recorder knows which call a thread is in, from where and since
//! when; only the wrappers know what the call waits for.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tau_format::names::mpi;
use tau_format::status::{Call, Status, Wait};

use crate::measure::clock::{self, Rate};
use crate::measure::{CallSite, Recorder, Timer, threads};
use crate::sys::cell::Link;

/// Its functions run on any thread, and so must not call MPI.
pub struct Inspector {
    /// Adds what is true of the whole process.
    pub describe: fn(&mut Status),
    /// Takes what a thread has given to `note_thread`, and a test of whether it is still in the call.
    pub waits: fn(usize, &dyn Fn() -> bool) -> Option<Waits>,
}

/// As a `Call` has them.
#[derive(Default)]
pub struct Waits {
    pub all: Vec<Wait>,
    pub bytes: u64,
}

static INSPECTOR: Link<Inspector> = Link::none();

/// `MPI_Init` has returned.
pub fn inspect_with(inspector: &'static Inspector) {
    INSPECTOR.set(Some(inspector));
}

/// Where the wrappers keep the calling thread's current call.
pub fn note_thread(place: *const ()) {
    threads::current_or_new().inspect(|it| it.recorder().mpi.store(place.cast_mut(), Relaxed));
}

pub(super) fn has_joined() -> bool {
    INSPECTOR.get().is_some()
}

pub(super) fn add_to(status: &mut Status) {
    INSPECTOR.get().inspect(|it| (it.describe)(status));
}

/// `MPI_Recv`, if the timer is that call's.
pub(super) fn name_of(timer: &Timer) -> Option<&'static str> {
    let label = timer.label();
    let (name, _) = label.text().split_once("()")?;
    (&**label.groups() == "MPI").then_some(name)
}

/// Whether a call only asks, and returns at once whatever the answer.
pub(super) fn is_test(name: &str) -> bool {
    let starts = [
        "MPI_Test",
        "MPI_Request_get_status",
        "MPI_Iprobe",
        "MPI_Improbe",
    ];
    starts.iter().any(|start| name.starts_with(start))
        || ["MPI_Win_test", "MPI_Parrived"].contains(&name)
}

pub(super) fn call(timer: &Timer, site: Option<&CallSite>) -> Option<Call> {
    Some(Call {
        name: name_of(timer)?.into(),
        site: site.map_or(String::new(), |it| {
            mpi::site(timer.label().text(), it.frames())
        }),
        ..Call::default()
    })
}

pub(super) fn current_call(recorder: &Recorder) -> Option<Call> {
    let find = || recorder.outermost_call(|timer| name_of(timer).is_some());
    let found = find()?;
    let lasted = Rate::measured().nanos(clock::now().saturating_sub(found.start));
    let is_same = || find().is_some_and(|again| again.start == found.start);
    let place = recorder.mpi.load(Relaxed).addr();
    let waits = (INSPECTOR.get()).and_then(|it| (it.waits)(place, &is_same));
    let waits = waits.unwrap_or_default();
    Some(Call {
        lasted: Duration::from_nanos(lasted),
        waits: waits.all,
        bytes: waits.bytes,
        ..call(found.timer, found.site)?
    })
}

pub(super) fn restart_in_child() {
    INSPECTOR.set(None);
}
