//! Measuring for a thread number that need not be the caller's.
//!
//! A task is numbered and written like a thread, but whichever thread names it records into it, one
//! at a time. A real thread's recorder has no lock, so no other thread may touch it: the events
//! that others record for it go to a stand-in, which is written with it.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use super::{Event, Owner, Recorder, Session, clock, probe, threads};
use crate::settings::{self, Rules};
use crate::sys::cell::Link;
use crate::sys::lock::{self, Backoff, REGISTRY};
use crate::sys::{guard, host};
use crate::warn;

/// A recorder that threads take turns at. A turn is part of a probe, so it does not hold off signals
/// as a `Lock` does. A fork does not wait for it, since the child forgets every task.
struct TaskRecorder {
    /// The thread whose turn it is, or zero.
    holder: AtomicUsize,
    /// A holder that has been waited for in vain.
    lost_holder: AtomicUsize,
    recorder: &'static Recorder,
    is_task: bool,
}

/// By thread number, in blocks that double, so that none ever moves. Added to under `REGISTRY`.
static TASKS: [Link<Box<[Link<TaskRecorder>]>>; 33] = [const { Link::none() }; 33];

/// The block and the place in it.
fn place(thread: u32) -> (usize, usize) {
    let ordinal = thread as usize + 1;
    let block = ordinal.ilog2() as usize;
    (block, ordinal - (1 << block))
}

impl TaskRecorder {
    fn of(thread: u32) -> Option<&'static Self> {
        let (block, index) = place(thread);
        TASKS[block].get()?[index].get()
    }

    fn add(thread: u32, recorder: &'static Recorder, is_task: bool) -> &'static Self {
        let (block, index) = place(thread);
        let tasks = TASKS[block].get().unwrap_or_else(|| {
            let empty = (0..1usize << block).map(|_| Link::none()).collect();
            Box::leak(Box::new(empty))
        });
        TASKS[block].set(Some(tasks));
        let task = &*Box::leak(Box::new(Self {
            holder: AtomicUsize::new(0),
            lost_holder: AtomicUsize::new(0),
            recorder,
            is_task,
        }));
        tasks[index].set(Some(task));
        task
    }

    #[cold]
    fn add_stand_in(thread: u32) -> Option<&'static Self> {
        guard::call(|| {
            let _held = REGISTRY.hold();
            Self::of(thread).or_else(|| {
                let recorder = Recorder::create(Rules::default());
                recorder.thread.store(thread, Relaxed);
                recorder.trace_as_guest();
                Some(Self::add(thread, recorder, false))
            })
        })
    }

    /// The wait is bounded, since a signal handler may have taken the holder away for good.
    fn take_turn(&self) -> bool {
        const LONGEST_WAIT: Duration = Duration::from_secs(10);
        let (me, mut backoff) = (host::thread_identity(), Backoff::at_most(LONGEST_WAIT));
        loop {
            match self.holder.compare_exchange(0, me, Acquire, Relaxed) {
                Ok(_) => return true,
                Err(holder) if holder == me => return true,
                Err(holder) if holder == self.lost_holder.load(Relaxed) || lock::holds_any() => {
                    return false;
                }
                Err(holder) if !backoff.wait() => self.lost_holder.store(holder, Relaxed),
                Err(_) => {}
            }
        }
    }

    fn with_session<R: Default>(&'static self, work: impl FnOnce(&mut Session) -> R) -> R {
        let was_mine = self.holder.load(Relaxed) == host::thread_identity();
        if !self.take_turn() {
            self.recorder.dropped.fetch_add(1, Relaxed);
            return R::default();
        }
        // SAFETY: the turn keeps other threads out, and the session ends before the turn does.
        let result = unsafe { Owner::assume(self.recorder) }.with_session(work);
        // A call that has interrupted another gets no session, and leaves the turn to that one.
        if result.is_some() || !was_mine {
            self.lost_holder.store(0, Relaxed);
            self.holder.store(0, Release);
        }
        result.unwrap_or_default()
    }
}

/// The caller holds `REGISTRY`.
fn add_task() -> u32 {
    let recorder = Recorder::create(settings::get().rules);
    recorder.metric_totals.inspect(|totals| totals.begin());
    TaskRecorder::add(threads::count(), recorder, true);
    threads::add(recorder);
    recorder.thread()
}

