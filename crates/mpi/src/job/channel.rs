//! How the ranks talk among themselves.

use std::ffi::c_int;
use std::io;

use crate::library::{Handle, Mpi, SUCCESS, pmpi};

/// A communicator of our own, on which an error does not end the job.
pub struct Channel {
    mpi: &'static Mpi,
    comm: Handle,
    pub rank: c_int,
    pub size: c_int,
}

fn check(code: c_int) -> io::Result<()> {
    match code {
        SUCCESS => Ok(()),
        _ => Err(io::Error::other(format!("MPI gave error {code}"))),
    }
}

impl Channel {
    /// Among the ranks that give the same colour, in their order.
    pub fn split(mpi: &'static Mpi, colour: c_int) -> io::Result<Self> {
        let (world, mut comm) = (mpi.comm_world, Handle::default());
        let rank = mpi.rank(world);
        // SAFETY: all ranks are here. Unlike a duplicate, a split runs no attribute callback.
        unsafe {
            check(pmpi!(Comm_split(world, colour, rank, &raw mut comm)))?;
            check(pmpi!(Comm_set_errhandler(comm, mpi.errors_return)))?;
        }
        Ok(Self {
            mpi,
            comm,
            rank: mpi.rank(comm),
            size: mpi.size(comm),
        })
    }

    /// In the binomial tree whose root is rank 0.
    pub fn parent(&self) -> Option<c_int> {
        (self.rank > 0).then(|| self.rank & (self.rank - 1))
    }

    /// In that tree, from the smallest branch to the largest.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = c_int> {
        let bits = 0..self.rank.trailing_zeros().min(31);
        (bits.map(|bit| self.rank.saturating_add(1 << bit))).filter(|&child| child < self.size)
    }

    pub fn send_number(&self, to: c_int, number: u64) -> io::Result<()> {
        self.send(to, &number.to_le_bytes())
    }

    pub fn receive_number(&self, from: c_int) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.receive(from, &mut bytes)?;
        Ok(u64::from_le_bytes(bytes))
    }

    pub fn send(&self, to: c_int, bytes: &[u8]) -> io::Result<()> {
        let (count, byte) = (bytes.len() as c_int, self.mpi.byte);
        // SAFETY: the buffer has `count` bytes.
        check(unsafe { pmpi!(Send(bytes.as_ptr(), count, byte, to, 0 as c_int, self.comm)) })
    }

    pub fn receive(&self, from: c_int, bytes: &mut [u8]) -> io::Result<()> {
        let (to, count) = (bytes.as_mut_ptr(), bytes.len() as c_int);
        let (byte, ignore) = (self.mpi.byte, self.mpi.abi.status_ignore);
        // SAFETY: the buffer has `count` bytes.
        check(unsafe { pmpi!(Recv(to, count, byte, from, 0 as c_int, self.comm, ignore)) })
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        // SAFETY: the communicator is ours, and is not used again.
        unsafe { pmpi!(Comm_free(&raw mut self.comm)) };
    }
}
