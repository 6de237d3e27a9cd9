//! How the ranks talk among themselves.

use std::ffi::c_int;
use std::io;

use super::tree::Place;
use crate::library::{Handle, Mpi, SUCCESS, pmpi};

/// A communicator of our own, on which an error does not end the job.
pub struct Channel {
    mpi: &'static Mpi,
    comm: Handle,
    pub place: Place,
}

fn check(code: c_int) -> io::Result<()> {
    match code {
        SUCCESS => Ok(()),
        _ => Err(io::Error::other(format!("MPI gave error {code}"))),
    }
}

impl Channel {
    /// Made before the program can have given the world an attribute, whose callback this would run.
    /// A split would take time and memory for every rank.
    pub fn of_world(mpi: &'static Mpi) -> io::Result<Self> {
        let mut comm = Handle::default();
        // SAFETY: all ranks are here.
        check(unsafe { pmpi!(Comm_dup(mpi.comm_world, &raw mut comm)) })?;
        Self::new(mpi, comm)
    }

    /// Among the ranks that MPI says share this one's memory, in their order.
    pub fn on_host(&self) -> io::Result<Self> {
        let (mpi, mut comm) = (self.mpi, Handle::default());
        let (shared, key) = (mpi.abi.comm_type_shared, self.place.rank);
        // SAFETY: all ranks are here.
        check(unsafe {
            pmpi!(Comm_split_type(
                self.comm,
                shared,
                key,
                mpi.info_null,
                &raw mut comm
            ))
        })?;
        Self::new(mpi, comm)
    }

    fn new(mpi: &'static Mpi, comm: Handle) -> io::Result<Self> {
        // SAFETY: the communicator is ours.
        check(unsafe { pmpi!(Comm_set_errhandler(comm, mpi.errors_return)) })?;
        let (rank, size) = (mpi.rank(comm), mpi.size(comm));
        Ok(Self {
            mpi,
            comm,
            place: Place { rank, size },
        })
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
