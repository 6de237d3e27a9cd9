//! The way of a call while buffers are checked: through `check`, and then as ever.

use std::ffi::c_int;

use super::{Arguments, Call, Function, INSIDE, Word, dispatch_in_full};
use crate::{check, mpi};

#[cold]
#[inline(never)]
pub fn dispatch(
    function: &'static Function,
    by_profiling_name: bool,
    arguments: Arguments,
) -> c_int {
    let with_last = |last: Option<Word>| {
        let given = arguments.last();
        arguments.set_last(last.unwrap_or(given));
        let code = dispatch_in_full(function, by_profiling_name, arguments);
        arguments.set_last(given);
        code
    };
    let Some(mpi) = mpi::get() else {
        check::turn_off();
        return with_last(None);
    };
    // Only read: the checks go on through `with_last`.
    let call = Call {
        mpi,
        function,
        is_recorded: false,
        target: 0,
        arguments,
    };
    check::around(&call, arguments.return_address(), INSIDE.get(), &with_last)
}
