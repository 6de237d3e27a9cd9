//! The datatype walker: which bytes a buffer, a count and a datatype stand for.
//!
//! `contents` asks MPI how a type was built, `decode` turns that into a `Layout`, and `cache` keeps
//! it. `docs/reference/datatypes.md` is the manual.

mod arrays;
mod cache;
mod contents;
mod datatype;
mod decode;
mod layout;

use std::ffi::c_int;

pub use datatype::{Error, View};
pub use layout::{Fragment, Layout};
use tau::facade::{guard, warn};

use crate::call::{Call, Data};
use crate::library::{Handle, Mpi};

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

/// The handler of `MPI_Type_free`. It forgets first: afterwards the handle may be another thread's.
pub fn free(call: &mut Call) -> c_int {
    // SAFETY: the argument points to a datatype.
    guard::probe(|| unsafe { call.handle_behind(0) }.map(cache::forget));
    call.forward()
}
