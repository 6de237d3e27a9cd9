//! What each collective operation does with its arguments. A nonblocking one has the same, and then
//! a request.

use std::ffi::c_int;

use super::Call;
use super::buffers::{Blocks, Data};
use crate::library::mpi::Ranks;
use crate::library::{Handle, Word};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Barrier,
    Bcast,
    Reduce,
    Allreduce,
    Scan,
    Exscan,
    ReduceScatter,
    ReduceScatterBlock,
    Gather,
    Gatherv,
    Scatter,
    Scatterv,
    Allgather,
    Allgatherv,
    Alltoall,
    Alltoallv,
    Alltoallw,
    NeighborAllgather,
    NeighborAllgatherv,
    NeighborAlltoall,
    NeighborAlltoallv,
    NeighborAlltoallw,
}

use Operation::*;

/// What one rank reads and writes. With `MPI_IN_PLACE`, both are in the same buffer. The blocks of
/// a neighbour that is `MPI_PROC_NULL` are listed too.
pub struct Buffers {
    pub send: Blocks,
    pub receive: Blocks,
}

/// A rank's part in an operation with a root. In an intra-communicator, the root has both.
struct Role {
    is_root: bool,
    is_leaf: bool,
}

impl Operation {
    /// The position of the communicator among the arguments. A root comes just before it.
    #[inline(always)]
    const fn comm_position(self) -> usize {
        match self {
            Barrier => 0,
            Bcast => 4,
            Allreduce | Scan | Exscan | ReduceScatter | ReduceScatterBlock => 5,
            Reduce | Allgather | Alltoall | NeighborAllgather | NeighborAlltoall => 6,
            Gather | Scatter | Allgatherv | NeighborAllgatherv => 7,
            Gatherv | Scatterv | Alltoallv | Alltoallw | NeighborAlltoallv | NeighborAlltoallw => 8,
        }
    }

    #[inline(always)]
    pub fn comm(self, call: &Call) -> Handle {
        let [comm] = call.arguments(self.comm_position());
        call.mpi.handle(comm)
    }

    /// As the program gives it.
    pub fn root_if_any(self, call: &Call) -> Option<c_int> {
        matches!(self, Bcast | Reduce | Gather | Gatherv | Scatter | Scatterv)
            .then(|| self.root(call))
    }

    #[inline(always)]
    fn root(self, call: &Call) -> c_int {
        let [root] = call.arguments(self.comm_position() - 1);
        root.int()
    }

    fn role(self, call: &Call) -> Role {
        let (mpi, comm, root) = (call.mpi, self.comm(call), self.root(call));
        match mpi.is_inter(comm) {
            true => Role {
                is_root: root == mpi.abi.root,
                is_leaf: root >= 0,
            },
            false => Role {
                is_root: root == mpi.rank(comm),
                is_leaf: true,
            },
        }
    }

    pub fn is_among_neighbours(self) -> bool {
        matches!(
            self,
            NeighborAllgather
                | NeighborAllgatherv
                | NeighborAlltoall
                | NeighborAlltoallv
                | NeighborAlltoallw
        )
    }

    /// The value of the operation's event on this rank, if it has one.
    ///
    /// # Safety
    /// `call` is a call of this operation.
    #[inline(always)]
    pub unsafe fn size(self, call: &Call) -> Option<u64> {
        let mpi = call.mpi;
        // These need no question about the communicator.
        match self {
            Barrier => return None,
            Bcast | Reduce if self.root(call) == mpi.abi.proc_null => return None,
            Bcast => return Some(Data::at(call, 0).bytes(mpi)),
            Reduce | Allreduce | Scan | Exscan | ReduceScatterBlock => {
                return Some(Data::at(call, 1).bytes(mpi));
            }
            _ => {}
        }
        // SAFETY: the caller vouches for the call.
        unsafe { self.size_of_blocks(call) }
    }

    /// # Safety
    /// `call` is a call of this operation.
    unsafe fn size_of_blocks(self, call: &Call) -> Option<u64> {
        // SAFETY: the caller vouches for the call.
        let (mpi, Buffers { send, receive }) = (call.mpi, unsafe { self.buffers(call) });
        let [sources, targets] = self.neighbours(call);
        let both = |one: Option<u64>, other: Option<u64>| {
            one.into_iter().chain(other).reduce(u64::saturating_add)
        };
        let (first_sent, first_received) = (
            || send.first_bytes(mpi, &targets),
            || receive.first_bytes(mpi, &sources),
        );
        let (all_sent, all_received) = (
            || send.total_bytes(mpi, &targets),
            || receive.total_bytes(mpi, &sources),
        );
        match self {
            Scatter => first_sent().or_else(first_received),
            Scatterv => all_sent(),
            Gatherv | Allgatherv | NeighborAllgatherv => all_received(),
            Alltoall | NeighborAlltoall => both(first_sent(), first_received()),
            Alltoallv | Alltoallw | NeighborAlltoallv | NeighborAlltoallw => {
                both(all_sent(), all_received())
            }
            _ => first_received(),
        }
    }

