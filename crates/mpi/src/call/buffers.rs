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
    pub fn new(call: &Call, [address, count, datatype]: [Word; 3]) -> Self {
        Self {
            address: address.0,
            count: call.count(count),
            datatype: call.mpi.handle(datatype),
        }
    }

    /// The call's three arguments from `first` on: buffer, count and datatype.
    #[inline(always)]
    pub fn at(call: &Call, first: usize) -> Self {
        Self::new(call, call.arguments(first))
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
    /// Whether the arrays of counts and displacements are of 64 bits.
    is_large: bool,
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
        is_large: false,
    };

    pub fn one(data: Data) -> Self {
        Self::equal(data, 1)
    }

    pub fn equal(first: Data, peers: c_int) -> Self {
        Self {
            first,
            layout: Layout::Equal,
            count: peers.max(0) as usize,
            is_large: false,
        }
    }

    /// # Safety
    /// Each array is null or has an element for every peer.
    pub unsafe fn varying(call: &Call, arguments: [Word; 4], peers: c_int) -> Self {
        let [address, counts, displacements, datatype] = arguments;
        if counts.is_null() || displacements.is_null() {
            return Self::NONE;
        }
        Self {
            layout: Layout::Varying {
                counts,
                displacements,
            },
            is_large: call.is_large,
            ..Self::equal(Data::new(call, [address, Word(0), datatype]), peers)
        }
    }

    /// # Safety
    /// Each array is null or has an element for every peer.
    pub unsafe fn typed(call: &Call, arguments: [Word; 4], are_wide: bool, peers: c_int) -> Self {
        let [address, counts, displacements, datatypes] = arguments;
        if counts.is_null() || displacements.is_null() || datatypes.is_null() {
            return Self::NONE;
        }
        Self {
            layout: Layout::Typed {
                counts,
                displacements,
                are_wide: are_wide || call.is_large,
                datatypes,
            },
            is_large: call.is_large,
            ..Self::equal(Data::new(call, [address, Word(0), Word(0)]), peers)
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
                    data.after(mpi, displacements.number(index, self.is_large))
                }
                Layout::Typed {
                    displacements,
                    are_wide,
                    ..
                } => data.shifted(displacements.number(index, are_wide)),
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
                    count: counts.number(index, self.is_large),
                    ..self.first
                },
                Layout::Typed {
                    counts, datatypes, ..
                } => Data {
                    count: counts.number(index, self.is_large),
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

    /// Without their addresses, and without the blocks of the `peers` that are `MPI_PROC_NULL`.
    fn real(&self, mpi: &Mpi, peers: &[c_int]) -> impl Iterator<Item = Data> {
        (0..self.count)
            .filter(move |&index| peers.get(index) != Some(&mpi.abi.proc_null))
            .filter_map(|index| self.unplaced(mpi, index))
    }

    /// The bytes for the first peer, if there is one.
    pub fn first_bytes(&self, mpi: &Mpi, peers: &[c_int]) -> Option<u64> {
        Some(self.real(mpi, peers).next()?.bytes(mpi))
    }

    /// The bytes for all peers, if there are any.
    pub fn total_bytes(&self, mpi: &Mpi, peers: &[c_int]) -> Option<u64> {
        let blocks = self.real(mpi, peers);
        match self.layout {
            Layout::Typed { .. } => blocks.map(|it| it.bytes(mpi)).reduce(u64::saturating_add),
            _ => (blocks.map(|it| it.count).reduce(i64::saturating_add))
                .map(|count| mpi.bytes(count, self.first.datatype)),
        }
    }
}
