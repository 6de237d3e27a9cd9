//! Turns a datatype into a layout, by undoing the constructors that made it (MPI-3.1, 4.1.13).

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::arrays;
use super::contents::{self, Arguments};
use super::datatype::{DEEPEST_NESTING, Datatype, Error, View};
use super::layout::Layout;
use crate::library::{Envelope, Handle, Mpi};

/// The bytes that hold the value of an x87 `long double`, and those that it takes up.
const EXTENDED_VALUE: usize = 10;
const EXTENDED_SIZE: usize = 16;
/// The decimal digits that make a Fortran real one of those.
const EXTENDED_DIGITS: std::ops::RangeInclusive<i32> = 16..=18;
const INT: usize = size_of::<std::ffi::c_int>();

pub struct Decoder<'a> {
    pub mpi: &'a Mpi,
    pub view: View,
}

impl Decoder<'_> {
    pub fn decode(&self, datatype: Handle, depth: usize) -> Result<Datatype, Error> {
        if depth > DEEPEST_NESTING {
            return Err(Error::TooDeep);
        }
        let envelope = Envelope::of(datatype).ok_or(Error::Invalid)?;
        let layout = if envelope.is_predefined(self.mpi.abi) {
            self.predefined(datatype, &envelope)?
        } else if self.mpi.bytes(1, datatype) == 0 {
            Layout::default()
        } else {
            let (mut arguments, children) = contents::open(&envelope, self.mpi, datatype)?;
            // A struct may name one type a million times.
            let mut decoded = FxHashMap::default();
            for &child in &children.handles {
                if let Entry::Vacant(entry) = decoded.entry(child) {
                    entry.insert(self.decode(child, depth + 1)?);
                }
            }
            let parts: Vec<&Datatype> = children
                .handles
                .iter()
                .map(|child| &decoded[child])
                .collect();
            let elements = || {
                self.mpi
                    .bytes(1, datatype)
                    .checked_div(self.mpi.bytes(1, *children.handles.first()?))
            };
            self.derived(
                envelope.combiner,
                &mut arguments,
                &parts,
                elements().unwrap_or(0),
            )?
        };
        let extent = self.mpi.extent(datatype) as isize;
        Ok(Datatype { layout, extent })
    }

    // Out of line, like `derived`, to keep the frames of the recursion small.
    #[inline(never)]
    fn predefined(&self, datatype: Handle, envelope: &Envelope) -> Result<Layout, Error> {
        let size = self.mpi.bytes(1, datatype) as usize;
        let span = contents::true_extent(datatype);
        if self.view == View::Values && self.is_extended(datatype, envelope)? {
            // A complex number has two, and `MPI_LONG_DOUBLE_INT` an int after its one.
            let (reals, rest) = (size / EXTENDED_SIZE, size % EXTENDED_SIZE);
            return Ok(Layout::sequence([
                Layout::run(EXTENDED_VALUE).repeated(reals, EXTENDED_SIZE as isize),
                Layout::run(rest).shifted((size - rest) as isize),
            ]));
        }
        // Only a pair of a value and an int can have a hole inside.
        Ok(match size.checked_sub(INT) {
            Some(value) if span > size => Layout::sequence([
                Layout::run(value),
                Layout::run(INT).shifted((span - INT) as isize),
            ]),
            _ => Layout::run(size),
        })
    }

    fn is_extended(&self, datatype: Handle, envelope: &Envelope) -> Result<bool, Error> {
        let combiners = &self.mpi.abi.combiners;
        Ok(match envelope.combiner {
            _ if !cfg!(target_arch = "x86_64") => false,
            it if it == combiners.named => contents::name(datatype).contains("LONG_DOUBLE"),
            it if it == combiners.f90_integer => false,
            _ => EXTENDED_DIGITS.contains(&contents::open(envelope, self.mpi, datatype)?.0.int()?),
        })
    }

    #[inline(never)]
    fn derived(
        &self,
        combiner: i32,
        given: &mut Arguments,
        parts: &[&Datatype],
        elements: u64,
    ) -> Result<Layout, Error> {
        let (abi, all) = (self.mpi.abi, &self.mpi.abi.combiners);
        if combiner == all.structure {
            let count = given.count()?;
            let lengths = given.array(count, Arguments::count)?;
            let offsets = given.array(count, Arguments::address)?;
            let fields = parts.iter().zip(lengths).zip(offsets);
            return Ok(Layout::sequence(fields.map(|((part, length), offset)| {
                part.times(length).shifted(offset)
            })));
        }
        let element = *parts.first().ok_or(Error::Unknown)?;
        let in_bytes = [all.hvector, all.hindexed, all.hindexed_block].contains(&combiner);
        let offset = |given: &mut Arguments| match in_bytes {
            true => given.address(),
            false => Ok(given.index()?.wrapping_mul(element.extent)),
        };
        let blocks = |given: &mut Arguments, lengths: Vec<usize>| {
            let block = |length| Ok(element.times(length).shifted(offset(given)?));
            let blocks: Result<Vec<Layout>, Error> = lengths.into_iter().map(block).collect();
            blocks.map(Layout::sequence)
        };
        match combiner {
            it if it == all.dup || it == all.resized => Ok(element.layout.clone()),
            it if it == all.contiguous => Ok(element.times(given.count()?)),
            it if it == all.vector || it == all.hvector => {
                let (count, length) = (given.count()?, given.count()?);
                Ok(element.times(length).repeated(count, offset(given)?))
            }
            it if it == all.indexed || it == all.hindexed => {
                let count = given.count()?;
                let lengths = given.array(count, Arguments::count)?;
                blocks(given, lengths)
            }
            it if it == all.indexed_block || it == all.hindexed_block => {
                let (count, length) = (given.count()?, given.count()?);
                blocks(given, vec![length; count])
            }
            it if it == all.subarray => arrays::subarray(abi, given, element),
            it if it == all.darray => arrays::darray(abi, given, element, elements),
            _ => Err(Error::Unknown),
        }
    }
}
