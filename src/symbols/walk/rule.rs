//! How to get from a frame to its caller's, in a form small enough to cache.

use super::arch::{RETURN_ADDRESS, SAVED};
use super::frame::Frame;
use super::memory::Memory;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    /// No tables cover the place.
    Missing,
    /// The caller's stack pointer is a register plus a constant, and registers are saved near it.
    Simple,
    /// Anything else. The tables are read each time.
    General,
    /// The return address is undefined: the stack starts here.
    Outermost,
}

/// Why a step was not taken.
pub enum Obstacle {
    /// A scan may get past this.
    UnknownRegister,
    BadStack,
}

/// The kind, with the register and the constant; where the function starts, as it was linked; and
/// for each of `SAVED` 16 bits: its distance from the caller's stack pointer in words, or zero.
#[derive(Clone, Copy)]
pub struct Rule(pub [u64; Rule::WORDS]);

impl Rule {
    pub const WORDS: usize = 2 + SAVED.len().div_ceil(4);
    pub const MISSING: Self = Self([0; Self::WORDS]);

    pub fn new(kind: Kind, function: usize) -> Self {
        let mut rule = Self::MISSING;
        (rule.0[0], rule.0[1]) = (kind as u64, function as u64);
        rule
    }

    pub fn simple(function: usize, register: u16, offset: i32, saved: [i16; SAVED.len()]) -> Self {
        let mut rule = Self::new(Kind::Simple, function);
        rule.0[0] |= u64::from(register) << 16 | u64::from(offset as u32) << 32;
        for (index, distance) in saved.into_iter().enumerate() {
            rule.0[2 + index / 4] |= u64::from(distance as u16) << (index % 4 * 16);
        }
        rule
    }

    #[inline]
    pub fn kind(&self) -> Kind {
        [Kind::Missing, Kind::Simple, Kind::General, Kind::Outermost][self.0[0] as usize & 3]
    }

    pub fn function(&self) -> usize {
        self.0[1] as usize
    }

    /// The register and the constant of a simple rule.
    #[inline]
    pub fn base(&self) -> (u16, isize) {
        ((self.0[0] >> 16) as u16, (self.0[0] as i64 >> 32) as isize)
    }

    #[inline]
    pub fn distance(&self, index: usize) -> Option<isize> {
        let words = (self.0[2 + index / 4] >> (index % 4 * 16)) as i16;
        (words != 0).then_some(isize::from(words) * 8)
    }

    /// The caller's stack pointer, if the return address is saved at `slot`.
    pub fn callers_sp(&self, slot: usize) -> Option<usize> {
        Some(slot.wrapping_add_signed(-self.distance(0)?))
    }

    /// For a simple rule. An unknown register leaves the frame as it is.
    #[inline]
    pub fn step(&self, frame: &mut Frame, memory: &Memory) -> Result<(), Obstacle> {
        let (register, offset) = self.base();
        let base = frame.get(register).ok_or(Obstacle::UnknownRegister)?;
        self.step_to(base.wrapping_add_signed(offset), frame, memory)
    }

    #[inline]
    pub fn step_to(&self, sp: usize, frame: &mut Frame, memory: &Memory) -> Result<(), Obstacle> {
        let saved = |distance| memory.word(sp.wrapping_add_signed(distance));
        let return_address = match self.distance(0) {
            Some(distance) => saved(distance).ok_or(Obstacle::BadStack)?,
            None => frame.get(RETURN_ADDRESS).ok_or(Obstacle::UnknownRegister)?,
        };
        frame.leave(sp);
        for (index, &register) in SAVED.iter().enumerate().skip(1) {
            if let Some(distance) = self.distance(index) {
                frame.set(register, saved(distance));
            }
        }
        frame.return_to(return_address);
        Ok(())
    }
}
