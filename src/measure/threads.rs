//! Which recorder is whose, from a thread's first probe to its exit, and across a fork.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ptr;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;

use super::names::groups;
use super::{Owner, Recorder, Session, clock, metrics};
use crate::settings;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::cell::List;
use crate::sys::lock::{REGISTRY, Shared};
use crate::sys::{arch, guard, host, inside, process, thread_exit};

/// Numbered densely from zero, since pprof stops at a gap. Added to under `REGISTRY`.
static RECORDERS: List<Recorder> = List::new();
/// By the kernel's numbers. `None` stands for a thread that is taking a recorder by itself.
static RESERVED: Shared<BTreeMap<u64, Option<&Recorder>>> = Shared::new(BTreeMap::new());
/// By seat, the recorders that wait for a pool's next thread.
static VACANT: Shared<Vec<Vec<&Recorder>>> = Shared::new(Vec::new());

thread_local! {
    static SEAT: Cell<Option<u32>> = const { Cell::new(None) };
    /// Set while the thread registers, which may call hooks of the host's that probe in turn.
    static REGISTERING: Cell<bool> = const { Cell::new(false) };
    static IS_EXITING: Cell<bool> = const { Cell::new(false) };
}

/// A thread's place in a pool.
#[derive(Clone, Copy)]
pub struct Seat {
    pub number: u32,
    /// Since when the thread has been sampled. One profile cannot hold two lives that overlap.
    pub since: Option<u64>,
}

/// The calling thread's recorder, if it has one.
#[inline(always)]
pub fn current() -> Option<Owner> {
    owner_of(arch::thread_word())
}

/// As `current`, with no call to the loader. It finds none in a library that was loaded late.
#[inline(always)]
pub fn current_at_once() -> Option<Owner> {
    owner_of(arch::known_thread_word()?)
}

#[inline(always)]
fn owner_of(word: *const ()) -> Option<Owner> {
    // SAFETY: once it is set, the word points to the recorder that was made for this thread alone.
    (!ptr::addr_eq(word, &arch::UNSET)).then(|| unsafe {
        std::hint::assert_unchecked(!word.is_null());
        Owner::assume(&*word.cast())
    })
}

#[inline(always)]
pub fn current_or_new() -> Option<Owner> {
    current().or_else(|| register(None))
}

/// As `current_or_new`, for a thread of a pool that has this number there. A library may end such
/// threads and make new ones without end, so each goes on with the recorder of an earlier one.
pub fn current_or_seated(seat: Seat) -> Option<Owner> {
    current().or_else(|| register(Some(seat)))
}

/// For calls that only make a timer or an event. A main thread that does so before it starts others
/// is thread 0, as in TAU.
pub fn register_if_main() {
    if current().is_none()
        && !process::is_unregistered_child()
        && host::thread_id() == u64::from(std::process::id())
    {
        register(None);
    }
}

#[cold]
fn register(seat: Option<Seat>) -> Option<Owner> {
    let _inside = inside::enter();
    if REGISTERING.replace(true) {
        return None;
    }
    guard::call(|| {
        let recorder = {
            let _held = REGISTRY.hold();
            static BEGUN: Once = Once::new();
            BEGUN.call_once(begin);
            let seat = seat.filter(|_| host::thread_id() != u64::from(std::process::id()));
            SEAT.set(seat.map(|seat| seat.number));
            (take_reserved().or_else(|| take_seat(seat?))).unwrap_or_else(add_new)
        };
        recorder.metric_totals.inspect(|totals| totals.begin());
        thread_exit::watch();
        arch::set_thread_word(ptr::from_ref(recorder).cast());
        (CALLBACKS.thread_starts)(recorder.thread());
        RESERVED.try_with(|reserved| reserved.remove(&host::thread_id()));
    });
    REGISTERING.set(false);
    current()
}

fn add_new() -> &'static Recorder {
    let recorder = Recorder::create(settings::get().rules);
    add(recorder);
    recorder
}

/// Gives a thread that has made no probe a number and a root. If it makes one later, they are its.
/// `None` if it is making its first just now.
pub fn reserve(kernel_thread: u64) -> Option<&'static Recorder> {
    RESERVED.with(|reserved| {
        if let Some(None) = reserved.get(&kernel_thread) {
            return None;
        }
        let recorder = add_new();
        recorder.kernel_thread.set(kernel_thread);
        recorder.is_reserved.store(true, Relaxed);
        reserved.insert(kernel_thread, Some(recorder));
        Some(recorder)
    })
}

fn take_reserved() -> Option<&'static Recorder> {
    // The kernel's numbers come round again.
    (RESERVED.try_with(|reserved| reserved.insert(host::thread_id(), None))??)
        .filter(|recorder| recorder.ended_at.get() == 0)
        .inspect(|recorder| recorder.is_reserved.store(false, Relaxed))
}

