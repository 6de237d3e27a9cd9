//! The places that call MPI.
//!
//! A call's return address leads to a `Stop`. If that is in a binding or in another tool, or more
//! frames are wanted, it has the step to the next return address, and so on. All that is found out at
//! a place's first call, and later ones take a few loads for each frame.

mod naming;
mod wrappers;

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub use naming::name_pending;
pub use wrappers::Callee;

use crate::measure::CallSite;
use crate::settings;
use crate::sources::functions::{self, CodePlace};
use crate::symbols::unwind::function_at;
use crate::symbols::walk::{self, Step, Waiting};
use crate::symbols::{Closings, Module};
use crate::sys::cell::Link;
use crate::sys::lock::Shared;
use crate::sys::{guard, pages};

/// No binding is deeper. It ends a walk through code that is wrongly taken for one.
const MOST_STOPS: usize = 16;
const BUCKET_BITS: u32 = 10;

/// One frame on the way from a call to its site.
struct Stop {
    /// Zero once its module has been closed.
    returns_to: AtomicUsize,
    /// The address of the stop before it, or else of the callee.
    after: usize,
    next_in_bucket: Link<Stop>,
    inner: Option<&'static Stop>,
    /// The start of its machine function.
    function: Option<usize>,
    /// Its part of the site's name, which is none for a wrapper.
    places: Vec<CodePlace>,
    onward: Onward,
}

enum Onward {
    Step(Step),
    Found(&'static CallSite),
}

static BUCKETS: [Link<Stop>; 1 << BUCKET_BITS] = [const { Link::none() }; 1 << BUCKET_BITS];
static WRITING: Shared<()> = Shared::new(());
static CLOSINGS: Closings = Closings::new(forget_module);

#[inline(always)]
fn bucket(returns_to: usize, after: usize) -> &'static Link<Stop> {
    let hash = (returns_to ^ after).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    &BUCKETS[hash >> (usize::BITS - BUCKET_BITS)]
}

#[inline(always)]
fn stops_in(bucket: &Link<Stop>) -> impl Iterator<Item = &'static Stop> {
    std::iter::successors(bucket.get(), |stop| stop.next_in_bucket.get())
}

/// `None` if there is no memory for it.
///
/// # Safety
/// `caller` is on this thread's stack, and waits for the callee.
#[inline(always)]
pub unsafe fn find(mut caller: Waiting, callee: &'static impl Callee) -> Option<&'static CallSite> {
    let (mut inner, mut after) = (None, ptr::from_ref(callee).addr());
    loop {
        let is_it = |stop: &&Stop| {
            stop.returns_to.load(Relaxed) == caller.returns_to && stop.after == after
        };
        let known = stops_in(bucket(caller.returns_to, after)).find(is_it);
        // SAFETY: the caller vouches for the first frame, and each step leads to the next.
        unsafe {
            let stop = known.or_else(|| learn(caller.returns_to, after, inner, callee))?;
            match stop.onward {
                Onward::Found(site) => return Some(site),
                Onward::Step(step) => caller = step.take(caller),
            }
            (inner, after) = (Some(stop), ptr::from_ref(stop).addr());
        }
    }
}

/// Two threads may make the same stop. Their rows then have one name, and are added up.
///
/// # Safety
/// The calling thread will return there.
#[cold]
#[inline(never)]
unsafe fn learn(
    returns_to: usize,
    after: usize,
    inner: Option<&'static Stop>,
    callee: &dyn Callee,
) -> Option<&'static Stop> {
    guard::call(|| {
        pages::has_room().then_some(())?;
        // SAFETY: the caller vouches for it.
        let stop: &Stop = Box::leak(Box::new(unsafe {
            Stop::new(returns_to, after, inner, callee)
        }));
        // SAFETY: as above.
        unsafe { Module::running(returns_to) }.inspect(|module| CLOSINGS.watch(module));
        WRITING.with(|()| {
            let bucket = bucket(returns_to, after);
            stop.next_in_bucket.set(bucket.get());
            bucket.set(Some(stop));
        });
        Some(stop)
    })
}

extern "C" fn forget_module(start: *mut c_void, _status: c_int) {
    let gone = guard::call(|| CLOSINGS.closed(start));
    let addresses = BUCKETS
        .iter()
        .flat_map(stops_in)
        .map(|stop| &stop.returns_to);
    (addresses.filter(|at| gone.contains(&at.load(Relaxed)))).for_each(|at| at.store(0, Relaxed));
}

impl Stop {
    /// # Safety
    /// The calling thread will return there.
    unsafe fn new(
        returns_to: usize,
        after: usize,
        inner: Option<&'static Stop>,
        callee: &dyn Callee,
    ) -> Self {
        let stops = || std::iter::successors(inner, |stop| stop.inner);
        let mut all = Vec::from_iter(stops().flat_map(|stop| stop.places.iter().rev().cloned()));
        all.reverse();
        // SAFETY: here and below, the code is running, or has jumped to code that is.
        let (real, passes_on) = unsafe {
            let passes_on = |address| wrappers::passes_on(address, callee);
            (functions::through_landing(returns_to), passes_on)
        };
        // SAFETY: as above.
        let step = (stops().count() < MOST_STOPS + all.len()).then(|| unsafe { Step::from(real) });
        let step = step.flatten();
        let is_callee =
            |address| inner.is_some_and(|it| it.function == Some(address)) || passes_on(address);
        let mut places = Vec::new();
        if step.is_none() || !passes_on(real - 1) {
            // SAFETY: as above.
            unsafe {
                places.push(CodePlace::of(walk::call_site(real, &is_callee)));
                // That was a jump, from a function that this one had called.
                if places[0].address != real - 1 {
                    places.push(CodePlace::of(walk::CallSite::At(real - 1)));
                }
            }
        }
        all.extend_from_slice(&places);
        let depth = settings::get().call_site_depth.unwrap_or(1);
        Self {
            returns_to: AtomicUsize::new(returns_to),
            after,
            next_in_bucket: Link::none(),
            inner,
            function: function_at(real - 1),
            places,
            onward: match step.filter(|_| all.len() < depth) {
                Some(step) => Onward::Step(step),
                None => Onward::Found(naming::site_of(all)),
            },
        }
    }
}
