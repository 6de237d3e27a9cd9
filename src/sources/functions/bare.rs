//! GCC's hooks on x86-64. They come after inlining, and run before a function's prologue and after
//! its epilogue, with its arguments or results in the registers.
//!
//! Each is given `hook`: the place on the stack of its own return address. The quick ones are in a
//! section of their own, whose code uses no vector register and calls no other, so that `hooks` need
//! not save those. `scripts/check-bare-code` sees to that. What they leave to do is their result.

use super::calls::{Call, Calls, with_room};
use super::entry_exit::{begin, exit_at, keep_for_later};
use super::jumps::with_calls;
use super::landings::Landings;
use super::naming;
use super::sites::{self, Site};
use super::switching::Destination;
use crate::measure::probe::{Declined, Probe};
use crate::measure::{Session, Timer};
use crate::symbols::Module;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::{bare_hooks, guard};

pub use super::calls::layout as call_layout;
pub use super::sites::layout as site_layout;

const WORD: usize = size_of::<usize>();
/// So many functions in a row stay open over their tail calls. A longer row may be an endless one.
const LONGEST_CHAIN: usize = 8;

pub const DONE: u64 = 0;
pub const UNTOUCHED: u64 = 1;
/// The call is listed, and its timer is still to be started. From an exit, any higher number is the
/// time at which the innermost call ended.
const LISTED: u64 = 2;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Hook(*mut usize);

impl Hook {
    #[inline(always)]
    fn site(self) -> usize {
        // SAFETY: only `hooks` makes one, from its stack pointer.
        unsafe { *self.0 }
    }

    /// Its caller's stack pointer.
    #[inline(always)]
    fn stack(self) -> usize {
        self.0.addr() + WORD
    }

    /// Of the function that is returning.
    #[inline(always)]
    fn frame(self) -> usize {
        self.stack() + WORD
    }

    /// A landing calls its hook when the function's return address is gone. Its frame was passed on.
    #[inline(always)]
    fn landed_frame(self) -> usize {
        self.stack() + 1
    }
}

/// The quick path for a recorder that is not busy.
#[inline(always)]
fn hold(recorder: *const ()) -> Option<(Probe, &'static mut Calls)> {
    // SAFETY: `hooks` passes on the thread's word, and the probe then holds the recorder.
    unsafe {
        let probe = Probe::of_thread_word(recorder)?;
        let calls = Calls::of(probe.recorder())?;
        Some((probe, calls))
    }
}

#[unsafe(link_section = ".text.tau_bare")]
pub extern "C" fn enter(hook: Hook, recorder: *const ()) -> u64 {
    let Some((probe, calls)) = hold(recorder) else {
        return UNTOUCHED;
    };
    let Some(call) = sites::find(hook.site(), 0).map(|site| site.call(0, hook.stack())) else {
        return UNTOUCHED;
    };
    if !calls.encloses(call.frame) || calls.push(call).is_none() {
        return UNTOUCHED;
    }
    match probe.start::<false>(call.timer, || Some(call.timer), Timer::runs) {
        Some(()) => DONE,
        None => start_again(probe, call.timer),
    }
}

/// For a traced call or a recursive one.
#[cold]
#[inline(never)]
#[unsafe(link_section = ".text.tau_bare")]
extern "C" fn start_again(probe: Probe, timer: &'static Timer) -> u64 {
    probe.start_again(timer).map_or(LISTED, |()| DONE)
}

pub extern "C" fn enter_in_full(hook: Hook, left: u64) {
    if left == LISTED {
        with_calls(|session, calls| session.start(calls.top().timer));
        return;
    }
    let site = || sites::find(hook.site(), 0).or_else(|| learn(hook.site()));
    begin(hook.stack(), site, |session, calls, site| {
        let call = site.call(0, hook.stack());
        if !calls.encloses(call.frame) {
            let stack = guard::call(|| calls.move_to(session, Destination::at(call.frame - 1)));
            calls.abandon_while(session, |_, other| {
                (stack.start..=call.frame).contains(&other.frame)
            });
        }
        call
    });
    guard::probe(bare_hooks::note_thread);
}

#[cold]
fn learn(address: usize) -> Option<Site> {
    /// A nested function saves its static chain around the hook.
    const POP_R10: [u8; 2] = [0x41, 0x5a];
    let describe = || {
        (CALLBACKS.new_code_seen)();
        // SAFETY: it is code, and at least a hook's call comes after it.
        let is_nested = unsafe { *(address as *const [u8; 2]) } == POP_R10;
        // SAFETY: the hook will return there.
        let landings = (unsafe { Module::running(address) }.as_ref())
            .and_then(Landings::of)
            .filter(|_| !bare_hooks::has_shadow_stack());
        let distance =
            |landings: Landings| i32::try_from(landings.0.wrapping_sub(address) as isize).ok();
        let site = Site {
            address,
            function: 0,
            timer: naming::timer_of(address - 1, address),
            frame_bytes: (1 + usize::from(is_nested)) * WORD,
            detail: landings.and_then(distance).unwrap_or(0),
        };
        sites::put(site);
        Some(site)
    };
    guard::call(|| with_room(describe))
}

