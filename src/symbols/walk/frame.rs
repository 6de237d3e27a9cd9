//! What is known of the registers in one frame.

use super::arch::{self, PROGRAM_COUNTER, REGISTERS, RETURN_ADDRESS, STACK_POINTER};

#[derive(Clone)]
pub struct Frame {
    pub pc: usize,
    /// Whether `pc` is where the frame was stopped, and not a return address.
    pub is_stopped: bool,
    values: [usize; REGISTERS],
    known: u32,
}

impl Frame {
    pub fn new(pc: usize, sp: usize, is_stopped: bool) -> Self {
        let mut frame = Self {
            pc,
            is_stopped,
            values: [0; REGISTERS],
            known: 0,
        };
        frame.set(STACK_POINTER, Some(sp));
        frame
    }

    /// `read` gives the word at an offset into a `ucontext_t`.
    #[inline]
    pub fn of_context(read: impl Fn(usize) -> Option<usize>) -> Option<Self> {
        let value = |register| read(arch::place_in_context(register)?);
        let mut frame = Self::new(value(PROGRAM_COUNTER)?, value(STACK_POINTER)?, true);
        for register in (0..REGISTERS as u16).filter(|&it| it != PROGRAM_COUNTER) {
            frame.set(register, value(register));
        }
        Some(frame)
    }

    /// An address within the instruction that is being run.
    #[inline]
    pub fn place(&self) -> usize {
        self.pc.wrapping_sub(usize::from(!self.is_stopped))
    }

    #[inline]
    pub fn sp(&self) -> usize {
        self.values[usize::from(STACK_POINTER)]
    }

    #[inline]
    pub fn get(&self, register: u16) -> Option<usize> {
        let value = *self.values.get(usize::from(register))?;
        (self.known >> register & 1 != 0).then_some(value)
    }

    #[inline]
    pub fn set(&mut self, register: u16, value: Option<usize>) {
        if let Some(place) = self.values.get_mut(usize::from(register)) {
            *place = value.unwrap_or(0);
            self.known = self.known & !(1 << register) | u32::from(value.is_some()) << register;
        }
    }

    /// Starts to become the caller's frame, in which only the saved registers mean anything.
    #[inline]
    pub fn leave(&mut self, callers_sp: usize) {
        self.known &= (arch::SAVED.iter()).fold(0, |all, register| all | 1 << register);
        self.set(STACK_POINTER, Some(callers_sp));
    }

    /// Ends that, once the registers are restored.
    #[inline]
    pub fn return_to(&mut self, address: usize) {
        (self.pc, self.is_stopped) = (arch::without_signature(address), false);
        self.set(RETURN_ADDRESS, None);
    }
}
