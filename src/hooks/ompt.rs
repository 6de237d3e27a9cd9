//! OpenMP's tool interface, which LLVM's and Intel's runtimes have. The numbers are the standard's.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, mem, ptr};

use tau_preload_table::openmp::{Caller, Wait};

use crate::measure::{Timer, probe};
use crate::run::copies;
use crate::settings;
use crate::sources::openmp::{Code, IsCallee, Level, Member, Open, constructs, teams};
use crate::symbols::{Module, modules};
use crate::sys::guard;

const BEGIN: c_int = 1;
const INITIAL_TASK: c_int = 1;
const EXPLICIT_TASK: c_int = 4;
const LEAGUE: c_int = 0x4000_0000;
/// Before version 17, LLVM's runtime tells of a test of a lock as if it would wait, and not of its
/// failure.
const LOCKERS: &[&CStr] = &[
    c"omp_set_lock",
    c"omp_set_lock_",
    c"omp_set_nest_lock",
    c"omp_set_nest_lock_",
];

type Lookup = unsafe extern "C" fn(*const c_char) -> *const c_void;
type Start = unsafe extern "C" fn(c_uint, *const c_char) -> *const Tool;
/// The word that the runtime keeps for a tool with each region and each task.
type Data<'a, T> = Option<&'a mut Option<&'static T>>;

#[repr(C)]
pub struct Tool {
    initialize: unsafe extern "C" fn(Lookup, c_int, *mut c_void) -> c_int,
    finalize: extern "C" fn(*mut c_void),
    /// The runtime may write it.
    data: AtomicUsize,
}

#[repr(C)]
struct TaskFrame {
    exit: usize,
    /// The frame pointer of the runtime's function that the task has called.
    enter: usize,
}

static TOOL: Tool = Tool {
    initialize,
    finalize,
    data: AtomicUsize::new(0),
};
/// An address in the runtime. Only the first that asks is served.
static RUNTIME: AtomicUsize = AtomicUsize::new(0);

/// A runtime takes one tool, so any other that the user has asked for goes first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ompt_start_tool(version: c_uint, runtime: *const c_char) -> *const Tool {
    // SAFETY: it is a function of this name, and gets the runtime's arguments.
    let other = guard::call(next_tool).map(|start| unsafe { start(version, runtime) });
    let is_wanted = || {
        let asks_for_others = env::var_os("OMP_TOOL_LIBRARIES").is_some_and(|it| !it.is_empty());
        // The runtime would load the tool that tells ThreadSanitizer of its locks.
        let has_sanitizer = guard::probe(|| find(|module| module.export(c"__tsan_init"))).is_some();
        let names_us =
            || env::var("OMP_TOOL_LIBRARIES").is_ok_and(|it| it.to_lowercase().contains("libtau"));
        RUNTIME.load(Relaxed) == 0
            && copies::is_first()
            && (!asks_for_others || names_us())
            && !has_sanitizer
            && settings::get().track_openmp
    };
    match other.filter(|tool| !tool.is_null()) {
        Some(tool) => tool,
        None if guard::call(is_wanted) => &TOOL,
        None => ptr::null(),
    }
}

fn find(mut found_in: impl FnMut(&Module) -> Option<usize>) -> Option<usize> {
    let mut found = None;
    modules::search(&mut |module| {
        found = found_in(&module);
        found.is_some()
    });
    found
}

/// A runtime's own definition only looks further on, as this does.
fn next_tool() -> Option<Start> {
    let mut is_after_us = false;
    let address = find(|module| {
        let is_later = mem::replace(&mut is_after_us, false);
        is_after_us = is_later || module.holds(next_tool as *const () as usize);
        let is_tool = is_later && module.export(c"omp_get_level").is_none();
        is_tool.then(|| module.export(c"ompt_start_tool"))?
    });
    // SAFETY: the standard gives it this type.
    address.map(|address| unsafe { mem::transmute(address) })
}

