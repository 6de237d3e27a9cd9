//! Groups of ranks, and who their members are in the whole job.

use std::ffi::c_int;

use tau::facade::guard;

use super::abi::{SUCCESS, UNDEFINED};
use super::mpi::ask;
use super::{Handle, Mpi, instances, pmpi};

/// A group that we got from MPI, and free. It outlives its communicator.
pub struct Group {
    mpi: &'static Mpi,
    handle: Handle,
    endings: u32,
}

impl Group {
    fn new(mpi: &'static Mpi, handle: Handle) -> Self {
        Self {
            mpi,
            handle,
            endings: instances::endings(),
        }
    }

    pub fn local(mpi: &'static Mpi, comm: Handle) -> Self {
        Self::new(mpi, ask!(Comm_group(comm)))
    }

    /// The ranks that can be addressed: the remote group, if there is one.
    pub fn of_peers(mpi: &'static Mpi, comm: Handle) -> Self {
        match mpi.is_inter(comm) {
            true => Self::new(mpi, ask!(Comm_remote_group(comm))),
            false => Self::local(mpi, comm),
        }
    }

    pub fn of_window(mpi: &'static Mpi, window: Handle) -> Self {
        Self::new(mpi, ask!(Win_get_group(window)))
    }

    /// A program that has only sessions has no `MPI_COMM_WORLD`.
    pub fn of_job(mpi: &'static Mpi) -> Option<Self> {
        if instances::has_world() {
            return Some(Self::local(mpi, mpi.comm_world));
        }
        let session = instances::newest_session()?;
        let handle: Handle = ask!(Group_from_session_pset(session, c"mpi://WORLD".as_ptr()));
        (handle != Handle::default()).then(|| Self::new(mpi, handle))
    }

    pub fn size(&self) -> c_int {
        ask!(Group_size(self.handle))
    }

    pub fn own_rank(&self) -> c_int {
        ask!(Group_rank(self.handle))
    }

    /// Negative for a member of another job.
    pub fn world_rank(&self, member: c_int) -> c_int {
        let mut rank = UNDEFINED;
        if let Some(job) = Self::of_job(self.mpi) {
            let (from, to) = (&raw const member, &raw mut rank);
            // SAFETY: both groups are ours, and both arrays have one element.
            unsafe {
                pmpi!(Group_translate_ranks(
                    self.handle,
                    1 as c_int,
                    from,
                    job.handle,
                    to
                ))
            };
        }
        rank
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.endings == instances::endings() {
            // SAFETY: the group is ours, and is not used again.
            guard::probe(|| _ = unsafe { pmpi!(Group_free(&raw mut self.handle)) });
        }
    }
}
