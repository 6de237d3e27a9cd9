//! Damaged unwind tables cause no fault and no allocation. They say the same when read through the
//! kernel, and a rule that is small enough to cache leads where the tables do.
//!
//! An input is the offset of a place in the module, and the module, which starts with its index.

use std::ptr;

use crate::allocations::peak_of;
use crate::symbols::walk::arch::{self, REGISTERS, SAVED, STACK_POINTER};
use crate::symbols::walk::frame::Frame;
use crate::symbols::walk::memory::{Mapped, Memory};
use crate::symbols::walk::records::{Index, Layout};
use crate::symbols::walk::rule::Kind;
use crate::symbols::walk::tables::Entry;

/// A multiple of every page size.
const ROOM: usize = 64 << 10;
const STACK_WORDS: usize = 64;

pub fn seeds() -> Vec<Vec<u8>> {
    let (sp, returns) = (STACK_POINTER as u8, arch::RETURN_ADDRESS as u8);
    let seed = |instructions: [u8; 15]| {
        #[rustfmt::skip]
        let start = [
            4, 1,
            // The index, for one function at 0x100.
            1, 0x1b, 3, 0x3b, 16, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 44, 0, 0, 0,
            20, 0, 0, 0, 0, 0, 0, 0, 1, b'z', b'R', 0, 1, 0x78, returns, 1, 0x1b,
            0x0c, sp, 8, 0x80 | returns, 1, 0, 0,
            28, 0, 0, 0, 28, 0, 0, 0, 204, 0, 0, 0, 32, 0, 0, 0, 0,
        ];
        [&start[..], &instructions].concat()
    };
    vec![
        // The caller's stack pointer is 16 higher: by an offset, and by an expression.
        seed([0x41, 0x0e, 16, 0x86, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]),
        seed([
            0x41,
            0x0a,
            0x0f,
            4,
            0x70 + sp,
            8,
            0x38,
            0x22,
            0x86,
            2,
            0x50,
            0x0b,
            0,
            0,
            0,
        ]),
    ]
}

/// `ROOM` bytes, with as many on either side that cannot be read.
fn fenced() -> *mut u8 {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
    // SAFETY: the kernel chooses the place, and the middle of it is ours.
    unsafe {
        let all = libc::mmap(ptr::null_mut(), 3 * ROOM, libc::PROT_NONE, flags, -1, 0);
        let middle = all.byte_add(ROOM);
        assert_eq!(
            libc::mprotect(middle, ROOM, libc::PROT_READ | libc::PROT_WRITE),
            0
        );
        middle.cast()
    }
}

thread_local! {
    static MODULE: *mut u8 = fenced();
    /// Each word points to another.
    static STACK: usize = {
        let words = fenced().wrapping_add(ROOM).cast::<usize>().wrapping_sub(STACK_WORDS);
        for place in 0..STACK_WORDS {
            // SAFETY: the words are the last of the room.
            unsafe { words.add(place).write(words.add(place * 7 % STACK_WORDS).addr()) };
        }
        words.expose_provenance()
    };
}

type Caller = (usize, usize, [Option<usize>; SAVED.len()]);

fn figures(frame: &Frame) -> Caller {
    (
        frame.pc,
        frame.sp(),
        SAVED.map(|register| frame.get(register)),
    )
}

fn step(bias: usize, length: usize, offset: usize, is_direct: bool) -> Option<Caller> {
    let stack = STACK.with(|it| *it);
    let mapped = |start, end| match is_direct {
        // SAFETY: both are in their room, which stays.
        true => unsafe { Mapped::new(start, end) },
        false => Mapped::NOTHING,
    };
    let memory = Memory::new(mapped(stack, stack + 8 * STACK_WORDS), 100_000);
    let layout = Layout {
        extent: 0..length,
        index: Index::Linkers(0),
        ..Layout::default()
    };
    let mut frame = Frame::new(bias + offset, stack, true);
    (0..REGISTERS).for_each(|it| frame.set(it as u16, Some(stack + 8 * it)));
    let entry = Entry::find(
        &memory,
        mapped(bias, bias + length),
        &layout,
        bias,
        frame.pc,
    )?;
    let (rule, mut by_rule) = (entry.rule()?, frame.clone());
    let by_tables = entry
        .step(&mut frame, &memory)
        .ok()
        .map(|()| figures(&frame));
    // With no word on the return address, the rule takes it to be in its register.
    if rule.kind() == Kind::Simple && rule.distance(0).is_some() {
        let stepped = rule.step(&mut by_rule, &memory).ok();
        assert_eq!(stepped.map(|()| figures(&by_rule)), by_tables);
    }
    by_tables
}

pub fn check(input: &[u8]) -> bool {
    let Some((offset, module)) = input.split_first_chunk().filter(|it| it.1.len() <= ROOM) else {
        return false;
    };
    let start = MODULE.with(|room| room.wrapping_add(ROOM - module.len()));
    // SAFETY: it ends where the room does.
    unsafe { start.copy_from(module.as_ptr(), module.len()) };
    STACK.with(|_| ());
    let (bias, offset) = (
        start.expose_provenance(),
        u16::from_le_bytes(*offset).into(),
    );
    let both = || [true, false].map(|is_direct| step(bias, module.len(), offset, is_direct));
    let ([direct, through_kernel], allocated) = peak_of(both);
    assert_eq!((direct, allocated), (through_kernel, 0));
    direct.is_some()
}
