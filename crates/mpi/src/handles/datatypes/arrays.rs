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

pub fn darray(abi: &Abi, given: &mut Arguments, element: &Datatype) -> Result<Layout, Error> {
    let (mut processes, mut process) = (given.int()? as usize, given.int()? as usize);
    let rank = given.int()? as usize;
    let sizes = given.array(rank, Arguments::count)?;
    let distributions = given.array(rank, Arguments::int)?;
    let blocks = given.array(rank, Arguments::int)?;
    let grid = given.array(rank, Arguments::int)?;
    let order = given.int()?;
    // The grid of processes is in row-major order, whatever the array's.
    let dimension = |axis: usize| {
        let (size, sharers) = (sizes[axis], grid[axis].max(1) as usize);
        processes = (processes / sharers).max(1);
        let coordinate = process / processes;
        process %= processes;
        let block = match (distributions[axis], blocks[axis]) {
            (how, _) if how == abi.distribute_none => size,
            (_, block) if block != abi.distribute_dflt_darg => block as usize,
            (how, _) if how == abi.distribute_cyclic => 1,
            _ => size.div_ceil(sharers),
        };
        Dimension {
            size,
            first: block.saturating_mul(coordinate),
            block,
            period: block.saturating_mul(sharers),
        }
    };
    Ok(assemble(
        abi,
        (0..rank).map(dimension).collect(),
        order,
        element,
    ))
}
