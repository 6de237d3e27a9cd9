//! The walker's C interface, which `<Profile/TauDatatype.h>` declares.

use std::ffi::{c_int, c_void};
use std::ops::ControlFlow;

use tau::facade::guard;

use crate::handles::datatypes::{self, Error, Layout, View};
use crate::library::{Word, mpi};

const FINISHED: c_int = 0;
const STOPPED: c_int = 1;
const INVALID: c_int = -1;
const UNSUPPORTED: c_int = -2;

type Visitor = unsafe extern "C-unwind" fn(usize, usize, *mut c_void) -> c_int;

fn layout(count: i64, datatype: Word) -> Result<Layout, c_int> {
    let find = || {
        let mpi = mpi::get().ok_or(UNSUPPORTED)?;
        let count = usize::try_from(count).map_err(|_| INVALID)?;
        match datatypes::layout(mpi, count, mpi.handle(datatype), View::Moved) {
            Ok(layout) if layout.bytes() <= isize::MAX as usize => Ok(layout),
            Ok(_) | Err(Error::Invalid) => Err(INVALID),
            Err(Error::Unknown | Error::TooDeep) => Err(UNSUPPORTED),
        }
    };
    guard::probe(|| Some(find())).unwrap_or(Err(UNSUPPORTED))
}

/// # Safety
/// The datatype is a handle or null, and the visitor may be called with `context`.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn Tau_datatype_walk(
    buffer: Word,
    count: i64,
    datatype: Word,
    visitor: Option<Visitor>,
    context: *mut c_void,
) -> c_int {
    let (layout, visitor) = match (layout(count, datatype), visitor) {
        (Ok(layout), Some(visitor)) => (layout, visitor),
        (Err(code), _) => return code,
        (_, None) => return INVALID,
    };
    // Unguarded, so that an exception of the visitor's reaches the caller. A walk does not panic.
    let walk = layout.walk(buffer.0, |fragment| {
        // SAFETY: the caller vouches for the visitor.
        match unsafe { visitor(fragment.address, fragment.length, context) } {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    });
    if walk.is_break() { STOPPED } else { FINISHED }
}

/// # Safety
/// The datatype is a handle or null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn Tau_datatype_fragments(count: i64, datatype: Word) -> i64 {
    guard::probe(|| layout(count, datatype).map_or_else(i64::from, |it| it.fragments() as i64))
}
