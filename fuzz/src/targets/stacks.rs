//! A walk of any registers and any stack ends, with no fault and no allocation. It leaves `errno` alone,
//! and finds the same again from the cache.
//!
//! An input is the registers and then the stack's words. Each is a base's number and an offset, since
//! the addresses of this program and of libc change from run to run.

use std::cell::RefCell;
use std::sync::LazyLock;
use std::{io, mem, ptr};

use crate::allocations::peak_of;
use crate::symbols::walk::arch::{self, FRAME_POINTER, PROGRAM_COUNTER, REGISTERS, STACK_POINTER};
use crate::symbols::walk::records::Code;
use crate::symbols::walk::walker::{self, DEEPEST, Walked};
use crate::sys::peek;

const STACK_WORDS: usize = 512;
const WORD: usize = size_of::<usize>();
/// More than the code of either module.
const LARGEST_MODULE: usize = 256 << 20;

/// Where this program starts, and libc.
static MODULES: LazyLock<[usize; 2]> = LazyLock::new(|| {
    walker::prepare();
    [check as *const (), libc::qsort as *const ()].map(|function| {
        // SAFETY: zeros are a valid answer, which it writes over.
        unsafe {
            let mut found: libc::Dl_info = mem::zeroed();
            assert_ne!(libc::dladdr(function.cast(), &mut found), 0);
            found.dli_fbase.addr()
        }
    })
});

thread_local! {
    static STACK: RefCell<Box<[usize]>> = RefCell::new(vec![0; STACK_WORDS].into());
}

fn bases(stack: usize) -> [usize; 4] {
    [stack, MODULES[0], MODULES[1], 0]
}

/// The calling thread's own stack.
#[inline(never)]
pub fn seeds() -> Vec<Vec<u8>> {
    let ([pc, sp, fp], link) = arch::position();
    let mut registers = [0; REGISTERS];
    let known = [
        (STACK_POINTER, sp),
        (FRAME_POINTER, fp),
        (PROGRAM_COUNTER, pc),
    ];
    for (register, value) in link
        .map(|it| (arch::RETURN_ADDRESS, it))
        .into_iter()
        .chain(known)
    {
        registers[usize::from(register)] = value;
    }
    let word = |place| {
        let mut bytes = [0; WORD];
        peek::fill(sp + place * WORD, &mut bytes).then(|| usize::from_ne_bytes(bytes))
    };
    let spelt = |value: usize| {
        let offsets = (0u8..).zip(bases(sp).map(|base| value.wrapping_sub(base)));
        let nearest = offsets
            .min_by_key(|it| it.1)
            .filter(|it| it.1 < LARGEST_MODULE);
        let (base, offset) = nearest.unwrap_or((3, 0));
        [&[base][..], &(offset as u32).to_le_bytes()].concat()
    };
    let words = registers
        .into_iter()
        .chain((0..STACK_WORDS).map_while(word));
    vec![words.flat_map(spelt).collect()]
}

fn codes(walk: impl FnOnce(&mut [Code; DEEPEST]) -> Walked) -> (Vec<Code>, bool) {
    let mut codes = [Code(0); DEEPEST];
    let errno = || io::Error::last_os_error().raw_os_error();
    let before = errno();
    let (walked, allocated) = peak_of(|| walk(&mut codes));
    assert_eq!((allocated, errno()), (0, before));
    assert!(!codes[..walked.depth].contains(&Code(0)));
    (codes[..walked.depth].into(), walked.is_complete)
}

pub fn check(input: &[u8]) -> bool {
    STACK.with_borrow_mut(|stack| {
        let range = stack.as_ptr().expose_provenance()..stack.as_ptr_range().end.addr();
        let bases = bases(range.start);
        let mut words = input
            .as_chunks::<5>()
            .0
            .iter()
            .map(|&[base, ref offset @ ..]| {
                let offset = i32::from_le_bytes(*offset) as isize;
                match usize::from(base) % bases.len() {
                    // What is near the stack changes between two walks.
                    0 => range.start + offset.unsigned_abs() % (range.len() - WORD),
                    base => bases[base].wrapping_add_signed(offset),
                }
            });
        let registers: [usize; REGISTERS] = std::array::from_fn(|_| words.next().unwrap_or(0));
        stack.fill_with(|| words.next().unwrap_or(0));
        // SAFETY: zeros are a valid context.
        let mut context: libc::ucontext_t = unsafe { mem::zeroed() };
        for (register, value) in (0..).zip(registers) {
            if let Some(at) = arch::place_in_context(register) {
                // SAFETY: the context has the register there.
                unsafe {
                    ptr::from_mut(&mut context)
                        .byte_add(at)
                        .cast::<usize>()
                        .write(value)
                };
            }
        }
        let [pc, sp] = [PROGRAM_COUNTER, STACK_POINTER].map(|it| registers[usize::from(it)]);
        // SAFETY: the stack is readable, and no module is ever unloaded.
        let inside = || codes(|out| unsafe { walker::interrupted(&context, range.clone(), out) });
        let found = inside();
        // Elsewhere the words may be this program's own variables.
        if range.contains(&sp) {
            assert_eq!(inside(), found);
        }
        codes(|out| walker::blocked(pc, sp, out));
        found.0.len() > 2
    })
}
