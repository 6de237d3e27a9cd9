//! The values that pass between the program and MPI, whose types we do not know.

use std::ffi::c_int;

/// A handle of any kind, which the program or MPI gave us and which has not been freed. A pointer
/// to one that is zero can be given to MPI to fill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(pub usize);

/// An argument as it was passed: an `int`, a handle or a pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Word(pub usize);

impl Word {
    #[inline]
    pub fn int(self) -> c_int {
        self.0 as c_int
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    /// # Safety
    /// It points to more than `index` values of the type.
    #[inline]
    pub unsafe fn read<T>(self, index: usize) -> T {
        // SAFETY: the caller vouches for the array.
        unsafe { (self.0 as *const T).add(index).read_unaligned() }
    }

    /// # Safety
    /// It points to more than `index` numbers: of 64 bits if they are wide, or else `int`s.
    #[inline]
    pub unsafe fn number(self, index: usize, are_wide: bool) -> i64 {
        // SAFETY: the caller vouches for the array.
        unsafe {
            if are_wide {
                self.read(index)
            } else {
                self.read::<c_int>(index).into()
            }
        }
    }
}
