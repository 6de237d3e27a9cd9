//! The blocks that one rank really reads and writes in a collective operation.

use std::ffi::c_int;

use crate::call::{Call, Data, Operation};
use crate::library::{Handle, Mpi, pmpi};

/// Gives `visit` whether each block is sent, its index if it is one of several, and the block.
pub fn for_each_block(
    call: &Call,
    operation: Operation,
    mut visit: impl FnMut(bool, Option<usize>, Data),
) {
    let (mpi, comm) = (call.mpi, operation.comm(call));
    if comm == mpi.comm_null || comm == Handle(0) {
        return;
    }
    // SAFETY: the operation was found by the name of the call's function.
    let buffers = unsafe { operation.buffers(call) };
    let [sources, targets] = match operation.is_among_neighbours() {
        true => neighbours(mpi, comm),
        false => Default::default(),
    };
    for (is_sent, blocks, peers) in [
        (true, buffers.send, targets),
        (false, buffers.receive, sources),
    ] {
        let blocks: Vec<Data> = blocks.iter(mpi).collect();
        let is_nobody = |peer: &c_int| *peer == mpi.abi.proc_null;
        match blocks[..] {
            _ if !peers.is_empty() && peers.iter().all(is_nobody) => {}
            [only] => visit(is_sent, None, only),
            _ => (blocks.into_iter().enumerate())
                .filter(|(index, _)| !peers.get(*index).is_some_and(is_nobody))
                .for_each(|(index, block)| visit(is_sent, Some(index), block)),
        }
    }
}

/// The incoming and the outgoing ones, for the topologies in which some can be `MPI_PROC_NULL`.
fn neighbours(mpi: &Mpi, comm: Handle) -> [Vec<c_int>; 2] {
    let (incoming, outgoing) = mpi.neighbour_counts(comm);
    let [mut sources, mut targets] = [incoming, outgoing].map(|count| vec![0; count as usize]);
    let mut topology: c_int = 0;
    // SAFETY: each pointer is to a local, or to an array with the length given for it.
    unsafe {
        pmpi!(Topo_test(comm, &raw mut topology));
        if topology == mpi.abi.cart {
            for (axis, [before, after]) in (0..).zip(sources.as_chunks_mut().0) {
                pmpi!(Cart_shift(comm, axis as c_int, 1 as c_int, before, after));
            }
            targets.clone_from(&sources);
        } else if topology == mpi.abi.dist_graph {
            let mut weights: Vec<c_int> = vec![0; incoming.max(outgoing) as usize];
            let (from, to, weights) = (
                sources.as_mut_ptr(),
                targets.as_mut_ptr(),
                weights.as_mut_ptr(),
            );
            pmpi!(Dist_graph_neighbors(
                comm, incoming, from, weights, outgoing, to, weights
            ));
        }
    }
    [sources, targets]
}
