//! The blocks that one rank really reads and writes in a collective operation.

use std::ffi::c_int;

use crate::call::{Call, Data, Operation};
use crate::library::Handle;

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
    let [sources, targets] = operation.neighbours(call);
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
