//! What a memory checker can be asked and told.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ops::Range;

/// Addresses of the host's memory. A component may be asked about any, and follows none.
pub type Region = Range<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The first byte that failed a check.
    BadByte(usize),
    Failed,
    BadParameter,
    NotSupported,
    NotFound,
}

pub type Outcome = Result<(), Error>;

/// What a region can be declared to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    NoAccess,
    Undefined,
    Defined,
    DefinedIfAddressable,
}

/// A memory checker. Regions given to it are not empty.
pub trait Component: Sync {
    /// As in `TAU_MEMCHECKER`.
    fn name(&self) -> &'static str;

    /// `None` unless the program runs under this checker.
    fn priority(&self) -> Option<u32>;

    fn init(&self) -> Outcome {
        Ok(())
    }

    /// A checker that can report a failure itself does so, here and in `check_defined`.
    fn check_addressable(&self, region: Region) -> Outcome;

    fn check_defined(&self, region: Region) -> Outcome;

    /// Like `check_addressable`, but nothing is ever reported.
    fn is_addressable(&self, address: usize) -> bool;

    fn mark(&self, region: Region, state: State) -> Outcome;

    /// Fails if memory has leaked.
    fn check_leaks(&self) -> Outcome;

    /// Names a region in the checker's reports.
    fn create_block(&self, _region: Region, _description: &CStr) -> Outcome {
        Err(Error::NotSupported)
    }

    fn discard_block(&self, _start: usize) -> Outcome {
        Err(Error::NotSupported)
    }

    /// Copies out the validity bits of as many bytes as `bits` has. A set bit is an undefined one.
    fn get_vbits(&self, _start: usize, _bits: &mut [MaybeUninit<u8>]) -> Outcome {
        Err(Error::NotSupported)
    }

    fn set_vbits(&self, _start: usize, _bits: &[MaybeUninit<u8>]) -> Outcome {
        Err(Error::NotSupported)
    }

    /// Stops or resumes the checker's reports on the calling thread. Calls nest.
    fn set_muted(&self, _muted: bool) -> Outcome {
        Err(Error::NotSupported)
    }
}

/// Both checkers answer a check with the first bad address, and with zero for none. So they
/// cannot tell of a failure at address zero, which is never addressable.
pub(super) fn verdict(region: &Region, answer: usize) -> Outcome {
    match (region.start, answer) {
        (0, _) => Err(Error::BadByte(0)),
        (_, 0) => Ok(()),
        (_, address) => Err(Error::BadByte(address)),
    }
}
