//! Starting and stopping: for the process, for each thread, and on the program's request.

use std::cell::Cell;
use std::ffi::c_int;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use rustix::process::{Resource, getrlimit};

use super::roster::{self, MOST_THREADS, Roster};
use super::state::{self, IS_PAUSED, IS_STOPPED, SETUP, Setup};
use super::thread::Thread;
use super::{handler, hiding, obstacles, tree, watcher};
use crate::measure::{Recorder, clock, threads};
use crate::run::{copies, launch};
use crate::settings::{self, Format, Reason, SamplingSettings, WALL_CLOCK};
use crate::symbols::walk;
use crate::sys::cpu_timer::Clock;
use crate::sys::lock::Backoff;
use crate::sys::message::{self, Reach};
use crate::sys::signal::Action;
use crate::sys::{host, inside, stack, thread_exit};
use crate::warn_once;

thread_local! {
    static OWN: Cell<Option<&'static Thread>> = const { Cell::new(None) };
}

/// Once, for the first thread that is measured. `can_hide` tells that the preload library is there.
pub fn start(can_hide: bool) {
    let settings = settings::get();
    let wanted = settings
        .sampling
        .as_ref()
        .filter(|wanted| wanted.reason != Reason::Throttling);
    let Some(wanted) = wanted.filter(|_| settings.format != Format::None && copies::is_main())
    else {
        return;
    };
    if let Err(cause) = set_up_once(wanted, can_hide, true)
        && wanted.reason == Reason::Asked
    {
        message::say_for(Reach::Job, format_args!("sampling is off: {cause}"));
    }
}

/// The calling thread has throttled a timer. If it cannot be sampled, the timer's row will say so.
pub fn start_for_throttling(can_hide: bool) {
    if let Some(wanted) = (settings::get().sampling.as_ref()).filter(|_| copies::is_main()) {
        _ = set_up_once(wanted, can_hide, false);
    }
    let Some(setup) = state::running() else {
        return;
    };
    let has_small_stack = || (1..libc::SIGSTKSZ).contains(&stack::signal_stack().len());
    if !setup.has_rows && OWN.get().is_none() && !has_small_stack() {
        link_recorder();
        watch();
    }
    OWN.get().inspect(|own| own.untimed.begin());
}

fn set_up_once(
    wanted: &SamplingSettings,
    can_hide: bool,
    has_rows: bool,
) -> Result<(), &'static str> {
    static IS_BEGUN: AtomicBool = AtomicBool::new(false);
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    // None of our locks can be held, since it takes the loader's.
    if IS_BEGUN.swap(true, Relaxed) {
        let mut backoff = Backoff::at_most(Duration::from_secs(1));
        let is_done = || IS_DONE.load(Acquire);
        while !is_done() && backoff.wait() {}
    } else if !IS_STOPPED.load(Relaxed) {
        let outcome = set_up(wanted, can_hide, has_rows);
        IS_DONE.store(true, Release);
        return outcome;
    }
    IS_DONE.store(true, Release);
    Ok(())
}

fn set_up(wanted: &SamplingSettings, can_hide: bool, has_rows: bool) -> Result<(), &'static str> {
    if !settings::get()
        .metrics
        .0
        .iter()
        .any(|metric| metric.column == WALL_CLOCK)
    {
        return Err("samples are times, and TAU_METRICS does not have TIME");
    }
    obstacles::found().map_or(Ok(()), Err)?;
    let signal = free_signal(wanted.signal, can_hide).ok_or("the program has the signal for it")?;
    if !(tree::prepare() && roster::prepare()) {
        return Err("the process is out of memory");
    }
    walk::prepare();
    let action = Action::calling(handler::on_signal);
    SETUP.set(Some(Box::leak(Box::new(Setup {
        signal,
        handler: action.handler(),
        displaced: Action::of(signal),
        is_hidden: can_hide,
        has_rows,
        clock: wanted.clock,
        period_nanos: wanted.period_nanos,
    }))));
    action.install(signal);
    launch::note_sampling();
    Ok(())
}

/// A program that can see our handler may put the default action back. With SIGURG that is harmless.
fn free_signal(asked: Option<c_int>, can_hide: bool) -> Option<c_int> {
    // Programs count from either end; Valgrind and the JVM take some of the last.
    let real_time = (libc::SIGRTMIN()..libc::SIGRTMAX() - 4).rev();
    let mut candidates: Box<dyn Iterator<Item = c_int>> = match asked {
        Some(signal) => Box::new([signal].into_iter()),
        None => Box::new(
            (!can_hide)
                .then_some(libc::SIGURG)
                .into_iter()
                .chain(real_time),
        ),
    };
    candidates.find(|&signal| Action::as_told(signal).handler() == libc::SIG_DFL)
}

/// Threads are looked for, and blocked time is seen, from now on.
pub fn watch() {
    if state::running().is_some() {
        watcher::start();
    }
}

/// The calling thread has been given a recorder.
pub fn note_recorder() {
    let was_sampled = || threads::current().is_some_and(|it| Thread::of(it.recorder()).is_some());
    if state::with_rows().is_some() || was_sampled() {
        link_recorder();
    }
}

fn link_recorder() {
    let Some(recorder) = threads::current().map(|owner| owner.recorder()) else {
        return;
    };
    let is_main = host::thread_id() == u64::from(std::process::id());
    let frames = if is_main { main_stack() } else { 0..0 };
    let own = enter(frames, false);
    let earlier = Thread::of(recorder);
    let Some(thread) = own.filter(|&own| earlier.is_none_or(|earlier| !ptr::eq(earlier, own)))
    else {
        return;
    };
    let held = Roster::hold();
    if earlier.is_some_and(|earlier| earlier.end_ticks.get() == 0) {
        return;
    }
    thread.link(recorder);
    match earlier.zip(held.as_ref()) {
        Some((earlier, roster)) => roster.hand_over(earlier, thread),
        None => recorder.start_by(thread.start_ticks.get()),
    }
}

