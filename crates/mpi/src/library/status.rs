//! Reading statuses, and supplying them when the program does not want them.

use std::ffi::c_int;
use std::marker::PhantomData;

use super::abi::{Outcome, SUCCESS, StatusLayout};
use super::mpi::ask;
use super::{Handle, Mpi, Word, pmpi};

/// What a finished operation reports.
#[derive(Clone, Copy)]
pub struct Status {
    pub source: c_int,
    pub tag: c_int,
    pub bytes: u64,
    pub is_cancelled: bool,
}

/// It holds a status of any interface.
pub type StatusRoom = [u64; 4];

/// The program's array of statuses, or ours in place of `MPI_STATUSES_IGNORE`.
pub struct Statuses<'a> {
    layout: &'static StatusLayout,
    byte: Handle,
    /// What to pass to MPI.
    pub address: Word,
    room: PhantomData<&'a mut [StatusRoom]>,
}

impl<'a> Statuses<'a> {
    /// `room` is asked only if the program gave none.
    #[inline(always)]
    pub fn new(mpi: &Mpi, given: Word, room: impl FnOnce() -> &'a mut [StatusRoom]) -> Self {
        Self {
            layout: &mpi.abi.status,
            byte: mpi.byte,
            address: match given.0 == mpi.abi.status_ignore {
                true => Word(room().as_mut_ptr() as usize),
                false => given,
            },
            room: PhantomData,
        }
    }

    #[inline(always)]
    pub fn address_of(&self, index: usize) -> Word {
        Word(self.address.0 + index * self.layout.size)
    }

    /// # Safety
    /// MPI has filled in the status at `index`.
    #[inline(always)]
    unsafe fn field<T>(&self, index: usize, offset: usize) -> T {
        // SAFETY: the caller vouches for the index, and the offsets are within a status.
        unsafe { Word(self.address_of(index).0 + offset).read(0) }
    }

    /// # Safety
    /// MPI has filled in the status at `index`.
    #[inline(always)]
    pub unsafe fn get(&self, index: usize) -> Status {
        // SAFETY: the caller vouches for the index.
        unsafe {
            let (bytes, is_cancelled) = match self.layout.outcome {
                Outcome::Apart => (self.field(index, 16), self.field::<c_int>(index, 12) != 0),
                Outcome::Packed => {
                    let [low, high]: [u32; 2] = self.field(index, 0);
                    (u64::from(high >> 1) << 32 | u64::from(low), high & 1 != 0)
                }
                Outcome::Hidden => outcome(self.address_of(index), self.byte),
            };
            Status {
                source: self.field(index, self.layout.source),
                tag: self.field(index, self.layout.tag),
                bytes,
                is_cancelled,
            }
        }
    }

    /// # Safety
    /// There is a status at `index`, and its error has been set.
    pub unsafe fn error(&self, index: usize) -> c_int {
        // SAFETY: the caller vouches for the index.
        unsafe { self.field(index, self.layout.error) }
    }
}

/// The bytes, and whether it was cancelled.
#[inline(never)]
fn outcome(status: Word, byte: Handle) -> (u64, bool) {
    let (bytes, is_cancelled): (i64, c_int) = (
        ask!(Get_count_c(status, byte)),
        ask!(Test_cancelled(status)),
    );
    (bytes.max(0) as u64, is_cancelled != 0)
}
