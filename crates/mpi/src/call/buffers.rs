//! The memory that a call reads and writes, as its arguments describe it.

use std::ffi::c_int;

use super::Call;
use crate::library::{Handle, Mpi, Word};

/// `count` elements of a datatype.
#[derive(Clone, Copy, Debug)]
pub struct Data {
    pub address: usize,
    pub count: i64,
    pub datatype: Handle,
}

impl Data {
    #[inline(always)]
    pub fn new(mpi: &Mpi, [address, count, datatype]: [Word; 3]) -> Self {
        Self {
            address: address.0,
            count: count.int().into(),
            datatype: mpi.handle(datatype),
        }
    }

    /// The call's three arguments from `first` on: buffer, count and datatype.
    #[inline(always)]
    pub fn at(call: &Call, first: usize) -> Self {
        Self::new(call.mpi, call.arguments(first))
    }

    #[inline(always)]
    pub fn bytes(&self, mpi: &Mpi) -> u64 {
        mpi.bytes(self.count, self.datatype)
    }

    fn after(self, mpi: &Mpi, elements: i64) -> Self {
        // An empty block may come with no valid datatype.
        let extent = if self.count > 0 {
            mpi.extent(self.datatype)
        } else {
            0
        };
        self.shifted(elements.wrapping_mul(extent))
    }

    fn shifted(self, bytes: i64) -> Self {
        Self {
            address: self.address.wrapping_add(bytes as usize),
            ..self
        }
    }
}

/// How a collective operation divides a buffer among peers.
#[derive(Clone, Copy)]
enum Layout {
    /// One after the other, all like the first.
    Equal,
    /// The displacements are in elements.
    Varying { counts: Word, displacements: Word },
    /// The displacements are in bytes: `int`s, or `MPI_Aint`s if they are wide.
    Typed {
        counts: Word,
        displacements: Word,
        are_wide: bool,
        datatypes: Word,
    },
}

/// The parts of one buffer of a collective operation. It must not outlast the call.
#[derive(Clone, Copy)]
pub struct Blocks {
    first: Data,
    layout: Layout,
    count: usize,
}

impl Blocks {
    /// For a buffer that this rank does not use, and whose arguments may be anything.
    pub const NONE: Self = Self {
        first: Data {
            address: 0,
            count: 0,
            datatype: Handle(0),
        },
        layout: Layout::Equal,
        count: 0,
    };

    pub fn one(data: Data) -> Self {
        Self::equal(data, 1)
    }

    pub fn equal(first: Data, peers: c_int) -> Self {
        Self {
            first,
            layout: Layout::Equal,
            count: peers.max(0) as usize,
        }
    }

    /// # Safety
    /// Each array is null or has an element for every peer.
    pub unsafe fn varying(mpi: &Mpi, arguments: [Word; 4], peers: c_int) -> Self {
        let [address, counts, displacements, datatype] = arguments;
        if counts.is_null() || displacements.is_null() {
            return Self::NONE;
        }
        Self {
            layout: Layout::Varying {
                counts,
                displacements,
            },
            ..Self::equal(Data::new(mpi, [address, Word(0), datatype]), peers)
        }
    }

    /// # Safety
    /// Each array is null or has an element for every peer.
    pub unsafe fn typed(mpi: &Mpi, arguments: [Word; 4], are_wide: bool, peers: c_int) -> Self {
        let [address, counts, displacements, datatypes] = arguments;
        if counts.is_null() || displacements.is_null() || datatypes.is_null() {
            return Self::NONE;
        }
        Self {
            layout: Layout::Typed {
                counts,
                displacements,
                are_wide,
                datatypes,
            },
            ..Self::equal(Data::new(mpi, [address, Word(0), Word(0)]), peers)
        }
    }

    /// The block of one peer.
    pub fn get(&self, mpi: &Mpi, index: usize) -> Option<Data> {
        let data = self.unplaced(mpi, index)?;
        // SAFETY: the index is that of a peer, and the constructors' callers vouch for the arrays.
        Some(unsafe {
            match self.layout {
                Layout::Equal if index == 0 => data,
                Layout::Equal => data.after(mpi, index as i64 * data.count),
                Layout::Varying { displacements, .. } => {
                    data.after(mpi, displacements.read::<c_int>(index).into())
                }
                Layout::Typed {
                    displacements,
                    are_wide: true,
                    ..
                } => data.shifted(displacements.read(index)),
                Layout::Typed { displacements, .. } => {
                    data.shifted(displacements.read::<c_int>(index).into())
                }
            }
        })
    }

    /// A block's count and datatype, with the buffer's address.
    fn unplaced(&self, mpi: &Mpi, index: usize) -> Option<Data> {
        // SAFETY: the index is that of a peer, and the constructors' callers vouch for the arrays.
        (index < self.count).then(|| unsafe {
            match self.layout {
                Layout::Equal => self.first,
                Layout::Varying { counts, .. } => Data {
                    count: counts.read::<c_int>(index).into(),
                    ..self.first
                },
                Layout::Typed {
                    counts, datatypes, ..
                } => Data {
                    count: counts.read::<c_int>(index).into(),
                    datatype: mpi.handle_at(datatypes, index),
                    ..self.first
                },
            }
        })
    }

    /// Every peer's block, in order.
    pub fn iter(&self, mpi: &Mpi) -> impl Iterator<Item = Data> {
        (0..self.count).filter_map(|index| self.get(mpi, index))
    }

    /// The bytes for the first peer, if there is one.
    pub fn first_bytes(&self, mpi: &Mpi) -> Option<u64> {
        Some(self.unplaced(mpi, 0)?.bytes(mpi))
    }

    /// The bytes for all peers, if there are any.
    pub fn total_bytes(&self, mpi: &Mpi) -> Option<u64> {
        let blocks = (0..self.count).filter_map(|index| self.unplaced(mpi, index));
        (self.count > 0).then(|| match self.layout {
            Layout::Typed { .. } => blocks.map(|block| block.bytes(mpi)).sum(),
            _ => mpi.bytes(blocks.map(|block| block.count).sum(), self.first.datatype),
        })
    }
}
