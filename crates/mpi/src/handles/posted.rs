//! Whom each recent request is with, for a status. Unlike `requests` it has every request, and so
//! must cost next to nothing: it takes no lock, and nothing is ever removed. A handle that is used
//! again replaces its own entry, and one that is pushed out by another is no longer known.

use std::ffi::c_int;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicUsize};

use tau::facade::sync::Link;

use crate::call::{Arguments, Partners};
use crate::library::{Handle, Mpi, Word};

const PLACE_BITS: u32 = 12;

/// A function that returns a request.
pub struct Poster {
    pub name: &'static str,
    pub partners: Partners,
    pub is_large: bool,
    /// The positions of the rank and of the communicator; any, if it has none.
    rank: usize,
    comm: usize,
}

#[repr(align(64))]
struct Entry {
    request: AtomicUsize,
    poster: Link<Poster>,
    comm: AtomicUsize,
    /// The count and the datatype, if it is a message.
    data: [AtomicUsize; 2],
    rank: AtomicI32,
    tag: AtomicI32,
}

static ENTRIES: [Entry; 1 << PLACE_BITS] = [const {
    Entry {
        request: AtomicUsize::new(0),
        poster: Link::none(),
        comm: AtomicUsize::new(0),
        data: [const { AtomicUsize::new(0) }; 2],
        rank: AtomicI32::new(0),
        tag: AtomicI32::new(0),
    }
}; 1 << PLACE_BITS];

pub struct Posted {
    pub poster: &'static Poster,
    pub comm: Word,
    pub data: [Word; 2],
    pub rank: c_int,
    pub tag: c_int,
}

#[inline(always)]
fn entry_of(request: Handle) -> &'static Entry {
    &ENTRIES[request.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - PLACE_BITS)]
}

impl Poster {
    pub fn new(name: &'static str, arity: usize, is_large: bool) -> &'static Self {
        let (partners, rank, comm) = match Partners::of(name, arity) {
            partners @ Partners::Send { to, comm } => (partners, to, comm),
            partners @ Partners::Receive { from, comm } => (partners, from, comm),
            partners @ Partners::Collective { comm } => (partners, 0, comm),
            _ => (Partners::Unknown, 0, 0),
        };
        Box::leak(Box::new(Self {
            name,
            partners,
            is_large,
            rank,
            comm,
        }))
    }

    /// # Safety
    /// The arguments are those of a call of the function, which has succeeded.
    #[inline(always)]
    pub unsafe fn note(&'static self, mpi: &Mpi, arguments: Arguments) {
        // SAFETY: MPI has stored a request there.
        let request = unsafe { mpi.handle_at(arguments.last(), 0) };
        let entry = entry_of(request);
        entry.poster.set(Some(self));
        entry.comm.store(arguments.get(self.comm).0, Relaxed);
        entry.rank.store(arguments.get(self.rank).int(), Relaxed);
        entry.tag.store(arguments.get(self.rank + 1).int(), Relaxed);
        entry.data[0].store(arguments.get(1).0, Relaxed);
        entry.data[1].store(arguments.get(2).0, Relaxed);
        entry.request.store(request.0, Release);
    }
}

pub fn find(request: Handle) -> Option<Posted> {
    let entry = entry_of(request);
    let is_it = || entry.request.load(Acquire) == request.0;
    is_it().then_some(())?;
    let posted = Posted {
        poster: entry.poster.get()?,
        comm: Word(entry.comm.load(Relaxed)),
        data: entry.data.each_ref().map(|it| Word(it.load(Relaxed))),
        rank: entry.rank.load(Relaxed),
        tag: entry.tag.load(Relaxed),
    };
    is_it().then_some(posted)
}
