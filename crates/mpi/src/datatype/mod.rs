//! The datatype walker: which bytes a buffer, a count and a datatype stand for.
//!
//! `contents` asks MPI how a type was built, `decode` turns that into a `Layout`, and `cache` keeps
//! it. `docs/datatypes.md` is the manual.

mod arrays;
mod cache;
mod capi;
mod contents;
mod decode;
mod layout;

use std::ffi::c_int;
use std::fmt;

pub use contents::Envelope;
pub use layout::{Fragment, Layout};
use tau::facade::measure;
use tau::facade::measure::BuiltIn;
use tau::facade::{guard, warn};

use crate::buffers::Data;
use crate::call::Call;
use crate::mpi::{Handle, Mpi};

/// Bounds the recursion of decoding and walking, which run on the host's stack.
const DEEPEST_NESTING: usize = 256;

static FRAGMENTS_SENT: BuiltIn = BuiltIn::new("Fragments per non-contiguous message sent");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    Invalid,
    Unknown,
    TooDeep,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Invalid => write!(out, "is not valid"),
            Self::Unknown => write!(out, "was not built by a constructor of MPI 3"),
            Self::TooDeep => write!(out, "is nested more than {DEEPEST_NESTING} deep"),
        }
    }
}

/// Which bytes of a type are wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum View {
    /// Those that MPI moves.
    Moved,
    /// Those that an assignment gives a value: all but the padding inside a `long double`.
    Values,
}

#[derive(Clone)]
struct Datatype {
    layout: Layout,
    extent: isize,
}

impl Datatype {
    fn times(&self, count: usize) -> Layout {
        self.layout.repeated(count, self.extent)
    }
}

/// The layout of `count` elements. It outlives the datatype.
pub fn layout(mpi: &Mpi, count: usize, datatype: Handle, view: View) -> Result<Layout, Error> {
    match count {
        0 => Ok(Layout::default()),
        _ => Ok(cache::get(mpi, datatype, view)?.times(count)),
    }
}

/// How many fragments the data has, in constant time. Zero if that cannot be told.
#[inline]
pub fn fragments(mpi: &Mpi, data: Data) -> u64 {
    if data.count <= 0 {
        return 0;
    }
    match cache::growth(mpi, data.datatype) {
        Ok(growth) => growth.fragments(data.count as usize),
        Err(error) => {
            warn!("the fragments of a message are not counted: its datatype {error}");
            0
        }
    }
}

/// Records the fragments of a message that has been sent, unless it is contiguous.
#[inline]
pub fn record_sent(fragments: u64) {
    if fragments > 1 {
        measure::record(FRAGMENTS_SENT.get(), fragments as f64);
    }
}

/// The handler of `MPI_Type_free`. It forgets first: afterwards the handle may be another thread's.
pub fn free(call: &mut Call) -> c_int {
    let [place] = call.arguments(0);
    if !place.is_null() {
        // SAFETY: the argument points to a datatype.
        guard::probe(|| cache::forget(unsafe { call.mpi.handle_at(place, 0) }));
    }
    call.forward()
}
