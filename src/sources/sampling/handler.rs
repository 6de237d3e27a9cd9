//! Where a sample is taken. It takes no lock, allocates nothing, and leaves `errno` alone. Its
//! thread's stack may be nearly full, so it moves to one of its own at once.

use std::ffi::{c_int, c_void};
use std::sync::atomic::Ordering::Relaxed;

use super::state::{self, SETUP, Setup};
use super::thread::Thread;
use super::tree::Weight;
use super::{hiding, openers, roster, untimed, watcher};
use crate::symbols::walk::{self, Code, DEEPEST};
use crate::sys::host;
use crate::sys::signal::{Action, Details};

/// A process that may be only a script's tool gets a watcher once a thread has used this much.
const CPU_WORTH_WATCHING: u64 = 20_000_000;

pub unsafe extern "C" fn on_signal(
    number: c_int,
    info: *mut libc::siginfo_t,
    context: *mut c_void,
) {
    // A program that has found this handler may call it from its own, with any arguments.
    let is_from_kernel = |setup: &&Setup| setup.is_hidden || is_installed(number, setup);
    let Some(setup) = SETUP.get().filter(is_from_kernel) else {
        return state::end_early(state::Cause::SignalTaken);
    };
    // SAFETY: the kernel has called us.
    let Some(details) = (unsafe { Details::new(info, context) }) else {
        return;
    };
    let Some(thread) = details.timers_value().and_then(|value| roster::at(value)) else {
        return hiding::pass_on(setup, &details);
    };
    // The signal may come after its timer is gone.
    if u64::from(thread.id()) != host::thread_id() || thread.end_ticks.get() != 0 {
    } else if state::running().is_none() {
        thread.timer.repeat_every(0);
    } else if !thread.is_suspended.load(Relaxed) {
        let context = context.cast();
        // SAFETY: the context is this handler's, and the stack this thread's.
        unsafe { (thread.stack).run(context, || sample(setup, thread, &details, context)) };
    }
}

#[inline(never)]
fn is_installed(number: c_int, setup: &Setup) -> bool {
    let action = Action::of(number);
    action.handler() == setup.handler && action.gives_details()
}

/// # Safety
/// The context is that of the calling handler.
#[inline(never)]
unsafe fn sample(
    setup: &Setup,
    thread: &Thread,
    details: &Details,
    context: *mut libc::ucontext_t,
) {
    let Some(cpu) = setup.clock.read(thread.id()) else {
        return;
    };
    let [_, stack_pointer] = details.position();
    let own = thread.own_stack();
    // A coroutine or a handler may be on another stack.
    let readable = if own.contains(&stack_pointer) {
        own
    } else {
        0..0
    };
    let mut stack = [Code::OUTSIDE; DEEPEST];
    // SAFETY: the thread's stack is mapped from its stack pointer up.
    let walked = unsafe { walk::interrupted(context, readable, &mut stack) };
    let walked = openers::add_to(walked, thread, true, &mut stack);
    let weight = Weight {
        nanos: cpu.saturating_sub(thread.weighed_to.get()),
        count: 1,
    };
    thread.weighed_to.set(cpu);
    // SAFETY: it is from the context.
    unsafe { untimed::add_running(thread, weight.nanos, stack[0], stack_pointer) };
    (thread.running).add(
        thread.context(),
        &stack[..walked.depth],
        walked.is_complete,
        weight,
    );
    if cpu >= CPU_WORTH_WATCHING {
        watcher::start_after_sample();
    }
}
