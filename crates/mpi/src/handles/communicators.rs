//! What the matrix, the trace and a status need to know of a communicator or a window: who a rank is
//! in the world, and a number that all members arrive at without talking. Nothing else asks.

use std::ffi::c_int;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use tau::facade::{guard, message_sizes, status};
use tau_format::status::Communicator as Place;
use tau_format::trace::Collective;

use super::SharedMap;
use crate::call::Call;
use crate::library::{Group, Handle, Mpi};

/// It stays good after MPI has freed the communicator, as a pending receive may need it to.
#[derive(Clone, Default)]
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

#[derive(Clone, Default)]
struct Known {
    id: u32,
    /// How many communicators have been made from it, which all its ranks do in the same order.
    children: u32,
    is_like_world: bool,
    /// Asked for at the first message.
    peers: Option<Arc<Peers>>,
    /// Asked for at the first collective operation.
    sides: Option<Sides>,
    /// Asked for when it is made, since the thread that takes a status cannot call MPI.
    place: Option<Place>,
}

/// The size, the first and the last world rank of both groups, in order. They may be one.
type Sides = [[c_int; 3]; 2];

static KNOWN: SharedMap<Handle, Known> = SharedMap::empty();
/// How many communicators have been made from groups like these.
static NAMESAKES: SharedMap<Sides, u32> = SharedMap::empty();

impl Communicator {
    #[inline]
    pub fn of(mpi: &'static Mpi, comm: Handle) -> Self {
        match comm != mpi.comm_world && message_sizes::needs_peers() {
            true => Self::with_peers(comm, known(mpi, comm), || Group::of_peers(mpi, comm)),
            false => Self::default(),
        }
    }

    pub fn of_window(mpi: &'static Mpi, window: Handle) -> Self {
        if !message_sizes::needs_peers() {
            return Self::default();
        }
        let known = KNOWN.lock().entry(window).or_default().clone();
        Self::with_peers(window, known, || Group::of_window(mpi, window))
    }

    #[inline(never)]
    fn with_peers(handle: Handle, known: Known, group: impl FnOnce() -> Group) -> Self {
        let mut peers = known.peers;
        if !known.is_like_world && peers.is_none() {
            let new = Arc::new(Peers {
                group: group(),
                world_ranks: SharedMap::empty(),
            });
            if let Some(known) = KNOWN.lock().get_mut(&handle) {
                known.peers.get_or_insert_with(|| new.clone());
            }
            peers = Some(new);
        }
        Self {
            id: known.id,
            peers,
        }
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
            let world_rank = self.group.world_rank(rank);
            self.world_ranks.lock().insert(rank, world_rank);
            world_rank
        })
    }
}

/// An operation on it, with the root as the program gives it. `None` if it spans two jobs.
pub fn collective(mpi: &'static Mpi, comm: Handle, root: Option<c_int>) -> Option<Collective> {
    let known = known(mpi, comm);
    let [one, other] = known.sides.unwrap_or_else(|| {
        let sides = sides_of(mpi, comm);
        KNOWN
            .lock()
            .entry(comm)
            .and_modify(|known| known.sides = Some(sides));
        sides
    });
    let world_rank = |root| match root {
        0.. => Communicator::of(mpi, comm).world_rank(root),
        _ if root == mpi.abi.root => Group::local(mpi, comm).world_rank(mpi.rank(comm)),
        _ => root,
    };
    (one.iter().chain(&other).all(|&number| number >= 0)).then(|| Collective {
        communicator: known.id,
        leader: one[1].min(other[1]) as u32,
        ranks: (one[0] + if one == other { 0 } else { other[0] }) as u32,
        root: root.and_then(|root| world_rank(root).try_into().ok()),
    })
}

fn known(mpi: &'static Mpi, comm: Handle) -> Known {
    let known = KNOWN.lock().get(&comm).cloned();
    known.unwrap_or_else(|| {
        let is_like_world = comm == mpi.comm_world;
        let id = if is_like_world {
            0
        } else {
            id_from(sides_of(mpi, comm))
        };
        let new = Known {
            id,
            is_like_world,
            ..Known::default()
        };
        KNOWN.lock().entry(comm).or_insert(new).clone()
    })
}