/// Makes a task, whose root starts now, and returns its number.
pub fn create() -> Option<u32> {
    // The first thread is thread 0, even if this is its first call.
    probe::with_session(|_| ());
    guard::call(|| {
        let _held = REGISTRY.hold();
        threads::current().map(|_| add_task())
    })
    // Its trace begins, even if it is never used.
    .inspect(|&task| with_session(task.cast_signed(), |_| ()))
}

/// Programs also use numbers that they never created. Readers stop at a gap, so all below are made
/// too; a number far ahead is taken for a mistake.
#[cold]
fn create_up_to(number: i32) -> bool {
    const FURTHEST_AHEAD: u32 = 256;
    if threads::count() == 0 {
        probe::with_session(|_| ());
    }
    guard::call(|| {
        let _held = REGISTRY.hold();
        let (count, wanted) = (threads::count(), number.cast_unsigned());
        if count == 0 || wanted >= count + FURTHEST_AHEAD {
            report_unknown(number);
            return false;
        }
        (count..=wanted).for_each(|_| _ = add_task());
        true
    })
}

#[inline]
pub fn is_caller(number: i32) -> bool {
    threads::current().is_some_and(|own| own.recorder().thread() == number.cast_unsigned())
}

/// What a thread number stands for, to the caller.
#[derive(Clone, Copy)]
enum Target {
    Caller,
    Task(&'static TaskRecorder),
    OtherThread(u32),
}

fn target(number: i32) -> Option<Target> {
    let thread = number.cast_unsigned();
    if thread >= threads::count() && !create_up_to(number) {
        return None;
    }
    Some(match TaskRecorder::of(thread) {
        Some(task) if task.is_task => Target::Task(task),
        _ if is_caller(number) => Target::Caller,
        _ => Target::OtherThread(thread),
    })
}

/// Makes sure that there is a task or thread of this number.
pub fn require(number: i32) {
    target(number);
}

/// The recorder of any task or thread, to read it. That creates no task.
pub fn recorder(number: i32) -> Option<&'static Recorder> {
    let thread = number.cast_unsigned();
    let task = TaskRecorder::of(thread).filter(|task| task.is_task);
    (task.map(|task| task.recorder))
        .or_else(|| threads::numbered(thread))
        .or_else(|| {
            report_unknown(number);
            None
        })
}

fn report_unknown(number: i32) {
    warn!("there is no task or thread {number}: was it created? The call is ignored");
}

/// As `probe::with_session`, for a task or for the calling thread's own number.
pub fn with_session<R: Default>(number: i32, work: impl FnOnce(&mut Session) -> R) -> R {
    guard::probe(|| match target(number) {
        Some(Target::Caller) => probe::with_session(work),
        Some(Target::Task(task)) => task.with_session(work),
        Some(Target::OtherThread(thread)) => {
            warn!(
                "thread {thread} is neither a task nor the calling thread, and its timers are its \
                 own; the call is ignored"
            );
            R::default()
        }
        None => R::default(),
    })
}

/// Records a value for any task or thread. For another thread it has no context.
pub fn record(
    number: i32,
    event: impl FnOnce(&mut Session) -> Option<&'static Event>,
    value: f64,
    in_context: bool,
) {
    let work = |session: &mut Session| {
        event(session).inspect(|event| session.record_as(event, value, in_context));
    };
    guard::probe(|| match target(number) {
        Some(Target::Caller) => probe::with_session(work),
        Some(Target::Task(task)) => task.with_session(work),
        Some(Target::OtherThread(thread)) => {
            if let Some(task) =
                TaskRecorder::of(thread).or_else(|| TaskRecorder::add_stand_in(thread))
            {
                task.with_session(work);
            }
        }
        None => {}
    });
}

fn find_stand_in(thread: u32) -> Option<&'static TaskRecorder> {
    TaskRecorder::of(thread).filter(|task| !task.is_task)
}

/// What other threads have recorded for this one.
pub fn stand_in(thread: u32) -> Option<&'static Recorder> {
    find_stand_in(thread).map(|task| task.recorder)
}

pub fn forget_stand_in(thread: u32) {
    if let Some(task) = find_stand_in(thread) {
        task.with_session(|session| session.forget_before(clock::now()));
    }
}

/// Ends the running calls of every task.
pub fn cut_all_short() {
    let tasks = (0..threads::count()).filter_map(TaskRecorder::of);
    tasks.for_each(|task| task.with_session(Session::cut_short));
}

pub fn restart_in_child() {
    TASKS.iter().for_each(|block| block.set(None));
}
