//! What `-finstrument-functions` calls at each function's entry and exit.

use super::calls::{Call, Calls, Exit};
use super::sites::{self, Site};
use super::{machine, naming};
use crate::measure::probe::{self, Declined, Probe};
use crate::measure::{Session, Timer, threads};
use crate::sys::callbacks::CALLBACKS;
use crate::sys::{self, guard};

pub extern "C" fn enter(function: usize, returns_to: usize, stack: usize, site: usize) {
    let quickly = |probe: Probe| {
        let known = sites::find(site, function)?;
        // SAFETY: the probe holds the recorder.
        let calls = unsafe { Calls::of(probe.recorder()) }?;
        calls.try_push(known.call(returns_to, stack), || known.is_outermost)?;
        let started = probe.start::<false>(known.timer, || Some(known.timer), Timer::runs);
        Some(started.ok_or(known.timer))
    };
    match Probe::on_this_thread().and_then(quickly) {
        Some(Ok(())) => {}
        Some(Err(timer)) => probe::start_again(timer),
        None => enter_in_full(function, returns_to, stack, site),
    }
}

/// For a first call, and one that may follow a jump.
#[cold]
#[inline(never)]
extern "C" fn enter_in_full(function: usize, returns_to: usize, stack: usize, site: usize) {
    probe::with_session(|session| {
        // SAFETY: the session holds the recorder.
        let calls = unsafe { Calls::with_room(session.recorder()) }?;
        let known = sites::find(site, function).or_else(|| learn(function, stack, site))?;
        let mut call = known.call(returns_to, stack);
        if calls.gone_before(&call, stack, known.is_outermost) > 0 {
            call = after_jump(session, calls, known, returns_to, stack);
        }
        calls.push(call);
        session.start(call.timer);
        Some(())
    });
}

#[cold]
fn learn(function: usize, stack: usize, address: usize) -> Option<Site> {
    guard::call(|| {
        (CALLBACKS.new_code_seen)();
        let shape = machine::shape(address, stack);
        let site = Site {
            address,
            function,
            timer: naming::timer_of(function, address),
            frame_bytes: shape.bytes,
            is_outermost: shape.code == function,
        };
        sites::put(site);
        Some(site)
    })
}

/// Frames with arrays of variable length differ from call to call, so this one is measured before
/// any call is given up. The smallest size is kept, which errs on the side of keeping calls.
#[cold]
fn after_jump(
    session: &mut Session,
    calls: &mut Calls,
    mut site: Site,
    returns_to: usize,
    stack: usize,
) -> Call {
    guard::call(|| {
        let bytes = machine::shape(site.address, stack).bytes;
        let has_shrunk = bytes < site.frame_bytes;
        site.frame_bytes = bytes;
        if has_shrunk {
            sites::put(site);
        }
        // A signal stack's addresses say nothing of the thread's frames.
        if !sys::stack::signal_stack().contains(&stack) {
            let call = site.call(returns_to, stack);
            calls.abandon(session, calls.gone_before(&call, stack, site.is_outermost));
        }
    });
    site.call(returns_to, stack)
}

pub extern "C" fn exit(function: usize, returns_to: usize, stack: usize, site: usize) {
    match exit_quickly::<false>(describe_exit(function, returns_to, stack, site)) {
        Ok(()) => {}
        Err(Declined::At(now)) => exit_at(now),
        Err(Declined::Untouched) => exit_in_full(function, returns_to, stack, site),
    }
}

#[inline(always)]
fn exit_quickly<const TRACED: bool>(exit: Exit) -> Result<(), Declined> {
    let probe = Probe::on_this_thread().ok_or(Declined::Untouched)?;
    // SAFETY: the probe holds the recorder.
    let calls = unsafe { Calls::of(probe.recorder()) }.ok_or(Declined::Untouched)?;
    calls.try_pop(exit, |timer| probe.stop::<TRACED>(timer))
}

#[cold]
#[inline(never)]
extern "C" fn exit_at(now: u64) {
    with_calls(|session, calls| calls.pop_after(|_| session.stop_innermost_at(now)));
}

#[cold]
#[inline(never)]
extern "C" fn exit_in_full(function: usize, returns_to: usize, stack: usize, site: usize) {
    let exit = describe_exit(function, returns_to, stack, site);
    match exit_quickly::<true>(exit) {
        Ok(()) => {}
        Err(Declined::At(now)) => exit_at(now),
        Err(Declined::Untouched) => with_calls(|session, calls| calls.exit(session, exit)),
    }
}

fn with_calls(work: impl FnOnce(&mut Session, &mut Calls)) {
    let with_session = |session: &mut Session| {
        // SAFETY: the session holds the recorder.
        unsafe { Calls::of(session.recorder()) }.map(|calls| work(session, calls))
    };
    guard::probe(|| threads::current()?.with_session(with_session));
}

#[inline(always)]
fn describe_exit(function: usize, returns_to: usize, stack: usize, site: usize) -> Exit {
    Exit {
        function,
        returns_to,
        stack,
        is_tail_call: site == returns_to,
    }
}
