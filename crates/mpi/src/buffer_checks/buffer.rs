//! A buffer of an MPI call, as fragments of memory.

use std::fmt;
use std::ops::ControlFlow;

use tau::facade::warn;

use crate::call::Data;
use crate::handles::datatypes::{self, Error, Fragment, Layout, View};
use crate::library::Mpi;

/// It needs no handle of MPI's, so it outlives its datatype.
#[derive(Clone)]
pub struct Buffer {
    role: &'static str,
    /// Its index, if it is one of a collective operation's blocks.
    block: Option<usize>,
    pub address: usize,
    layout: Layout,
}

/// A fragment, and where it is in its buffer.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub buffer: &'a Buffer,
    pub fragment: Fragment,
    index: u64,
    /// How many bytes of the message come before it.
    pub position: usize,
}

impl Buffer {
    /// `None` if it is empty, or so wrong that MPI will refuse it.
    pub fn new(
        mpi: &Mpi,
        role: &'static str,
        block: Option<usize>,
        data: Data,
        view: View,
    ) -> Option<Self> {
        let layout = match datatypes::layout(mpi, data.count.try_into().ok()?, data.datatype, view)
        {
            Ok(layout) => layout,
            Err(Error::Invalid) => return None,
            Err(error) => {
                warn!("a {role} buffer is not checked: its datatype {error}");
                return None;
            }
        };
        (layout.bytes() > 0).then_some(Self {
            role,
            block,
            address: data.address,
            layout,
        })
    }

    pub fn bytes(&self) -> usize {
        self.layout.bytes()
    }

    pub fn fragments(&self) -> u64 {
        self.layout.fragments()
    }

    /// The first answer that `look` gives, fragment by fragment.
    pub fn find<'a, T>(&'a self, mut look: impl FnMut(Place<'a>) -> Option<T>) -> Option<T> {
        let (mut index, mut position) = (0, 0usize);
        let walk = self.layout.walk(self.address, |fragment| {
            let answer = look(Place {
                buffer: self,
                fragment,
                index,
                position,
            });
            (index, position) = (index + 1, position.saturating_add(fragment.length));
            answer.map_or(ControlFlow::Continue(()), ControlFlow::Break)
        });
        walk.break_value()
    }

    pub fn for_each<'a>(&'a self, mut visit: impl FnMut(Place<'a>)) {
        self.find(|place| {
            visit(place);
            None::<()>
        });
    }

    pub fn offset_of(&self, address: usize) -> isize {
        address.wrapping_sub(self.address) as isize
    }
}

impl fmt::Display for Buffer {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} buffer", self.role)?;
        if let Some(block) = self.block {
            write!(out, "'s block {block}")?;
        }
        write!(out, " at {:#x}", self.address)
    }
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "fragment {} of {} (offset {}, {} bytes)",
            self.index + 1,
            self.buffer.fragments(),
            self.buffer.offset_of(self.fragment.address),
            self.fragment.length
        )
    }
}