    /// The incoming and the outgoing ones, or none if all ranks take part.
    pub fn neighbours(self, call: &Call) -> [Ranks; 2] {
        match self.is_among_neighbours() {
            true => call.mpi.neighbours(self.comm(call)),
            false => Default::default(),
        }
    }

    /// Asks MPI about the communicator, which must be valid.
    ///
    /// # Safety
    /// `call` is a call of this operation.
    pub unsafe fn buffers(self, call: &Call) -> Buffers {
        let (mpi, comm) = (call.mpi, self.comm(call));
        let is_in_place = |position| call.arguments(position) == [Word(mpi.abi.in_place)];
        let data = |first| Data::at(call, first);
        let one = |first| Blocks::one(data(first));
        let own = |all: Blocks| {
            all.get(mpi, mpi.rank(comm) as usize)
                .map_or(Blocks::NONE, Blocks::one)
        };
        // The blocks of all peers, described by the arguments from `first` on.
        let divided = |first, peers| {
            // SAFETY: the caller vouches for the call, and each use below for the position.
            unsafe {
                match self {
                    Gatherv | Scatterv | Allgatherv | Alltoallv | NeighborAllgatherv
                    | NeighborAlltoallv => Blocks::varying(call, call.arguments(first), peers),
                    Alltoallw | NeighborAlltoallw => Blocks::typed(
                        call,
                        call.arguments(first),
                        self == NeighborAlltoallw,
                        peers,
                    ),
                    _ => Blocks::equal(data(first), peers),
                }
            }
        };
        let all_peers = |first| divided(first, mpi.peer_count(comm));
        // The input of a reduction has the output's datatype.
        let operand = |count| {
            let [address] = call.arguments(if is_in_place(0) { 1 } else { 0 });
            Blocks::one(Data {
                address: address.0,
                count,
                ..data(1)
            })
        };
        let only_if =
            |used: bool, blocks: &dyn Fn() -> Blocks| if used { blocks() } else { Blocks::NONE };

        let (send, receive) = match self {
            Barrier => (Blocks::NONE, Blocks::NONE),
            Bcast => match self.role(call) {
                Role { is_root: true, .. } => (one(0), Blocks::NONE),
                Role { is_leaf, .. } => (Blocks::NONE, only_if(is_leaf, &|| one(0))),
            },
            Reduce => {
                let Role { is_root, is_leaf } = self.role(call);
                (
                    only_if(is_leaf, &|| operand(data(1).count)),
                    only_if(is_root, &|| one(1)),
                )
            }
            Allreduce | Scan => (operand(data(1).count), one(1)),
            Exscan => (
                operand(data(1).count),
                only_if(mpi.rank(comm) > 0, &|| one(1)),
            ),
            ReduceScatterBlock => (operand(data(1).count * i64::from(mpi.size(comm))), one(1)),
            ReduceScatter => match call.arguments(2) {
                [counts] if counts.is_null() => (Blocks::NONE, Blocks::NONE),
                [counts] => {
                    // SAFETY: the array has a count for each rank of the local group.
                    let count = |rank| unsafe { counts.number(rank as usize, call.is_large) };
                    let result = Data {
                        count: count(mpi.rank(comm)),
                        ..data(1)
                    };
                    (
                        operand((0..mpi.size(comm)).map(count).sum()),
                        Blocks::one(result),
                    )
                }
            },
            Gather | Gatherv => {
                let Role { is_root, is_leaf } = self.role(call);
                let receive = only_if(is_root, &|| all_peers(3));
                (
                    only_if(is_leaf, &|| {
                        if is_in_place(0) { own(receive) } else { one(0) }
                    }),
                    receive,
                )
            }
            Scatter | Scatterv => {
                let Role { is_root, is_leaf } = self.role(call);
                let result = if self == Scatter { 3 } else { 4 };
                (
                    only_if(is_root, &|| all_peers(0)),
                    only_if(is_leaf && !is_in_place(result), &|| one(result)),
                )
            }
            Allgather | Allgatherv => {
                let receive = all_peers(3);
                (if is_in_place(0) { own(receive) } else { one(0) }, receive)
            }
            Alltoall | Alltoallv | Alltoallw => {
                let receive = all_peers(if self == Alltoall { 3 } else { 4 });
                (
                    if is_in_place(0) {
                        receive
                    } else {
                        all_peers(0)
                    },
                    receive,
                )
            }
            NeighborAllgather | NeighborAllgatherv => {
                let (incoming, outgoing) = mpi.neighbour_counts(comm);
                (only_if(outgoing > 0, &|| one(0)), divided(3, incoming))
            }
            NeighborAlltoall | NeighborAlltoallv | NeighborAlltoallw => {
                let (incoming, outgoing) = mpi.neighbour_counts(comm);
                (
                    divided(0, outgoing),
                    divided(if self == NeighborAlltoall { 3 } else { 4 }, incoming),
                )
            }
        };
        Buffers { send, receive }
    }
}
