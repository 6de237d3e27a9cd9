//! The requests whose start or completion has something to record.
//!
//! A wait looks a request up only once MPI has finished it, so that its cost does not follow the
//! number of requests. By then another thread may have been given the same handle. So each entry
//! knows when its handle was its own, by a count of changes.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use rustc_hash::{FxBuildHasher, FxHashMap};
use tau::facade::measure::BuiltIn;
use tau::facade::message_sizes::Message;
use tau_format::trace::{Collective, Volume};

use super::SpinLock;
use super::communicators::Communicator;
use crate::call::Call;
use crate::library::{Handle, Status};

/// One for each thread would do, if no request were ever freed out of our sight.
const MOST_DISPLACED: usize = 1024;

/// All that is recorded of a send. A persistent request may outlive its datatype and communicator.
#[derive(Clone, Copy)]
pub struct Outgoing {
    pub message: Message,
    pub fragments: u64,
}

/// Likewise, of a collective operation.
#[derive(Clone, Copy)]
pub struct Joint {
    pub bytes: Option<u64>,
    pub event: Option<&'static BuiltIn>,
    pub traced: Option<(Collective, Volume)>,
}

/// What a request's data is counted as.
#[derive(Clone)]
pub enum Transfer {
    /// These two are counted at each start.
    Send(Outgoing),
    Collective(Joint),
    Receive {
        comm: Communicator,
        most_bytes: u64,
        /// What to count where MPI gives no status.
        expected: Option<Status>,
    },
    FileRead {
        most_bytes: u64,
    },
}

#[derive(Clone)]
pub struct Pending {
    pub transfer: Transfer,
    pub is_persistent: bool,
    /// False for a persistent request between its runs.
    pub is_active: bool,
    filed: Moment,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Moment(u64);

struct Requests {
    live: FxHashMap<Handle, Pending>,
    /// Those whose handle went to a new request, and when, before their wait had looked them up.
    displaced: VecDeque<(Handle, Pending, Moment)>,
}

static REQUESTS: SpinLock<Requests> = SpinLock::new(Requests {
    live: FxHashMap::with_hasher(FxBuildHasher),
    displaced: VecDeque::new(),
});
/// These change under the lock, and spare most calls from taking it.
static CHANGES: AtomicU64 = AtomicU64::new(0);
static COUNT: AtomicUsize = AtomicUsize::new(0);
static PERSISTENT: AtomicUsize = AtomicUsize::new(0);

#[inline(always)]
pub fn now() -> Moment {
    Moment(CHANGES.load(Relaxed))
}

#[inline(always)]
fn next_moment() -> Moment {
    CHANGES.store(CHANGES.load(Relaxed) + 1, Relaxed);
    now()
}

#[inline(always)]
fn count(pending: &Pending, change: isize) {
    let add =
        |count: &AtomicUsize| count.store(count.load(Relaxed).wrapping_add_signed(change), Relaxed);
    add(&COUNT);
    if pending.is_persistent {
        add(&PERSISTENT);
    }
}

#[inline(always)]
pub fn any() -> bool {
    COUNT.load(Relaxed) != 0
}

impl Pending {
    #[inline(always)]
    pub fn new(transfer: Transfer, is_persistent: bool) -> Self {
        Self {
            transfer,
            is_persistent,
            is_active: !is_persistent,
            filed: Moment(0),
        }
    }

    /// Files it under the request that the call, which succeeded, returned in its last argument.
    #[inline(always)]
    pub fn file(self, call: &Call) {
        // SAFETY: MPI has stored a request there.
        self.put(unsafe { call.mpi.handle_at(call.last_argument(), 0) });
    }

    #[inline(always)]
    pub fn put(mut self, request: Handle) {
        let mut all = REQUESTS.lock();
        self.filed = next_moment();
        count(&self, 1);
        let forgotten = (all.live.insert(request, self)).and_then(|old| all.displace(request, old));
        drop(all);
        drop(forgotten);
    }
}

impl Requests {
    /// Returns one that has to make room.
    #[cold]
    fn displace(&mut self, request: Handle, old: Pending) -> Option<Pending> {
        self.displaced.push_back((request, old, now()));
        let oldest =
            (self.displaced.len() > MOST_DISPLACED).then(|| self.displaced.pop_front())??;
        count(&oldest.1, -1);
        Some(oldest.1)
    }

    #[cold]
    fn take_displaced(&mut self, request: Handle, then: Moment) -> Option<Pending> {
        let is_it =
            |it: &(Handle, Pending, Moment)| it.0 == request && it.1.filed <= then && then < it.2;
        Some(
            self.displaced
                .remove(self.displaced.iter().rposition(is_it)?)?
                .1,
        )
    }
}

/// A call that began `then` has made a request. An older entry under its handle is another's.
pub fn note_new(request: Handle, then: Moment) {
    let mut all = REQUESTS.lock();
    if all.live.get(&request).is_some_and(|old| old.filed <= then) {
        next_moment();
        let forgotten = (all.live.remove(&request)).and_then(|old| all.displace(request, old));
        drop(all);
        drop(forgotten);
    }
}

/// Takes out the request that had this handle `then`.
#[inline(always)]
pub fn take(request: Handle, then: Moment) -> Option<Pending> {
    let mut all = REQUESTS.lock();
    let found = match all.live.remove(&request) {
        Some(live) if live.filed <= then => Some(live),
        None if all.displaced.is_empty() => None,
        newer => {
            all.live.extend(newer.map(|newer| (request, newer)));
            all.take_displaced(request, then)
        }
    };
    found.inspect(|pending| count(pending, -1))
}

/// A copy of a live one.
pub fn get(request: Handle) -> Option<Pending> {
    REQUESTS.lock().live.get(&request).cloned()
}

#[inline(always)]
pub fn any_persistent(mut requests: impl Iterator<Item = Handle>) -> bool {
    PERSISTENT.load(Relaxed) != 0 && {
        let all = REQUESTS.lock();
        requests.any(|request| all.live.get(&request).is_some_and(|it| it.is_persistent))
    }
}