unsafe extern "C" fn initialize(lookup: Lookup, _device: c_int, _: *mut c_void) -> c_int {
    RUNTIME.store(lookup as usize, Relaxed);
    let callbacks = [
        (3, parallel_begin as *const ()),
        (4, parallel_end as _),
        (5, task_create as _),
        (6, task_schedule as _),
        (7, implicit_task as _),
        (16, sync_region_wait as _),
        (26, mutex_acquire as _),
        (27, mutex_acquired as _),
        (28, nest_lock as _),
    ];
    // SAFETY: the standard gives the function this type, and each callback its own.
    unsafe {
        let set: Option<unsafe extern "C" fn(c_int, *const ()) -> c_int> =
            mem::transmute(lookup(c"ompt_set_callback".as_ptr()));
        set.inspect(|set| callbacks.iter().for_each(|it| _ = set(it.0, it.1)))
            .is_some()
            .into()
    }
}

extern "C" fn finalize(_: *mut c_void) {
    guard::call(teams::note_silence);
}

/// The runtime's own calls have no address.
#[inline(always)]
fn call(returns_to: usize) -> Code {
    let runtime = RUNTIME.load(Relaxed);
    Code::Call(
        if returns_to == 0 { runtime } else { returns_to },
        IsCallee::Beside(runtime),
    )
}

/// On x86-64 a frame pointer leads to the caller's, and to the return address.
#[inline(always)]
fn caller(frame: Option<&TaskFrame>, returns_to: usize) -> Caller {
    const NEAR: usize = 64 << 10;
    let here = (&raw const frame).addr();
    let is_usable = |at: &usize| cfg!(target_arch = "x86_64") && at.wrapping_sub(here) < NEAR;
    // SAFETY: it is the frame of a function that is running on this stack.
    let saved = |at: usize| (at, unsafe { *(at as *const [usize; 2]) });
    match frame.map(|frame| frame.enter).filter(is_usable).map(saved) {
        Some((at, [frame_pointer, address])) if address == returns_to => Caller {
            returns_to,
            stack_pointer: at + size_of::<[usize; 2]>(),
            frame_pointer,
        },
        _ => Caller {
            returns_to,
            ..Caller::default()
        },
    }
}

/// A league of teams, and the regions that the runtime opens for it, are left out.
extern "C" fn parallel_begin(
    _task: *mut c_void,
    frame: Option<&TaskFrame>,
    region: Data<Level>,
    _threads: c_uint,
    flags: c_int,
    returns_to: usize,
) {
    if let Some(region) = region {
        let member = (flags & LEAGUE == 0 && returns_to != 0).then(|| Member::own(0));
        *region = (member.flatten()).and_then(|(owner, it)| {
            it.open_region(owner, call(returns_to), &caller(frame, returns_to))
        });
    }
}

extern "C" fn parallel_end(
    region: Option<&Option<&Level>>,
    _task: *mut c_void,
    _: c_int,
    _: usize,
) {
    if let Some((owner, member)) = Member::known().filter(|_| region.is_some_and(Option::is_some)) {
        member.close_region(owner);
    }
}

/// An implicit task's word is set if it is measured. A helper hears of its end only when it next wakes.
extern "C" fn implicit_task(
    endpoint: c_int,
    region: Option<&Option<&'static Level>>,
    task: Option<&mut usize>,
    _threads: c_uint,
    number: c_uint,
    flags: c_int,
) {
    let Some(task) = task.filter(|_| flags & INITIAL_TASK == 0) else {
        return;
    };
    if endpoint == BEGIN {
        let level = region.copied().flatten();
        let begun = level.and_then(|level| {
            Member::own(number).inspect(|(owner, member)| member.begin_work(*owner, level, number))
        });
        *task = if begun.is_some() { MEASURED } else { 0 };
    } else if let Some((owner, member)) =
        Member::known().filter(|_| *task == MEASURED && number == 0)
    {
        member.end_work(owner);
    }
}

/// In the word of an implicit task. That of an explicit one has its timer.
const MEASURED: usize = 1;

#[inline(always)]
fn with_open<R: Default>(member: &Member, work: impl FnOnce(&mut Vec<Open>) -> R) -> R {
    (member.open.try_borrow_mut()).map_or_else(|_| R::default(), |mut open| work(&mut open))
}

#[inline(always)]
fn push(member: &Member, timer: Option<&'static Timer>, tasks: [usize; 2]) {
    with_open(member, |open| match open.len() < open.capacity() {
        true => guard::probe(|| open.push(Open { timer, tasks })),
        false => guard::call(|| open.push(Open { timer, tasks })),
    });
}

