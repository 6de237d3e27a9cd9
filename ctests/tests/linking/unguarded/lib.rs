//! A library in which only `sample_guarded` keeps every panic in.
#![crate_name = "unguarded"]

use std::hint::black_box;
use std::panic::catch_unwind;

#[inline(never)]
fn element(index: usize) -> u8 {
    black_box([1, 2, 3])[index]
}

#[inline(always)]
fn guarded(index: usize) -> u8 {
    catch_unwind(|| element(index)).unwrap_or_else(|payload| {
        std::mem::forget(payload);
        0
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn sample_guarded(index: usize) -> u8 {
    guarded(index)
}

#[unsafe(no_mangle)]
pub extern "C" fn sample_after_the_guard(index: usize) -> u8 {
    guarded(index) ^ element(index + 1)
}

#[unsafe(no_mangle)]
pub extern "C" fn sample_in_a_callee_with_a_guard(index: usize) -> u8 {
    #[inline(never)]
    fn callee(index: usize) -> u8 {
        element(index + 2) ^ guarded(index)
    }
    callee(index)
}

#[unsafe(no_mangle)]
pub extern "C-unwind" fn sample_unwinding(index: usize) -> u8 {
    guarded(index) ^ element(index + 3)
}

#[unsafe(no_mangle)]
pub extern "C-unwind" fn sample_through_a_table(index: usize) -> u8 {
    static TABLE: [fn(usize) -> u8; 2] = [guarded, element];
    black_box(&TABLE)[index % 2](index)
}

extern "C" fn sample_callback(index: usize) -> u8 {
    element(index + 4)
}

#[unsafe(no_mangle)]
pub static CALLBACK: extern "C" fn(usize) -> u8 = sample_callback;