/// A pool's first threads are numbered in the order of their seats, whichever comes first.
fn take_seat(Seat { number, since }: Seat) -> Option<&'static Recorder> {
    /// A number past this is no seat that the ones before it can be expected for.
    const MOST_SEATS: u32 = 1 << 14;
    let is_unused = |recorder: &Recorder| recorder.openmp.load(Relaxed).is_null();
    let recorder = VACANT.try_with(|vacant| {
        while number < MOST_SEATS && vacant.len() <= number as usize {
            let is_expected = !vacant.is_empty();
            let new = is_expected
                .then(add_new)
                .inspect(|new| new.ended_at.set(clock::now()));
            vacant.push(Vec::from_iter(new));
        }
        let is_free =
            |it: &&Recorder| is_unused(it) || since.is_none_or(|at| it.ended_at.get() <= at);
        let waiting = vacant.get_mut(number as usize)?;
        Some(waiting.remove(waiting.iter().rposition(is_free)?))
    })??;
    recorder.kernel_thread.set(host::thread_id());
    if is_unused(recorder) {
        recorder.set_start(clock::now());
    }
    Some(recorder)
}

/// Leaves the recorder of a pool's thread, which has ended, to the next one.
pub fn leave_seat() {
    if let Some((seat, owner)) = SEAT.take().zip(current()) {
        arch::set_thread_word(ptr::from_ref(&arch::UNSET).cast());
        let leave = |waiting: &mut Vec<_>| waiting.push(owner.recorder());
        VACANT.try_with(|vacant| vacant.get_mut(seat as usize).map(leave));
    }
}

/// Done once, before the first recorder is made.
fn begin() {
    (CALLBACKS.before_first_thread)();
    let settings = settings::get();
    clock::start(settings.monotonic_clock);
    if settings.start_disabled {
        groups::start_uninstrumented();
    }
    thread_exit::prepare();
}

/// Gives it the next number. The caller holds `REGISTRY`.
pub fn add(recorder: &'static Recorder) {
    recorder.thread.store(count(), Relaxed);
    recorder.trace.switch_on(false);
    RECORDERS.push(recorder);
}

/// Whether an ending thread's end is put off, so that the destructors of the host's keys get a
/// round in which to stop what is running, and are sampled.
pub fn puts_off_end(is_sampled: bool) -> bool {
    let is_timing = current().is_some_and(|owner| owner.recorder().stack.running().len() > 1);
    let is_put_off = !IS_EXITING.replace(true) && (is_timing || is_sampled);
    if is_put_off {
        thread_exit::watch();
    }
    is_put_off
}

/// Whether the calling thread is in a probe, or has left one half way.
pub fn is_probing() -> bool {
    current().is_some_and(|owner| owner.recorder().stack.marked_at() != 0)
}

/// Stops all the calling thread's timers, and its root.
pub fn end_current() {
    match current() {
        // Stopping its timers would pass for measuring.
        Some(owner) if owner.recorder().is_inherited() => {
            owner
                .recorder()
                .metric_totals
                .inspect(|totals| totals.pause());
            owner.recorder().ended_at.set(clock::now());
        }
        Some(owner) => _ = owner.to_tidy(Session::end),
        None => {}
    }
    metrics::close_meter();
}

pub fn count() -> u32 {
    (RECORDERS.newest_first().next()).map_or(0, |newest| newest.thread() + 1)
}

/// In order of their numbers.
pub fn all() -> Vec<&'static Recorder> {
    RECORDERS.oldest_first()
}

/// With no lock and no memory.
pub fn newest_first() -> impl Iterator<Item = &'static Recorder> {
    RECORDERS.newest_first()
}

/// In this process, and not only before its fork. With no lock and no memory.
pub fn any_has_measured() -> bool {
    newest_first().any(|recorder| !recorder.is_inherited())
}

pub fn numbered(thread: u32) -> Option<&'static Recorder> {
    let own = current().map(Owner::recorder);
    (own.into_iter().chain(RECORDERS.newest_first())).find(|recorder| recorder.thread() == thread)
}

/// Brings the calling thread's metrics up to now, on either side of a fork.
pub fn read_meter() {
    let advance = |session: &mut Session| {
        session
            .recorder()
            .metric_totals
            .inspect(|totals| totals.advance())
    };
    current().and_then(|owner| owner.to_tidy(advance));
}

/// In the child of a fork only the calling thread lives on, as thread 0. What it has measured is
/// dropped at its next probe, unless `keep_inherited` is called first.
pub fn restart_in_child() {
    RECORDERS.clear();
    RESERVED.try_with(BTreeMap::clear);
    VACANT.try_with(Vec::clear);
    if let Some(recorder) = current().map(Owner::recorder) {
        add(recorder);
        recorder.kernel_thread.set(host::thread_id());
        recorder.readers_waiting.store(0, Relaxed);
        recorder.forget_heap_tallies();
        recorder.forked_at.set(clock::now());
        recorder.stack.close_quick_path();
    }
    metrics::restart_in_child();
    read_meter();
    (current().and_then(|owner| owner.recorder().metric_totals))
        .inspect(|totals| totals.note_fork());
}

/// Keeps what the parent measured on this thread. `false` if that is gone already.
pub fn keep_inherited() -> bool {
    current().is_none_or(|owner| {
        let inherited = owner.recorder().is_inherited();
        owner.recorder().forked_at.set(0);
        inherited
    })
}
