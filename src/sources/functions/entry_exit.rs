//! What `-finstrument-functions` calls at each function's entry and exit.

use super::calls::{self, Call, Calls, Exit};
use super::sites::{self, Site};
use super::{machine, naming};
use crate::measure::probe::{self, Probe};
use crate::measure::{Session, Timer, threads};
use crate::sys::callbacks::CALLBACKS;
use crate::sys::guard;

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
        if !machine::is_on_signal_stack() {
            let call = site.call(returns_to, stack);
            calls.abandon(session, calls.gone_before(&call, stack, site.is_outermost));
        }
    });
    site.call(returns_to, stack)
}

pub extern "C" fn exit(function: usize, returns_to: usize, stack: usize, site: usize) {
    let exit = describe_exit(function, returns_to, stack, site);
    let quickly = |probe: Probe| {
        // SAFETY: the probe holds the recorder.
        let timer = unsafe { Calls::of(probe.recorder()) }?.try_pop(exit)?;
        Some((timer, probe.stop::<false>(timer)))
    };
    match Probe::on_this_thread().and_then(quickly) {
        Some((timer, stopped)) => probe::finish_stop(stopped, timer, move || stop_in_full(timer)),
        None => exit_in_full(function, returns_to, stack, site),
    }
}

#[cold]
#[inline(never)]
extern "C" fn stop_in_full(timer: &'static Timer) {
    probe::with_session(|session| calls::stop_if_running(session, timer));
}

#[cold]
#[inline(never)]
extern "C" fn exit_in_full(function: usize, returns_to: usize, stack: usize, site: usize) {
    let exit = describe_exit(function, returns_to, stack, site);
    // SAFETY: the session holds the recorder.
    let leave = |session: &mut Session| {
        unsafe { Calls::of(session.recorder()) }.map(|calls| calls.exit(session, exit))
    };
    guard::probe(|| threads::current()?.with_session(leave));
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
