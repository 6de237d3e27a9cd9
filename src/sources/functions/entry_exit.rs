//! What `-finstrument-functions` calls at each function's entry and exit, before or after inlining.

use std::ops::Range;

use super::calls::{Call, Calls, with_room};
use super::jumps::with_calls;
use super::sites::{self, Site};
use super::switching::Destination;
use super::{machine, naming};
use crate::measure::probe::{self, Declined, Probe};
use crate::measure::{Session, Timer, threads};
use crate::sys::callbacks::CALLBACKS;
use crate::sys::{arch, guard, inside};

pub extern "C" fn enter(function: usize, returns_to: usize, stack: usize, site: usize) {
    match arch::known_thread_word() {
        Some(word) => enter_with(word, function, returns_to, stack, site),
        None => enter_without_word(function, returns_to, stack, site),
    }
}

#[inline(never)]
extern "C" fn enter_without_word(function: usize, returns_to: usize, stack: usize, site: usize) {
    if arch::has_thread_storage() {
        enter_with(arch::thread_word(), function, returns_to, stack, site);
    }
}

#[inline(always)]
fn enter_with(word: *const (), function: usize, returns_to: usize, stack: usize, site: usize) {
    let quickly = |probe: Probe| {
        let known = sites::find(site, function)?;
        // SAFETY: the probe holds the recorder.
        let calls = unsafe { Calls::of(probe.recorder()) }?;
        let call = known.call(returns_to, stack);
        (calls.encloses(call.frame) || (!known.is_outermost() && is_hosted(calls, &call)))
            .then(|| calls.push(call))??;
        let started = probe.start::<false>(known.timer, || Some(known.timer), Timer::runs);
        Some(started.ok_or(known.timer))
    };
    // SAFETY: it is this thread's word.
    match unsafe { Probe::of_thread_word(word) }.and_then(quickly) {
        Some(Ok(())) => {}
        Some(Err(timer)) => probe::start_again(timer),
        None => enter_in_full(function, returns_to, stack, site),
    }
}

/// Whether the innermost calls are those that this one was inlined into.
#[inline(always)]
fn is_hosted(calls: &Calls, new: &Call) -> bool {
    let mut same_frame = (calls.all().iter().rev()).take_while(|call| call.frame <= new.frame);
    new.frame >= calls.floor
        && same_frame.all(|call| {
            call.frame == new.frame && call.returns_to == new.returns_to && call.site != new.site
        })
}

/// For a first call, and one that may follow a jump.
#[cold]
#[inline(never)]
extern "C" fn enter_in_full(function: usize, returns_to: usize, stack: usize, site: usize) {
    let site = || sites::find(site, function).or_else(|| learn(function, stack, site));
    begin(stack, site, |session, calls, known| {
        let call = known.call(returns_to, stack);
        match call.frame >= calls.floor && gone_before(calls, &call, stack, &known, 0) == 0 {
            true => call,
            false => after_jump(session, calls, known, returns_to, stack),
        }
    });
}

/// Begins a call at the site. `settle` ends the calls that are gone, and describes the new one.
#[inline(always)]
pub(super) fn begin(
    stack: usize,
    site: impl Fn() -> Option<Site>,
    settle: impl FnOnce(&mut Session, &mut Calls, Site) -> Call,
) {
    let begun = probe::with_session(|session| {
        // SAFETY: the session holds the recorder.
        let calls = unsafe { Calls::of_or_new(session.recorder(), stack) };
        if let Some((calls, site)) = calls.zip(site()) {
            let call = settle(session, calls, site);
            if calls.make_room().and_then(|()| calls.push(call)).is_some() {
                session.start(call.timer);
            }
        }
        true
    });
    if !begun {
        keep_for_later(|| site().map(|site| Some(site.timer)));
    }
}

/// For a hook that has found its thread in a probe. Unless that has called the function itself, as
/// it may a `memcpy` of the program's, this is a signal handler. `step` gives `None` for an exit.
#[cold]
pub(super) fn keep_for_later(step: impl FnOnce() -> Option<Option<&'static Timer>>) {
    guard::probe(|| {
        let owner = threads::current().filter(|_| !inside::is_inside())?;
        step().map(|timer| owner.keep_for_later(timer))
    });
}

#[cold]
fn learn(function: usize, stack: usize, address: usize) -> Option<Site> {
    guard::call(|| {
        let shape = machine::shape(address, stack);
        let site = Site {
            address,
            function,
            timer: with_room(|| {
                (CALLBACKS.new_code_seen)();
                naming::timer_of(function, address)
            }),
            frame_bytes: shape.bytes,
            detail: (shape.code == function).into(),
        };
        sites::put(site);
        Some(site)
    })
}

