//! Tells what a thread's call waits for, from another thread and without calling MPI.
//!
//! The call costs nothing more for it. Its arguments are still in its frame, and are read through
//! the kernel; they count only if the thread is in the same call afterwards.

use std::ffi::c_int;
use std::sync::OnceLock;

use tau::facade::status::{self, Inspector, Waits, peek};
use tau_format::status::{Communicator, Status, Wait};

use crate::call::Partners;
use crate::call::current::Slot;
use crate::handles::{communicators, posted};
use crate::library::{self, Handle, Mpi, Word, instances};

/// Of a wait's array, and of the waits that are listed.
const MOST_REQUESTS: usize = 1 << 16;
const MOST_WAITS: usize = 64;

struct Job {
    mpi: &'static Mpi,
    world: Communicator,
    is_concurrent: bool,
}

static JOB: OnceLock<Job> = OnceLock::new();

pub fn begin(mpi: &'static Mpi, rank: c_int, ranks: c_int) {
    static INSPECTOR: Inspector = Inspector { describe, waits };
    _ = JOB.set(Job {
        mpi,
        world: Communicator {
            rank: rank as u32,
            size: ranks as u32,
            ..Communicator::default()
        },
        is_concurrent: instances::allow_concurrent_calls(mpi),
    });
    status::begin(&INSPECTOR);
}

fn describe(status: &mut Status) {
    if let Some(job) = JOB.get() {
        status.is_concurrent = job.is_concurrent;
        status.communicators = [vec![job.world], communicators::all_places()].concat();
    }
}

fn waits(slot: usize, is_in_same_call: &dyn Fn() -> bool) -> Option<Waits> {
    // SAFETY: the runtime has it from `Slot::make_known`, and says that the call's timer has kept running.
    let (job, call) = (JOB.get()?, unsafe {
        Slot::seen_from_outside(slot, is_in_same_call)
    }?);
    let (name, arguments) = (call.function.bare_name(), call.arguments.peek()?);
    let int = |position: usize| arguments[position].int();
    let send = |to, comm: usize| job.send(int(to), int(to + 1), arguments[comm]);
    let receive = |from, comm: usize| job.receive(int(from), int(from + 1), arguments[comm]);
    // A count and a datatype come before the rank, except in a probe.
    let bytes = |rank: usize| match arguments[..rank] {
        [.., count, datatype] => job.bytes([count, datatype], call.function.is_large()),
        _ => 0,
    };
    let (all, bytes) = match Partners::of(name, arguments.len()) {
        Partners::Send { to, comm } => (Vec::from_iter(send(to, comm)), bytes(to)),
        Partners::Receive { from, comm } => (Vec::from_iter(receive(from, comm)), bytes(from)),
        Partners::Exchange { to, from, comm } => {
            let both = receive(from, comm).into_iter().chain(send(to, comm));
            (both.collect(), bytes(to))
        }
        Partners::Collective { comm } => (vec![job.collective(name, arguments[comm])], 0),
        Partners::World => (vec![job.collective(name, Word(job.mpi.comm_world.0))], 0),
        Partners::Request => job.requests(arguments[0], 1)?,
        Partners::Requests => job.requests(arguments[1], int(0).try_into().ok()?)?,
        Partners::Unknown => (Vec::new(), 0),
    };
    is_in_same_call().then_some(Waits { all, bytes })
}

impl Job {
    fn communicator(&self, comm: Word) -> Option<Communicator> {
        match self.mpi.handle(comm) {
            comm if comm == self.mpi.comm_world => Some(self.world),
            comm => communicators::place_in(comm),
        }
    }

    fn bytes(&self, [count, datatype]: [Word; 2], is_large: bool) -> u64 {
        let count = if is_large {
            count.0 as i64
        } else {
            count.int().into()
        };
        self.mpi.rough_bytes(count, self.mpi.handle(datatype))
    }

    /// `None` for `MPI_PROC_NULL`, here and in `receive`.
    fn send(&self, to: c_int, tag: c_int, comm: Word) -> Option<Wait> {
        Some(Wait::Send {
            to: to.try_into().ok()?,
            tag: tag.try_into().ok()?,
            within: self.communicator(comm),
        })
    }

    fn receive(&self, from: c_int, tag: c_int, comm: Word) -> Option<Wait> {
        (from != self.mpi.abi.proc_null).then(|| Wait::Receive {
            from: from.try_into().ok(),
            tag: tag.try_into().ok(),
            within: self.communicator(comm),
        })
    }

    fn collective(&self, name: &str, comm: Word) -> Wait {
        Wait::Collective {
            name: name.into(),
            within: self.communicator(comm),
        }
    }

    /// With the bytes of the largest.
    fn requests(&self, array: Word, count: usize) -> Option<(Vec<Wait>, u64)> {
        let mut copy = vec![0; count.min(MOST_REQUESTS) * self.mpi.abi.handle_bytes];
        peek::fill(array.0, &mut copy).then_some(())?;
        let start = Word(copy.as_ptr().expose_provenance());
        // SAFETY: the copy has so many.
        let handles =
            (0..count.min(MOST_REQUESTS)).map(|at| unsafe { self.mpi.handle_at(start, at) });
        let (mut waits, mut most_bytes) = (Vec::new(), 0);
        for (wait, bytes) in
            (handles.filter(|&it| !self.is_over(it))).filter_map(|it| self.request(it))
        {
            most_bytes = bytes.max(most_bytes);
            if waits.len() < MOST_WAITS && !waits.contains(&wait) {
                waits.push(wait);
            }
        }
        if waits.len() == MOST_WAITS || count > MOST_REQUESTS {
            waits.push(Wait::Unknown);
        }
        Some((waits, most_bytes))
    }

    /// Operations that are complete at once share a handle, which is one of MPI's predefined ones.
    fn is_over(&self, request: Handle) -> bool {
        const MPICHS_BUILT_IN: usize = 1;
        request == self.mpi.request_null
            || match self.mpi.is_open_mpi {
                true => library::library().is_some_and(|mpi| mpi.holds(request.0)),
                false => self.mpi.abi.handle_bytes == 4 && request.0 >> 30 == MPICHS_BUILT_IN,
            }
    }

    fn request(&self, request: Handle) -> Option<(Wait, u64)> {
        let Some(it) = posted::find(request) else {
            return Some((Wait::Unknown, 0));
        };
        let bytes = self.bytes(it.data, it.poster.is_large);
        Some(match it.poster.partners {
            Partners::Send { .. } => (self.send(it.rank, it.tag, it.comm)?, bytes),
            Partners::Receive { .. } => (self.receive(it.rank, it.tag, it.comm)?, bytes),
            Partners::Collective { .. } => (self.collective(it.poster.name, it.comm), 0),
            _ => (Wait::Unknown, 0),
        })
    }
}
