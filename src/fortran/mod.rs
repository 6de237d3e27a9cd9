//! The subroutines that Fortran programs call. No header declares them.
//!
//! Fortran passes every argument by reference, and each string's length by value after all the
//! others. The contract for all of them: a reference is valid for its type, a string has as many
//! bytes as its length says, and a handle is two zeros or was filled in by this library.

mod arguments;
mod control;
mod events;
mod timers;

/// Exports each subroutine under the names that compilers give it: in lower case with no
/// underscore, one or two, and in upper case with none or one. Each name gets the whole body, so
/// that none costs a further jump; the compiler folds them into one.
macro_rules! subroutines {
    ($($($lower:ident $upper:ident)|+: $parameters:tt $body:block)*) => {$($(
        subroutines!(@as stringify!($lower), $parameters $body);
        subroutines!(@as concat!(stringify!($lower), "_"), $parameters $body);
        subroutines!(@as concat!(stringify!($lower), "__"), $parameters $body);
        subroutines!(@as stringify!($upper), $parameters $body);
        subroutines!(@as concat!(stringify!($upper), "_"), $parameters $body);
    )+)*};
    (@as $symbol:expr, $parameters:tt $body:block) => {
        const _: () = {
            #[unsafe(export_name = $symbol)]
            unsafe extern "C" fn subroutine $parameters $body
        };
    };
}
use subroutines;