/// Ends the innermost task or wait, if it is the one.
#[inline(always)]
fn end_if(member: &Member, is_it: impl FnOnce([usize; 2]) -> bool) -> bool {
    let ended = with_open(member, |open| open.pop_if(|top| is_it(top.tasks)));
    ended
        .and_then(|it| it.timer)
        .inspect(|timer| probe::stop_if_running(timer));
    ended.is_some()
}

/// The closing barrier has no kind of its own before OpenMP 5.1. It has no address on a helper, and
/// the region's on the opener.
extern "C" fn sync_region_wait(
    kind: c_int,
    endpoint: c_int,
    _region: *mut c_void,
    task: Option<&usize>,
    returns_to: usize,
) {
    let Some((owner, member)) = Member::known() else {
        return;
    };
    let opened_at = member.open_level().map(|level| level.caller().0);
    let wait = match kind {
        2 | 9 if kind == 9 || returns_to == 0 || Some(returns_to) == opened_at => {
            if endpoint == BEGIN && task == Some(&MEASURED) {
                member.end_work(owner);
            }
            return;
        }
        1 => Wait::Barrier,
        2 | 8 => Wait::WorkshareBarrier,
        3 => Wait::ExplicitBarrier,
        4 => Wait::RuntimesBarrier,
        5 => Wait::Taskwait,
        6 => Wait::Taskgroup,
        _ => return,
    };
    match endpoint {
        BEGIN => push(
            member,
            constructs::begin_wait(member, wait, call(returns_to)),
            [0, 0],
        ),
        _ => _ = end_if(member, |tasks| tasks == [0, 0]),
    }
}

extern "C" fn task_create(
    _parent: *mut c_void,
    _frame: *const c_void,
    task: Data<Timer>,
    flags: c_int,
    _has_dependences: c_int,
    returns_to: usize,
) {
    if let Some((task, (_, member))) = task
        .filter(|_| flags & EXPLICIT_TASK != 0)
        .zip(Member::known())
    {
        *task = constructs::task_timer(member, call(returns_to));
    }
}

/// An untied task may run in pieces, on several threads. Each piece counts as a call.
unsafe extern "C" fn task_schedule(prior: *const usize, status: c_int, next: *const usize) {
    const ENDED: [c_int; 3] = [1, 3, 4];
    const SWITCHED: [c_int; 2] = [2, 7];
    let Some((_, member)) = Member::known() else {
        return;
    };
    let (has_ended, has_switched) = (ENDED.contains(&status), SWITCHED.contains(&status));
    let goes_back = |[task, displaced]: [usize; 2]| {
        task == prior.addr() && (has_ended || has_switched && displaced == next.addr())
    };
    if !end_if(member, goes_back) && has_switched {
        // SAFETY: the runtime passes a task's word, which holds a timer unless the task is implicit.
        let timer = unsafe {
            next.as_ref()
                .filter(|&&word| word > MEASURED)
                .map(|&it| &*(it as *const Timer))
        };
        if let Some(timer) = timer {
            probe::start(timer);
            push(member, Some(timer), [next.addr(), prior.addr()]);
        }
    }
}

/// Nothing else happens on a thread that waits for a lock, so one mark serves for all.
const LOCKING: [usize; 2] = [0, 1];

extern "C" fn mutex_acquire(kind: c_int, _hint: c_uint, _how: c_uint, _id: u64, returns_to: usize) {
    let (wait, code) = match kind {
        1 | 3 if returns_to != 0 => (
            Wait::Lock,
            Code::Call(returns_to, IsCallee::Named(RUNTIME.load(Relaxed), LOCKERS)),
        ),
        5 => (Wait::Critical, call(returns_to)),
        6 => (Wait::Atomic, call(returns_to)),
        7 => (Wait::Ordered, call(returns_to)),
        _ => return,
    };
    if let Some((_, member)) = Member::known()
        && let Some(timer) = constructs::begin_wait(member, wait, code)
    {
        push(member, Some(timer), LOCKING);
    }
}

extern "C" fn mutex_acquired(_kind: c_int, _id: u64, _returns_to: usize) {
    Member::known().inspect(|(_, member)| _ = end_if(member, |tasks| tasks == LOCKING));
}

/// The thread has had the lock already.
extern "C" fn nest_lock(endpoint: c_int, id: u64, returns_to: usize) {
    if endpoint == BEGIN {
        mutex_acquired(0, id, returns_to);
    }
}
