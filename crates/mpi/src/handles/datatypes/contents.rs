//! Asks MPI how a datatype was built.

use std::ffi::{CStr, c_int};
use std::vec::IntoIter;

use super::Error;
use crate::library::{Envelope, Handle, Mpi, SUCCESS, Word, pmpi};

/// `MPI_MAX_OBJECT_NAME` of either family, and to spare.
const LONGEST_NAME: usize = 256;

/// The numbers given to a constructor, to be taken in the order of its parameters.
pub struct Arguments {
    ints: IntoIter<c_int>,
    addresses: IntoIter<isize>,
    /// For MPI 4's `_c` constructors: every count, length and displacement.
    large_counts: Option<IntoIter<isize>>,
}

/// The datatypes given to a constructor. Frees those that MPI made for us.
pub struct Children<'a> {
    mpi: &'a Mpi,
    pub handles: Vec<Handle>,
}

fn succeeded(code: c_int) -> Result<(), Error> {
    (code == SUCCESS).then_some(()).ok_or(Error::Invalid)
}

/// The envelope is that of `datatype`, which is not a named one.
pub fn open<'a>(
    envelope: &Envelope,
    mpi: &'a Mpi,
    datatype: Handle,
) -> Result<(Arguments, Children<'a>), Error> {
    let mut ints: Vec<c_int> = vec![0; envelope.ints];
    let mut addresses = vec![0isize; envelope.addresses];
    let mut large_counts = vec![0isize; envelope.large_counts];
    let mut types = vec![0usize; envelope.types];
    // SAFETY: each array has the length given for it, and a word has room for a handle.
    let handles = unsafe {
        succeeded(match Envelope::has_large_counts() {
            true => pmpi!(Type_get_contents_c(
                datatype,
                envelope.ints,
                envelope.addresses,
                envelope.large_counts,
                envelope.types,
                ints.as_mut_ptr(),
                addresses.as_mut_ptr(),
                large_counts.as_mut_ptr(),
                types.as_mut_ptr()
            )),
            false => pmpi!(Type_get_contents(
                datatype,
                envelope.ints as c_int,
                envelope.addresses as c_int,
                envelope.types as c_int,
                ints.as_mut_ptr(),
                addresses.as_mut_ptr(),
                types.as_mut_ptr()
            )),
        })?;
        let array = Word(types.as_ptr() as usize);
        (0..envelope.types)
            .map(|index| mpi.handle_at(array, index))
            .collect()
    };
    let arguments = Arguments {
        ints: ints.into_iter(),
        addresses: addresses.into_iter(),
        large_counts: (envelope.large_counts > 0).then(|| large_counts.into_iter()),
    };
    Ok((arguments, Children { mpi, handles }))
}

impl Arguments {
    pub fn int(&mut self) -> Result<c_int, Error> {
        self.ints.next().ok_or(Error::Unknown)
    }

    /// A stride or displacement in elements.
    pub fn index(&mut self) -> Result<isize, Error> {
        match &mut self.large_counts {
            Some(large) => large.next().ok_or(Error::Unknown),
            None => self.int().map(|int| int as isize),
        }
    }

    pub fn count(&mut self) -> Result<usize, Error> {
        usize::try_from(self.index()?).map_err(|_| Error::Unknown)
    }

    /// A stride or displacement in bytes.
    pub fn address(&mut self) -> Result<isize, Error> {
        let numbers = self.large_counts.as_mut().unwrap_or(&mut self.addresses);
        numbers.next().ok_or(Error::Unknown)
    }

    pub fn array<T>(
        &mut self,
        length: usize,
        take: fn(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        (0..length).map(|_| take(self)).collect()
    }
}

impl Drop for Children<'_> {
    fn drop(&mut self) {
        for handle in &mut self.handles {
            if Envelope::of(*handle).is_some_and(|envelope| !envelope.is_predefined(self.mpi.abi)) {
                // SAFETY: the handle is ours to free, and is not used again.
                unsafe { pmpi!(Type_free(&raw mut *handle)) };
            }
        }
    }
}

/// From the first byte of data to the last.
pub fn true_extent(datatype: Handle) -> usize {
    let (mut lower_bound, mut extent) = (0isize, 0usize);
    // SAFETY: both pointers are to locals of the size of an `MPI_Count`.
    unsafe {
        pmpi!(Type_get_true_extent_x(
            datatype,
            &raw mut lower_bound,
            &raw mut extent
        ))
    };
    extent
}

pub fn name(datatype: Handle) -> String {
    let (mut text, mut length) = ([0u8; LONGEST_NAME], 0 as c_int);
    // SAFETY: both pointers are to locals that are large enough.
    unsafe { pmpi!(Type_get_name(datatype, text.as_mut_ptr(), &raw mut length)) };
    CStr::from_bytes_until_nul(&text)
        .map_or_else(|_| String::new(), |name| name.to_string_lossy().into())
}
