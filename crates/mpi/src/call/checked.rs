//! The way of a call while buffers are checked: through `check`, and then as ever.

use std::ffi::c_int;

use super::{Call, Function, INSIDE, MOST_ARGUMENTS, Onward, Word, dispatch_unchecked};
use crate::entry::IN_REGISTERS;
use crate::{check, mpi};

/// # Safety
/// As for `dispatch`.
#[cold]
#[inline(never)]
pub unsafe extern "C-unwind" fn dispatch(
    entry: *const Function,
    in_registers: &[Word; IN_REGISTERS],
    on_stack: *const Word,
    return_address: usize,
) -> c_int {
    // SAFETY: the caller vouches for both.
    let (function, on_stack) = unsafe {
        let function = &*entry.map_addr(|address| address & !1);
        let count = function.arity.saturating_sub(IN_REGISTERS);
        (function, std::slice::from_raw_parts(on_stack, count))
    };
    // Only read: the checks go on through `with_last`.
    let onward = Onward {
        target: 0,
        arity: function.arity,
        in_registers,
        on_stack,
    };
    let given: [Word; MOST_ARGUMENTS] = std::array::from_fn(|index| onward.argument(index));
    let with_last = |last: Option<Word>| {
        let mut all = given;
        if let Some(last) = last {
            all[function.arity - 1] = last;
        }
        let in_registers = std::array::from_fn(|index| all[index]);
        // SAFETY: these are the call's arguments, but for a status that MPI may fill instead.
        unsafe {
            dispatch_unchecked(
                entry,
                &in_registers,
                all[IN_REGISTERS..].as_ptr(),
                return_address,
            )
        }
    };
    let Some(mpi) = mpi::get() else {
        check::turn_off();
        return with_last(None);
    };
    let call = Call {
        mpi,
        function,
        is_recorded: false,
        onward,
    };
    check::around(&call, return_address, INSIDE.get(), &with_last)
}
