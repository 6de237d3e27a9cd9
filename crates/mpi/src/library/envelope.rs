//! Which constructor built a datatype.

use std::ffi::c_int;
use std::sync::OnceLock;

use super::abi::{Abi, SUCCESS};
use super::{Handle, Symbol, pmpi};

/// The combiner, and how many arguments of each kind it was given.
#[derive(Default)]
pub struct Envelope {
    pub combiner: c_int,
    pub ints: usize,
    pub addresses: usize,
    pub large_counts: usize,
    pub types: usize,
}

impl Envelope {
    /// MPI 3's queries raise an error, by default a fatal one, for a type built by a `_c` constructor.
    pub fn has_large_counts() -> bool {
        static PRESENT: OnceLock<bool> = OnceLock::new();
        static QUERY: Symbol = Symbol::new("PMPI_Type_get_envelope_c\0");
        *PRESENT.get_or_init(|| QUERY.own().is_some())
    }

    /// `None` if the datatype is not valid.
    pub fn of(datatype: Handle) -> Option<Self> {
        let mut it = Self::default();
        let (ints, addresses) = (&raw mut it.ints, &raw mut it.addresses);
        let (large, types) = (&raw mut it.large_counts, &raw mut it.types);
        let combiner = &raw mut it.combiner;
        // SAFETY: the pointers are to locals. MPI 3 stores an `int` in the low half of each count.
        let code = unsafe {
            match Self::has_large_counts() {
                true => pmpi!(Type_get_envelope_c(
                    datatype, ints, addresses, large, types, combiner
                )),
                false => pmpi!(Type_get_envelope(
                    datatype, ints, addresses, types, combiner
                )),
            }
        };
        (code == SUCCESS).then_some(it)
    }

    /// Such a type has no parts, and must not be freed.
    pub fn is_predefined(&self, abi: &Abi) -> bool {
        let all = &abi.combiners;
        [all.named, all.f90_real, all.f90_complex, all.f90_integer].contains(&self.combiner)
    }
}
