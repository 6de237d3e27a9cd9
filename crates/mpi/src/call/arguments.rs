//! The arguments of a call, where an entry point left them, and passing them on.

use std::ffi::c_int;
use std::mem::transmute;

use tau::facade::call_sites::Waiting;
use tau::facade::status::peek;

use crate::library::Word;

/// A frame is an array of words. It starts with the arguments that came in registers.
const IN_REGISTERS: usize = if cfg!(target_arch = "x86_64") { 6 } else { 8 };
const FRAME_POINTER: usize = IN_REGISTERS;
const RETURN_ADDRESS: usize = IN_REGISTERS + 1;
/// Where the caller put the other arguments.
const ON_STACK: usize = IN_REGISTERS + 2;

macro_rules! pass {
    (@type $index:literal) => { Word };
    ($arguments:ident, $target:ident, $($index:literal)*) => {
        transmute::<usize, unsafe extern "C-unwind" fn($(pass!(@type $index)),*) -> c_int>($target)(
            $($arguments.get($index)),*
        )
    };
}

/// They belong to the function that was called, so we may change them.
#[derive(Clone, Copy)]
pub struct Arguments {
    frame: *mut Word,
    count: usize,
}

impl Arguments {
    /// # Safety
    /// An entry point made the frame for a call with `count` arguments, which outlasts the result.
    #[inline(always)]
    pub unsafe fn new(frame: *mut Word, count: usize) -> Self {
        Self { frame, count }
    }

    pub fn count(self) -> usize {
        self.count
    }

    #[inline(always)]
    pub fn return_address(self) -> usize {
        // SAFETY: every frame has one.
        unsafe { self.frame.add(RETURN_ADDRESS).read().0 }
    }

    /// The stack pointer of the entry point.
    #[inline(always)]
    pub fn address(self) -> usize {
        self.frame.addr()
    }

    #[inline(always)]
    pub fn caller(self) -> Waiting {
        Waiting {
            returns_to: self.return_address(),
            sp: self.frame.wrapping_add(ON_STACK).expose_provenance(),
            // SAFETY: every frame has one.
            fp: unsafe { self.frame.add(FRAME_POINTER).read().0 },
        }
    }

    #[inline(always)]
    fn place(self, index: usize) -> Option<*mut Word> {
        match index.checked_sub(IN_REGISTERS) {
            None => Some(self.frame.wrapping_add(index)),
            Some(later) => (index < self.count).then(|| self.frame.wrapping_add(ON_STACK + later)),
        }
    }

    /// Past the last one, the result means nothing.
    #[inline(always)]
    pub fn get(self, index: usize) -> Word {
        // SAFETY: the place is in the frame.
        self.place(index)
            .map_or(Word(0), |place| unsafe { place.read() })
    }

    /// All of them, for another thread, which cannot know that the frame is still there.
    pub fn peek(self) -> Option<Vec<Word>> {
        // SAFETY: any bytes are a word.
        let read = |index| Some(unsafe { peek::value(self.place(index)?.addr())?.assume_init() });
        (0..self.count).map(read).collect()
    }

    #[inline(always)]
    pub fn last(self) -> Word {
        self.get(self.count.wrapping_sub(1))
    }

    #[inline(always)]
    pub fn set_last(self, word: Word) {
        self.set(self.count.wrapping_sub(1), word);
    }

    #[inline(always)]
    pub fn set(self, index: usize, word: Word) {
        if let Some(place) = self.place(index) {
            // SAFETY: the place is in the frame.
            unsafe { place.write(word) };
        }
    }

    /// # Safety
    /// `target` is a function that these arguments are meant for.
    #[inline(always)]
    pub unsafe fn pass_to(self, target: usize) -> c_int {
        // SAFETY: the calling convention lets a function ignore arguments that it does not have.
        unsafe {
            match self.count {
                ..=6 => pass!(self, target, 0 1 2 3 4 5),
                7 => pass!(self, target, 0 1 2 3 4 5 6),
                _ => self.pass_many_to(target),
            }
        }
    }

    /// # Safety
    /// As for `pass_to`.
    #[inline(never)]
    unsafe fn pass_many_to(self, target: usize) -> c_int {
        // SAFETY: as in `pass_to`. `MPI_Rget_accumulate` has the most arguments.
        unsafe { pass!(self, target, 0 1 2 3 4 5 6 7 8 9 10 11 12) }
    }
}