fn sides_of(mpi: &'static Mpi, comm: Handle) -> Sides {
    let mut sides = [Group::local(mpi, comm), Group::of_peers(mpi, comm)].map(|group| {
        [
            group.size(),
            group.world_rank(0),
            group.world_rank(group.size() - 1),
        ]
    });
    sides.sort_unstable();
    sides
}

fn are_followed() -> bool {
    message_sizes::needs_peers() || status::is_kept()
}

/// `None` if it spans two jobs.
fn ask_place(mpi: &'static Mpi, comm: Handle, id: u32) -> Option<Place> {
    let first_of = |group: Group| group.world_rank(0).try_into().ok();
    let leader = first_of(Group::local(mpi, comm))?;
    Some(Place {
        id,
        leader,
        peers_leader: match mpi.is_inter(comm) {
            true => first_of(Group::of_peers(mpi, comm))?,
            false => leader,
        },
        rank: mpi.rank(comm) as u32,
        size: mpi.size(comm) as u32,
    })
}

/// It does not call MPI. Nor does `all_places`.
pub fn place_in(comm: Handle) -> Option<Place> {
    KNOWN.lock_soon()?.get(&comm)?.place
}

/// This rank's, in the communicators that the program has made.
pub fn all_places() -> Vec<Place> {
    const MOST: usize = 256;
    // Allocating takes a lock, which a fork may hold.
    let mut places = Vec::with_capacity(MOST);
    if let Some(all) = KNOWN.lock_soon() {
        places.extend(all.values().filter_map(|known| known.place).take(MOST));
    }
    places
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
        if !are_followed() {
            return;
        }
        let (mpi, [parent], [result]) = (call.mpi, call.arguments(0), call.arguments(result));
        // SAFETY: MPI has stored the new handle there, even if the call is nonblocking.
        let (parent, child) = (mpi.handle(parent), unsafe { mpi.handle_at(result, 0) });
        let Known {
            id,
            children,
            is_like_world,
            place,
            ..
        } = known(mpi, parent);
        if let Some(parent) = KNOWN.lock().get_mut(&parent) {
            parent.children = children.wrapping_add(1);
        }
        // The parts of a split share a number, but no rank.
        if child != mpi.comm_null {
            let is_like_world = is_like_world && has_same_ranks;
            let id = id_from((id, children));
            // A duplicate cannot be used before its request is complete.
            let place = match has_same_ranks {
                true => (place.map(|place| Place { id, ..place }))
                    .or_else(|| ask_place(mpi, parent, id)),
                false => ask_place(mpi, child, id),
            };
            KNOWN.replace(
                child,
                Known {
                    id,
                    place,
                    is_like_world,
                    ..Known::default()
                },
            );
        }
    })
}

/// For a communicator that not all ranks of one parent make together. The call's last argument
/// points to it.
pub fn note_made_from_groups(call: &Call) {
    // SAFETY: MPI has stored the new handle there.
    let (mpi, comm) = (call.mpi, unsafe {
        call.mpi.handle_at(call.last_argument(), 0)
    });
    if are_followed() && comm != mpi.comm_null {
        let sides = sides_of(mpi, comm);
        // Groups with these few facts alike may differ, and their members would count differently.
        let is_whole = |side: &[c_int; 3]| {
            side[0] <= 2 || Group::of_job(mpi).is_some_and(|job| job.size() == side[0])
        };
        let earlier = match sides.iter().all(is_whole) {
            true => *NAMESAKES
                .lock()
                .entry(sides)
                .and_modify(|count| *count += 1)
                .or_default(),
            false => 0,
        };
        let id = id_from((sides, earlier));
        KNOWN.replace(
            comm,
            Known {
                id,
                place: ask_place(mpi, comm, id),
                sides: Some(sides),
                ..Known::default()
            },
        );
    }
}

/// Of a communicator or a window. It forgets first, since another thread may get the same handle as
/// soon as it is free.
pub fn free(call: &mut Call) -> c_int {
    // SAFETY: the argument points to a handle.
    guard::probe(|| drop(unsafe { call.handle_behind(0) }.and_then(|comm| KNOWN.take(comm))));
    call.forward()
}

pub fn from_groups(call: &mut Call) -> c_int {
    call.forward_then(note_made_from_groups)
}