/// How many calls are gone, seeing that `new` has begun with this stack pointer. Frames below
/// `lowest` are on other stacks.
fn gone_before(calls: &Calls, new: &Call, stack: usize, site: &Site, lowest: usize) -> usize {
    let callers =
        (calls.all().iter()).rposition(|call| !(lowest..=new.frame).contains(&call.frame));
    let others = &calls.all()[callers.map_or(0, |index| index + 1)..];
    if site.is_outermost() && (others.first()).is_some_and(|call| call.function != new.function) {
        return others.len();
    }
    let shares_frame = |call: &&Call| {
        call.returns_to == new.returns_to && call.frame > stack && call.site != new.site
    };
    others.len() - others.iter().take_while(shares_frame).count()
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
        let call = site.call(returns_to, stack);
        let start = calls
            .move_to(session, Destination::at(call.frame - 1))
            .start;
        let kept = calls.all().len() - gone_before(calls, &call, stack, &site, start);
        calls.abandon_while(session, |index, _| index >= kept);
    });
    site.call(returns_to, stack)
}

/// What an exit hook knows.
#[derive(Clone, Copy)]
struct Exit {
    function: usize,
    returns_to: usize,
    stack: usize,
    /// The function jumped to the hook, having given up its frame.
    is_tail_call: bool,
}

impl Exit {
    #[inline(always)]
    fn new(function: usize, returns_to: usize, stack: usize, site: usize) -> Self {
        Self {
            function,
            returns_to,
            stack,
            is_tail_call: site == returns_to,
        }
    }

    /// Another coroutine may be in the same function, but then its frame is beyond the floor.
    #[inline(always)]
    fn is_of(self, call: &Call, floor: usize) -> bool {
        call.function == self.function
            && call.frame > self.stack - usize::from(self.is_tail_call)
            && self.stack >= floor
    }

    #[inline(always)]
    fn quickly<const TRACED: bool>(self, word: *const ()) -> Result<(), Declined> {
        // SAFETY: it is this thread's word.
        let probe = unsafe { Probe::of_thread_word(word) }.ok_or(Declined::Untouched)?;
        // SAFETY: the probe holds the recorder.
        let calls = unsafe { Calls::of(probe.recorder()) }.ok_or(Declined::Untouched)?;
        (self.is_of(calls.top(), calls.floor).then_some(())).ok_or(Declined::Untouched)?;
        probe.stop::<TRACED>(calls.top().timer)?;
        calls.pop();
        Ok(())
    }

    /// The place among the calls of the one that returns, unless its entry was not seen.
    fn place(self, calls: &Calls, stack: &Range<usize>) -> Option<usize> {
        let mut found: Option<(usize, usize)> = None;
        for (index, call) in calls.all().iter().enumerate().rev() {
            if !stack.contains(&call.frame) {
                break;
            }
            if (call.function, call.returns_to) != (self.function, self.returns_to) {
                continue;
            }
            // A frame's size is an estimate if the function aligns it, or has no unwind table.
            let distance = call.frame.abs_diff(self.stack);
            if !self.is_tail_call || found.is_none_or(|(_, least)| distance < least) {
                found = Some((index, distance));
            }
            if call.frame > self.stack {
                break;
            }
        }
        found.map(|found| found.0)
    }
}

pub extern "C" fn exit(function: usize, returns_to: usize, stack: usize, site: usize) {
    match arch::known_thread_word() {
        Some(word) => exit_with(word, function, returns_to, stack, site),
        None => exit_without_word(function, returns_to, stack, site),
    }
}

#[inline(never)]
extern "C" fn exit_without_word(function: usize, returns_to: usize, stack: usize, site: usize) {
    if arch::has_thread_storage() {
        exit_with(arch::thread_word(), function, returns_to, stack, site);
    }
}

#[inline(always)]
fn exit_with(word: *const (), function: usize, returns_to: usize, stack: usize, site: usize) {
    match Exit::new(function, returns_to, stack, site).quickly::<false>(word) {
        Ok(()) => {}
        Err(Declined::At(now)) => exit_at(now),
        Err(Declined::Untouched) => exit_in_full(function, returns_to, stack, site),
    }
}

/// Ends the innermost call, whose timer is the innermost too.
#[cold]
#[inline(never)]
pub extern "C" fn exit_at(now: u64) {
    with_calls(|session, calls| calls.pop_after(|_| session.stop_innermost_at(now)));
}

#[cold]
#[inline(never)]
extern "C" fn exit_in_full(function: usize, returns_to: usize, stack: usize, site: usize) {
    let exit = Exit::new(function, returns_to, stack, site);
    let finish = |session: &mut Session, calls: &mut Calls| {
        let is_plain = calls
            .all()
            .last()
            .is_some_and(|top| exit.is_of(top, calls.floor));
        let kept = match is_plain {
            true => Some(calls.all().len() - 1),
            false => guard::call(|| {
                let stack = calls.move_to(session, Destination::at(stack - 1));
                exit.place(calls, &stack)
            }),
        };
        if let Some(kept) = kept {
            calls.abandon_while(session, |index, _| index > kept);
            calls.finish(session);
        }
    };
    match exit.quickly::<true>(arch::thread_word()) {
        Ok(()) => {}
        Err(Declined::At(now)) => exit_at(now),
        Err(Declined::Untouched) if with_calls(finish).is_some() => {}
        Err(Declined::Untouched) => keep_for_later(|| Some(None)),
    }
}
