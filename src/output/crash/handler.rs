//! Where signals arrive. It may run on a small stack of the host's, so it does little itself.

use std::ffi::{c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::kinds::{Effect, KINDS, Kind};
use super::{chaining, crash_report, runtimes, supervisor};
use crate::output::profile::checkpoint;
use crate::output::status;
use crate::run::launch;
use crate::sys::lock::{self, OUTPUT};
use crate::sys::rescue::{self, Role};
use crate::sys::signal::{self, Action, Details};
use crate::sys::stack::Stack;
use crate::sys::{guard, host, process};
use crate::warn;

/// The rescue is over, and the signal has been passed on.
static PASSED_ON: AtomicBool = AtomicBool::new(false);

pub fn action() -> Action {
    Action::calling(on_signal)
}

pub fn is_ours(action: &Action) -> bool {
    action.handler() == on_signal as *const () as usize
}

#[inline(never)]
unsafe extern "C" fn on_signal(number: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let mender = guard::call(|| {
        let (kind, installed) = (Kind::of(number)?, Action::of(number));
        // A program that saves this handler may put it back with `signal`, or call it from its own
        // with any arguments.
        let from_kernel = is_ours(&installed) && installed.gives_details();
        // SAFETY: the kernel called us, and gives the details to an action with that flag.
        let details = from_kernel.then(|| unsafe { Details::new(info, context) });
        let is_borrowed = !is_ours(&installed) && installed.handler() != libc::SIG_DFL;
        // A debugger or a sandbox within the program may go on after these two.
        let is_theirs =
            kind.effect == Effect::Stray || [libc::SIGTRAP, libc::SIGSYS].contains(&number);
        if is_borrowed && is_theirs {
            return None;
        }
        if (details.iter().flatten()).any(|details| runtimes::may_mend(kind, details)) {
            return Some(kind.displaced().handler());
        }
        if is_borrowed && is_meant_to_end(kind, &installed) {
            // As the program would have done it, so the rest of its handler still runs.
            kind.was_reset.store(true, Relaxed);
            action().install(number);
            signal::send_to_self(number, None);
        } else {
            respond(kind, details.flatten().as_ref(), is_borrowed);
        }
        None
    });
    if let Some(theirs) = mender {
        // SAFETY: it is the handler that ours is in front of, which takes the kernel's details.
        unsafe { std::mem::transmute::<usize, signal::Handler>(theirs)(number, info, context) };
    }
}

/// For a signal that the program's handler has passed on to ours. A crash needs no such question.
fn is_meant_to_end(kind: &Kind, installed: &Action) -> bool {
    kind.effect != Effect::Crash
        && !process::is_unannounced_child()
        && rescue::role().is_none()
        && (kind.previous.get().is_some()
            || chaining::would_end_process(installed.handler(), action().handler()))
}

/// `is_borrowed` tells that the signal is now the program's, whose handler has called ours.
fn respond(kind: &'static Kind, details: Option<&Details>, is_borrowed: bool) {
    // The first process of a container does not die of a signal that it has no handler for.
    let goes_on = is_borrowed || std::process::id() == 1;
    let is_fatal = match kind.effect {
        Effect::Crash => true,
        Effect::Termination | Effect::Stray => !goes_on,
        // A program that has asked for the default action means to die of it.
        // Nor has a script anything to tell.
        Effect::Checkpoint => {
            !goes_on && (kind.was_reset.load(Relaxed) || launch::may_be_onlooker())
        }
    };
    // The child of a `vfork` shares its parent's memory, and must change none of it.
    if process::is_unannounced_child() {
        if is_fatal {
            Action::DEFAULT.install(kind.number);
            signal::send_to_self(kind.number, None);
        }
        return;
    }
    match rescue::role() {
        Some(Role::Rescuer) if !PASSED_ON.load(Relaxed) => supervisor::interrupt(kind),
        Some(_) if !is_fatal => {}
        Some(Role::Rescuer) => pass_on(kind, details),
        Some(Role::Bystander) => lock::stand_by(),
        None if !is_fatal && kind.effect == Effect::Stray => {}
        None if !is_fatal => write_checkpoint(kind),
        None => die(kind, details),
    }
}

fn die(kind: &'static Kind, details: Option<&Details>) {
    if rescue::volunteer() == Role::Bystander {
        lock::stand_by();
    }

    action().install(kind.number);
    supervisor::supervise(kind, |supervisor| {
        crash_report::say(supervisor, kind, details)
    });
    PASSED_ON.store(true, Relaxed);
    (KINDS.iter())
        .filter(|other| other.number != kind.number && other.effect != Effect::Checkpoint)
        .for_each(give_back);
    pass_on(kind, details);
}

/// Has the signal delivered again as this handler returns. A runtime's handler, a debugger and the
/// core file then see the instruction, the stack and the address that they would have without us.
fn pass_on(kind: &Kind, details: Option<&Details>) {
    kind.restore();
    // Running the instruction again might not fault: the rescue may have mapped the very address.
    // Valgrind takes a signal that looks like a fault for a crash of its own.
    let info = details
        .filter(|_| !host::is_under_valgrind())
        .map(|details| details.info);
    signal::send_to_self(kind.number, info);
    if let Some(details) = details {
        details.allow_on_return(kind.number);
    }
}

fn write_checkpoint(kind: &Kind) {
    let turn = OUTPUT.hold_within(Duration::from_secs(2));
    let write = || {
        checkpoint::write();
        status::write_now();
    };
    let written = turn.and_then(|_held| Stack::for_work()?.run(write));
    if written.is_none() {
        warn!(
            "{} wrote no profile: the library was busy or out of memory",
            kind.name
        );
    }
}

/// Keeps a process that has been told to die from exiting normally first. `false` if its last
/// profile has been written, and a runtime's handler has then called `exit`.
pub fn await_verdict() -> bool {
    match rescue::role() {
        Some(Role::Bystander) => lock::stand_by(),
        role => role.is_none(),
    }
}

/// Puts back what was there before our handler, if that is still ours.
pub fn give_back(kind: &Kind) {
    if is_ours(&Action::of(kind.number)) {
        kind.restore();
    }
}
