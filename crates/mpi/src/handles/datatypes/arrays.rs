//! The layouts of parts of multidimensional arrays: subarrays and distributed arrays.

use std::ffi::c_int;

use super::contents::Arguments;
use super::datatype::{Datatype, Error};
use super::layout::Layout;
use crate::library::abi::Abi;

/// The indices taken along one dimension: `block` of them from `first`, and again every `period`.
struct Dimension {
    size: usize,
    first: usize,
    block: usize,
    period: usize,
}

impl Dimension {
    /// The chosen ones among `size` items that lie `stride` bytes apart.
    fn select(&self, item: &Layout, stride: isize) -> Layout {
        let offset = |index: usize| stride.wrapping_mul(index as isize);
        let period = self.period.max(1);
        let span = self.size.saturating_sub(self.first);
        let (whole_periods, rest) = (span / period, span % period);
        let blocks = (item.repeated(self.block, stride)).repeated(whole_periods, offset(period));
        let last = (item.repeated(self.block.min(rest), stride)).shifted(offset(span - rest));
        Layout::sequence([blocks, last]).shifted(offset(self.first))
    }
}

fn assemble(abi: &Abi, mut dimensions: Vec<Dimension>, order: c_int, element: &Datatype) -> Layout {
    if order == abi.order_c {
        dimensions.reverse();
    }
    let (mut layout, mut stride) = (element.layout.clone(), element.extent);
    for dimension in dimensions {
        layout = dimension.select(&layout, stride);
        stride = stride.wrapping_mul(dimension.size as isize);
    }
    layout
}

pub fn subarray(abi: &Abi, given: &mut Arguments, element: &Datatype) -> Result<Layout, Error> {
    let rank = given.int()? as usize;
    let sizes = given.array(rank, Arguments::count)?;
    let lengths = given.array(rank, Arguments::count)?;
    let starts = given.array(rank, Arguments::count)?;
    let dimension = |axis: usize| Dimension {
        size: sizes[axis],
        first: starts[axis],
        block: lengths[axis],
        period: sizes[axis],
    };
    Ok(assemble(
        abi,
        (0..rank).map(dimension).collect(),
        given.int()?,
        element,
    ))
}

/// `elements` is how many MPI says that it has.
pub fn darray(
    abi: &Abi,
    given: &mut Arguments,
    element: &Datatype,
    elements: u64,
) -> Result<Layout, Error> {
    let (processes, process) = (given.int()? as usize, given.int()? as usize);
    let rank = given.int()? as usize;
    let sizes = given.array(rank, Arguments::count)?;
    let distributions = given.array(rank, Arguments::int)?;
    let blocks = given.array(rank, Arguments::int)?;
    let grid = given.array(rank, Arguments::int)?;
    let order = given.int()?;
    // The grid of processes is in row-major order, whatever the array's.
    let dimension = |axis: usize, shares_undistributed: bool| {
        let (size, is_whole) = (sizes[axis], distributions[axis] == abi.distribute_none);
        let across = |axis: usize| grid[axis].max(1) as usize;
        let inner = (0..=axis).fold(processes, |left, axis| (left / across(axis)).max(1));
        let sharers = if is_whole && !shares_undistributed {
            1
        } else {
            across(axis)
        };
        let block = match (distributions[axis], blocks[axis]) {
            (_, block) if !is_whole && block != abi.distribute_dflt_darg => block as usize,
            (how, _) if how == abi.distribute_cyclic => 1,
            _ => size.div_ceil(sharers),
        };
        Dimension {
            size,
            first: block.saturating_mul(process / inner % sharers),
            block,
            period: block.saturating_mul(sharers),
        }
    };
    // The standard leaves open what several processes get of an axis that is not distributed.
    let layouts = [false, true].map(|shares| {
        assemble(
            abi,
            (0..rank).map(|axis| dimension(axis, shares)).collect(),
            order,
            element,
        )
    });
    let bytes = element.layout.bytes().saturating_mul(elements as usize);
    (layouts.into_iter().find(|layout| layout.bytes() == bytes)).ok_or(Error::Unknown)
}
