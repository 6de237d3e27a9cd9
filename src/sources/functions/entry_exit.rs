//! What `-finstrument-functions` calls at each function's entry and exit.

use super::calls::{Call, Calls, Exit};
use super::sites::{self, Site};
use super::{machine, naming};
use crate::measure::threads;
use crate::sys::callbacks::CALLBACKS;
use crate::sys::guard;

pub extern "C" fn enter(function: usize, returns_to: usize, stack: usize, site: usize) {
    let quickly = || {
        let known = sites::find(site, function)?;
        let call = known.call(returns_to, stack);
        (Calls::of(threads::current()?)?).try_enter(call, || known.is_outermost)
    };
    if quickly().is_none() {
        enter_in_full(function, returns_to, stack, site);
    }
}

/// For a first call, and one that may follow a jump.
#[cold]
#[inline(never)]
extern "C" fn enter_in_full(function: usize, returns_to: usize, stack: usize, site: usize) {
    guard::probe(|| {
        let owner = threads::current_or_new()?;
        let Some(mut calls) = Calls::of_or_new(owner) else {
            owner.count_dropped_probe();
            return None;
        };
        let known = sites::find(site, function).or_else(|| learn(function, stack, site))?;
        let mut call = known.call(returns_to, stack);
        if calls.gone_before(&call, stack, known.is_outermost) > 0 {
            call = after_jump(&mut calls, known, returns_to, stack);
        }
        calls.enter(call);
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
fn after_jump(calls: &mut Calls, mut site: Site, returns_to: usize, stack: usize) -> Call {
    guard::call(|| {
        let bytes = machine::shape(site.address, stack).bytes;
        let has_shrunk = bytes < site.frame_bytes;
        site.frame_bytes = bytes;
        if has_shrunk {
            sites::put(site);
        }
        if !machine::is_on_signal_stack() {
            let call = site.call(returns_to, stack);
            calls.abandon(calls.gone_before(&call, stack, site.is_outermost));
        }
    });
    site.call(returns_to, stack)
}

pub extern "C" fn exit(function: usize, returns_to: usize, stack: usize, site: usize) {
    let exit = describe_exit(function, returns_to, stack, site);
    let quickly = || Calls::of(threads::current()?)?.try_exit(exit);
    if quickly().is_none() {
        exit_in_full(function, returns_to, stack, site);
    }
}

#[cold]
#[inline(never)]
extern "C" fn exit_in_full(function: usize, returns_to: usize, stack: usize, site: usize) {
    let exit = describe_exit(function, returns_to, stack, site);
    guard::probe(|| Calls::of(threads::current()?).map(|mut calls| calls.exit(exit)));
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