#[inline(always)]
fn end(probe: &Probe, calls: &mut Calls, frame: usize) -> u64 {
    let Call {
        timer, frame: top, ..
    } = *calls.top();
    if top != frame {
        return UNTOUCHED;
    }
    let stopped = match probe.stop::<false>(timer) {
        Err(Declined::Untouched) => probe.stop::<true>(timer),
        stopped => stopped,
    };
    match stopped {
        Ok(()) => calls.pop(),
        Err(Declined::At(now)) => return now,
        Err(Declined::Untouched) => return UNTOUCHED,
    }
    DONE
}

/// Before a `ret`.
#[unsafe(link_section = ".text.tau_bare")]
pub extern "C" fn leave(hook: Hook, recorder: *const ()) -> u64 {
    match hold(recorder) {
        Some((probe, calls)) => end(&probe, calls, hook.frame()),
        None => UNTOUCHED,
    }
}

pub extern "C" fn leave_in_full(hook: Hook, left: u64) {
    match left {
        UNTOUCHED => returning(hook.frame(), |session, calls| calls.finish(session)),
        now => exit_at(now),
    }
}

/// Does `work` with the call that has this frame as the innermost, unless its entry was not seen.
fn returning(frame: usize, work: impl FnOnce(&mut Session, &mut Calls)) {
    let found = with_calls(|session, calls| {
        if calls.top().frame != frame
            && (!calls.encloses(frame) || !calls.stacks.is_settled_at(frame))
        {
            let stack = guard::call(|| calls.move_to(session, Destination::at((frame & !1) - 1)));
            calls.abandon_while(session, |_, call| {
                (stack.start..frame).contains(&call.frame)
            });
        }
        if calls.top().frame == frame {
            work(session, calls);
        }
    });
    // A handler's tail call ends it.
    if found.is_none() && frame & 1 == 0 {
        keep_for_later(|| Some(None));
    }
}

/// Keeps the innermost call open until the function that it jumps to returns, if that can be done.
#[inline(always)]
fn pass_on(hook: Hook, calls: &mut Calls) -> Option<()> {
    let has_passed = |call: &&Call| call.frame == hook.frame() + 1;
    let chain = (calls.all().iter().rev().skip(1).take(LONGEST_CHAIN)).take_while(has_passed);
    match chain.count() {
        LONGEST_CHAIN => return None,
        // SAFETY: the function's return address lies above the hook's, and its module is running.
        0 => unsafe {
            let landings = Landings::beside(sites::find(calls.top().site, 0)?)?;
            *hook.0.add(1) = landings.for_address(*hook.0.add(1))?;
        },
        _ => {}
    }
    calls.pass_frame_on();
    Some(())
}

/// Before a tail call's jump.
#[unsafe(link_section = ".text.tau_bare")]
pub extern "C" fn jump(hook: Hook, recorder: *const ()) -> u64 {
    let Some((probe, calls)) = hold(recorder) else {
        return UNTOUCHED;
    };
    match calls.top().frame == hook.frame() && pass_on(hook, calls).is_some() {
        true => DONE,
        false => end(&probe, calls, hook.frame()),
    }
}

pub extern "C" fn jump_in_full(hook: Hook, left: u64) {
    let pass_on_or_end = |session: &mut Session, calls: &mut Calls| {
        pass_on(hook, calls).unwrap_or_else(|| calls.finish(session));
    };
    match left {
        UNTOUCHED => returning(hook.frame(), pass_on_or_end),
        now => exit_at(now),
    }
}

/// The last function of a row of tail calls has returned.
#[unsafe(link_section = ".text.tau_bare")]
pub extern "C" fn land(hook: Hook, recorder: *const ()) -> u64 {
    let Some((probe, calls)) = hold(recorder) else {
        return UNTOUCHED;
    };
    loop {
        let left = end(&probe, calls, hook.landed_frame());
        if left != DONE || calls.top().frame != hook.landed_frame() {
            return left;
        }
    }
}

pub extern "C" fn land_in_full(hook: Hook, left: u64) {
    if left != UNTOUCHED {
        exit_at(left);
    }
    returning(hook.landed_frame(), |session, calls| {
        while calls.top().frame == hook.landed_frame() {
            calls.finish(session);
        }
    });
}
