//! The calls that led to a point in the program: first as addresses, then in words.

use std::fmt;
use std::ops::ControlFlow::{Break, Continue};
use std::path::Path;
use std::sync::Arc;

use super::{Description, Location, MemoryMap, Place, lookup, unwind};

/// Of a deeper stack the innermost are kept.
const MOST_CALLS: usize = 100;

/// Which frame a backtrace starts with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// The caller of the function that walks the stack.
    Caller,
    /// The one that the latest signal interrupted.
    Interrupted,
}

/// An address within each call, innermost first. Filling it takes no memory and little stack.
pub struct Backtrace {
    addresses: [usize; MOST_CALLS],
    length: usize,
}

impl Backtrace {
    pub const EMPTY: Self = Self {
        addresses: [0; MOST_CALLS],
        length: 0,
    };

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn push(&mut self, address: usize) {
        if let Some(place) = self.addresses.get_mut(self.length) {
            *place = address;
            self.length += 1;
        }
    }

    /// Adds the calling thread's frames. On a damaged stack it may fault, and keeps those so far.
    #[inline(always)]
    pub fn walk(&mut self, start: Start) {
        let mut awaited = Some(start);
        unwind::walk(|frame| {
            match awaited {
                Some(Start::Caller) => {
                    awaited = None;
                    return Continue(());
                }
                Some(Start::Interrupted) if !frame.was_interrupted => return Continue(()),
                _ => awaited = None,
            }
            if frame.address == 0 || self.length == MOST_CALLS {
                return Break(());
            }
            // A return address may belong to the next line, or even to the next function.
            self.push(frame.address - usize::from(!frame.was_interrupted));
            Continue(())
        });
    }

    /// Leaves out the outermost such call, and all that it has led to.
    pub fn start_after(&mut self, is_such: impl Fn(usize) -> bool) {
        let last = self.addresses[..self.length]
            .iter()
            .rposition(|&address| is_such(address));
        let dropped = last.map_or(0, |last| last + 1);
        self.addresses.copy_within(dropped..self.length, 0);
        self.length -= dropped;
    }

    /// Modules and offsets, which need no file to be read.
    pub fn located(&self) -> Vec<Frame> {
        let map = MemoryMap::read();
        let frame = |&address: &usize| {
            let location = map.locate(address);
            Frame {
                place: Place::default(),
                address: location.as_ref().map_or(address as u64, |at| at.offset),
                module: location.map(|at| at.module),
            }
        };
        self.addresses[..self.length].iter().map(frame).collect()
    }

    /// Names and lines, with a frame of its own for each inlined function.
    pub fn described(&self) -> Vec<Frame> {
        let located = self.located();
        let location = |frame: &Frame| Location {
            module: frame.module.clone().unwrap_or_else(|| Path::new("").into()),
            offset: frame.address,
        };
        let descriptions = lookup::describe(&located.iter().map(location).collect::<Vec<_>>());
        let expand = |(frame, found): (Frame, Description)| {
            (found.inlined.into_iter().chain([found.place])).map(move |place| Frame {
                place,
                module: frame.module.clone(),
                address: found.address,
            })
        };
        located
            .into_iter()
            .zip(descriptions)
            .flat_map(expand)
            .collect()
    }
}

/// One call. It is shown as TAU shows it: `[function] [file:line] [module]`.
pub struct Frame {
    place: Place,
    module: Option<Arc<Path>>,
    /// Within the module, if there is one.
    address: u64,
}

impl Frame {
    /// What TAU calls the metadata for a backtrace's frame, the first being 1.
    pub fn key(number: u32) -> String {
        format!("BACKTRACE(    1) {number:3}")
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNKNOWN: &str = "(unknown)";
        match &self.place.function {
            Some(function) => write!(f, "[{function}]")?,
            None => write!(f, "[addr=<{:#x}>]", self.address)?,
        }
        let file = self.place.file.as_deref().unwrap_or(UNKNOWN);
        let module = self.module.as_deref().unwrap_or(UNKNOWN.as_ref());
        let (line, module) = (self.place.line.unwrap_or(0), module.display());
        write!(f, " [{file}:{line}] [{module}]")
    }
}