/// The kernel maps nothing else within the limit below the first thread's stack.
fn main_stack() -> Range<usize> {
    const LARGEST: u64 = 64 << 30;
    let bytes = getrlimit(Resource::Stack)
        .current
        .unwrap_or(LARGEST)
        .min(LARGEST);
    host::initial_stack_top().saturating_sub(bytes as usize)..host::initial_stack_top()
}

/// Puts the calling thread on the roster, unless it is.
fn enter(frames: Range<usize>, was_blocked: bool) -> Option<&'static Thread> {
    let setup = SETUP
        .get()
        .filter(|_| OWN.get().is_none() && !thread_exit::has_ended());
    let Some(setup) = setup else {
        return OWN.get();
    };
    let (id, roster) = (host::thread_id() as u32, Roster::hold()?);
    let new = || {
        let thread = roster.add(id, clock::now(), Clock::Whole.read(id).unwrap_or(0));
        thread.inspect(|thread| thread.cpu_before.set(thread.cpu.get()))
    };
    let Some(thread) = roster.take_discovered(id).or_else(new) else {
        warn_once!("further threads are not sampled: the most is {MOST_THREADS}");
        return None;
    };
    OWN.set(Some(thread));
    thread_exit::watch();
    thread.watch_from_now();
    thread.frames[1].set(frames.end as u64);
    thread.frames[0].set(frames.start as u64);
    thread.stack.offer();
    let needs_timer = hiding::let_through(setup, was_blocked) && !thread.timer.exists();
    if needs_timer && state::running().is_some() && !thread.start_timer(setup) {
        warn_once!("some threads are not sampled: the system has no timer for them (ulimit -i)");
    }
    Some(thread)
}

/// What a new thread needs to know from the one that makes it.
#[derive(Clone, Copy)]
pub struct Inheritance {
    stack_bytes: usize,
    blocks_signal: bool,
}

impl Inheritance {
    /// `None` if the thread is not to be sampled.
    pub fn of(stack_bytes: usize) -> Option<Self> {
        (state::running().is_some_and(|setup| setup.has_rows) && !inside::is_inside()).then(|| {
            Self {
                stack_bytes,
                blocks_signal: hiding::is_blocked(),
            }
        })
    }

    /// The new thread's first call.
    pub fn begin(self) {
        // Thread-local variables take an unknown part of the size, above or below this address.
        let top = host::thread_identity();
        // A handler's probe has come first, and the handler's return has undone its signal stack.
        OWN.get().inspect(|thread| thread.stack.offer());
        enter(
            top.saturating_sub(self.stack_bytes / 2)..top,
            self.blocks_signal,
        );
        if !launch::may_be_onlooker() || launch::is_launched() {
            watch();
        }
    }
}

/// Since when the calling thread has been sampled, if it is.
pub fn own_start() -> Option<u64> {
    OWN.get().map(|thread| thread.start_ticks.get())
}

pub fn thread_ends() {
    if let Some((thread, setup)) = OWN.take().zip(SETUP.get()) {
        let _inside = inside::enter();
        if let Some(roster) = Roster::hold() {
            thread.stack.leave();
            // SAFETY: its signal is blocked now, and is passed over once it has ended.
            unsafe { roster.end(thread, setup) };
        }
    }
}

/// The child has the calling thread only, and none of its parent's samples.
pub fn restart_in_child() {
    watcher::restart_in_child();
    let Some(setup) = SETUP.get() else {
        return;
    };
    let _inside = inside::enter();
    launch::note_sampling();
    tree::restart_in_child();
    roster::restart_in_child(OWN.get());
    IS_PAUSED.store(false, Relaxed);
    if let Some(thread) = OWN.get() {
        let was_suspended = thread.is_suspended.load(Relaxed);
        thread.begin(host::thread_id() as u32, clock::now(), 0);
        thread.is_suspended.store(was_suspended, Relaxed);
        thread.untimed.restart_in_child();
        threads::current().inspect(|owner| thread.link(owner.recorder()));
        if state::running().is_some() && hiding::let_through(setup, false) {
            thread.start_timer(setup);
            // Most children only reset their signals, in ways that we may not see, and call `exec`.
            if !was_suspended {
                thread.timer.set(setup.period_nanos, setup.period_nanos);
            }
        }
    } else if setup.has_rows {
        enter(0..0, false);
    }
}

/// For the thread with this recorder, or else the calling one.
pub fn set_suspended(recorder: Option<&Recorder>, is_suspended: bool) {
    let _inside = inside::enter();
    let own = || state::with_rows().map_or(OWN.get(), |_| enter(0..0, false));
    let thread = recorder.map_or_else(own, Thread::of);
    if let Some(((thread, setup), _held)) = thread.zip(state::running()).zip(Roster::hold()) {
        thread.set_suspended(setup, is_suspended);
    }
}

pub fn stop() {
    IS_STOPPED.store(true, Relaxed);
}

/// For a purge of the calling thread's measurements.
pub fn forget() {
    if let Some((thread, setup)) = OWN.get().zip(SETUP.get()) {
        let (_inside, _held) = (inside::enter(), Roster::hold());
        thread.running.forget_weights();
        thread.blocked.forget_weights();
        let is_suspended = thread.is_suspended.load(Relaxed);
        let now = setup.clock.read(thread.id()).filter(|_| !is_suspended);
        thread.weighed_to.set(now.unwrap_or(0));
        thread.watch_from_now();
        thread.cpu_before.set(thread.cpu.get());
    }
}
