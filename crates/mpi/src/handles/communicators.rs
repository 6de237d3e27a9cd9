//! What a message needs to know of its communicator: who a rank is in the world, and a number for
//! the communicator that both sides arrive at without talking.

use std::ffi::c_int;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use tau::facade::guard;

use super::SharedMap;
use crate::call::Call;
use crate::library::{Group, Handle, Mpi};

/// It stays good after MPI has freed the communicator, as a pending receive may need it to.
#[derive(Clone)]
pub struct Communicator {
    /// Zero for the world.
    pub id: u32,
    /// `None` if its ranks are the world's.
    peers: Option<Arc<Peers>>,
}

struct Peers {
    group: Group,
    /// Only for the ranks that messages have gone to or come from.
    world_ranks: SharedMap<c_int, c_int>,
}

#[derive(Clone)]
struct Known {
    id: u32,
    /// How many communicators have been made from it, which all its ranks do in the same order.
    children: u32,
    is_like_world: bool,
    /// Asked for at the first message.
    peers: Option<Arc<Peers>>,
}

static KNOWN: SharedMap<Handle, Known> = SharedMap::new();

impl Communicator {
    #[inline]
    pub fn of(mpi: &'static Mpi, comm: Handle) -> Self {
        match comm == mpi.comm_world {
            true => Self { id: 0, peers: None },
            false => Self::other_than_world(mpi, comm),
        }
    }

    fn other_than_world(mpi: &'static Mpi, comm: Handle) -> Self {
        let Known {
            id,
            is_like_world,
            mut peers,
            ..
        } = known(mpi, comm);
        if !is_like_world && peers.is_none() {
            let new = Arc::new(Peers {
                group: mpi.peer_group(comm),
                world_ranks: SharedMap::new(),
            });
            if let Some(known) = KNOWN.lock().get_mut(&comm) {
                known.peers.get_or_insert_with(|| new.clone());
            }
            peers = Some(new);
        }
        Self { id, peers }
    }

    /// Negative for a rank of another job.
    #[inline]
    pub fn world_rank(&self, rank: c_int) -> c_int {
        match &self.peers {
            Some(peers) => peers.world_rank(rank),
            None => rank,
        }
    }
}

impl Peers {
    #[inline(never)]
    fn world_rank(&self, rank: c_int) -> c_int {
        let known = self.world_ranks.lock().get(&rank).copied();
        known.unwrap_or_else(|| {
            let world_rank = self.group.world_ranks(&[rank])[0];
            self.world_ranks.lock().insert(rank, world_rank);
            world_rank
        })
    }
}

fn known(mpi: &'static Mpi, comm: Handle) -> Known {
    let known = KNOWN.lock().get(&comm).cloned();
    known.unwrap_or_else(|| {
        let is_like_world = comm == mpi.comm_world;
        let id = if is_like_world {
            0
        } else {
            id_from_members(mpi, comm)
        };
        let new = Known {
            id,
            children: 0,
            is_like_world,
            peers: None,
        };
        KNOWN.lock().entry(comm).or_insert(new).clone()
    })
}

/// For a communicator that not all ranks of one parent made together. Others with the same size
/// and the same first and last members get the same number.
fn id_from_members(mpi: &'static Mpi, comm: Handle) -> u32 {
    let mut sides = [mpi.local_group(comm), mpi.peer_group(comm)]
        .map(|group| (group.size(), group.world_ranks(&[0, group.size() - 1])));
    sides.sort();
    id_from(sides)
}

fn id_from(facts: impl Hash) -> u32 {
    (FxBuildHasher.hash_one(facts) as u32).max(1)
}

/// For a function whose first argument is the parent, and whose last points to the result.
pub fn derive(call: &mut Call) -> c_int {
    make_child(call, call.arguments.count() - 1, false)
}

/// For `MPI_Comm_dup` and its like, whose argument at `RESULT` points to the result.
pub fn duplicate<const RESULT: usize>(call: &mut Call) -> c_int {
    make_child(call, RESULT, true)
}

fn make_child(call: &mut Call, result: usize, has_same_ranks: bool) -> c_int {
    call.forward_then(|call| {
        let (mpi, [parent], [result]) = (call.mpi, call.arguments(0), call.arguments(result));
        // SAFETY: MPI has stored the new handle there, even if the call is nonblocking.
        let (parent, child) = (mpi.handle(parent), unsafe { mpi.handle_at(result, 0) });
        let Known {
            id,
            children,
            is_like_world,
            ..
        } = known(mpi, parent);
        if let Some(parent) = KNOWN.lock().get_mut(&parent) {
            parent.children = children.wrapping_add(1);
        }
        // The parts of a split share a number, but no rank.
        if child != mpi.comm_null {
            let is_like_world = is_like_world && has_same_ranks;
            KNOWN.replace(
                child,
                Known {
                    id: id_from((id, children)),
                    children: 0,
                    is_like_world,
                    peers: None,
                },
            );
        }
    })
}

/// Forgets first, since another thread may get the same handle as soon as it is free.
pub fn free(call: &mut Call) -> c_int {
    // SAFETY: the argument points to a handle.
    guard::probe(|| drop(unsafe { call.handle_behind(0) }.and_then(|comm| KNOWN.take(comm))));
    call.forward()
}
