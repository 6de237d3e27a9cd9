//! The requests whose start or completion has something to record.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tau::facade::message_sizes::Message;

use super::SharedMap;
use super::communicators::Communicator;
use crate::call::Call;
use crate::library::Handle;

/// All that is recorded of a send. A persistent request may outlive its datatype and communicator.
pub struct Outgoing {
    pub message: Message,
    pub fragments: u64,
}

/// What a request's data is counted as.
pub enum Transfer {
    /// Counted at each start.
    Send(Box<Outgoing>),
    Receive(Communicator),
    FileRead {
        most_bytes: u64,
    },
}

/// It is dropped when its request is freed, by completing or by `MPI_Request_free`.
pub struct Pending {
    pub transfer: Transfer,
    /// False for a persistent request between its runs.
    pub is_active: bool,
}

static PENDING: SharedMap<Handle, Pending> = SharedMap::new();
/// The size of the map, so that a wait for nothing of ours takes no lock.
static COUNT: AtomicUsize = AtomicUsize::new(0);

impl Pending {
    pub fn new(transfer: Transfer, is_persistent: bool) -> Self {
        Self {
            transfer,
            is_active: !is_persistent,
        }
    }

    /// Files it under the request that the call, which succeeded, returned in its last argument.
    #[inline(always)]
    pub fn file(self, call: &Call) {
        // SAFETY: MPI has stored a request there.
        put(unsafe { call.mpi.handle_at(call.last_argument(), 0) }, self);
    }
}

#[inline]
pub fn any() -> bool {
    COUNT.load(Relaxed) != 0
}

/// Live requests share a handle only if MPI finished them at once, so the newest is enough.
#[inline(always)]
pub fn put(request: Handle, pending: Pending) {
    let mut all = PENDING.lock();
    let earlier = all.insert(request, pending);
    COUNT.store(all.len(), Relaxed);
    drop(all);
    drop(earlier);
}

/// Requests that have been taken out of the map, with their places in a call's array.
pub type Claims = Vec<(usize, Pending)>;

/// Takes out each of these requests that is known.
#[inline(always)]
pub fn claim_all(claims: &mut Claims, requests: impl Iterator<Item = Handle>) {
    let mut all = PENDING.lock();
    for (index, request) in requests.enumerate() {
        if let Some(pending) = all.remove(&request) {
            claims.push((index, pending));
        }
    }
    COUNT.store(all.len(), Relaxed);
}

pub fn take(request: Handle) -> Option<Pending> {
    let mut all = PENDING.lock();
    let found = all.remove(&request);
    COUNT.store(all.len(), Relaxed);
    found
}
