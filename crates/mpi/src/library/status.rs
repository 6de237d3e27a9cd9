//! Reading statuses, and supplying them when the program does not want them.

use std::ffi::c_int;

use super::abi::{Outcome, StatusLayout};
use super::{Mpi, Word};

/// What a finished operation reports.
#[derive(Clone, Copy)]
pub struct Status {
    pub source: c_int,
    pub tag: c_int,
    pub bytes: u64,
    pub is_cancelled: bool,
}

/// Three words hold a status of either family.
type Room = [u64; 3];
const FEW: usize = 4;

/// The program's array of statuses, or ours in place of `MPI_STATUSES_IGNORE`.
pub struct Statuses {
    layout: &'static StatusLayout,
    given: Option<Word>,
    few: [Room; FEW],
    many: Vec<Room>,
}

impl Statuses {
    #[inline(always)]
    pub fn new(mpi: &Mpi, given: Word, count: usize) -> Self {
        let given = Some(given).filter(|given| given.0 != mpi.abi.status_ignore);
        Self {
            layout: &mpi.abi.status,
            given,
            many: match given {
                None if count > FEW => vec![[0; 3]; count],
                _ => Vec::new(),
            },
            few: [[0; 3]; FEW],
        }
    }

    /// What to pass to MPI.
    #[inline(always)]
    pub fn address(&mut self) -> Word {
        let own = match self.many.is_empty() {
            true => self.few.as_mut_ptr(),
            false => self.many.as_mut_ptr(),
        };
        self.given.unwrap_or(Word(own as usize))
    }

    /// # Safety
    /// MPI has filled in the status at `index`.
    #[inline(always)]
    unsafe fn field<T>(&mut self, index: usize, offset: usize) -> T {
        // SAFETY: the caller vouches for the index, and the offsets are within a status.
        unsafe { Word(self.address().0 + index * self.layout.size + offset).read(0) }
    }

    /// # Safety
    /// MPI has filled in the status at `index`.
    #[inline(always)]
    pub unsafe fn get(&mut self, index: usize) -> Status {
        // SAFETY: the caller vouches for the index.
        unsafe {
            let (bytes, is_cancelled) = match self.layout.outcome {
                Outcome::Apart => (self.field(index, 16), self.field::<c_int>(index, 12) != 0),
                Outcome::Packed => {
                    let [low, high]: [u32; 2] = self.field(index, 0);
                    (u64::from(high >> 1) << 32 | u64::from(low), high & 1 != 0)
                }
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
    /// The call returned `MPI_ERR_IN_STATUS`, and has a status at `index`.
    pub unsafe fn error(&mut self, index: usize) -> c_int {
        // SAFETY: the caller vouches for the index.
        unsafe { self.field(index, self.layout.error) }
    }
}
