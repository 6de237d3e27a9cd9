//! Where a function was called from, given the address that it will return to. That is the caller's
//! caller if the call was a jump.

use std::ptr;

use super::arch::{self, Target};
use crate::symbols::Module;
use crate::symbols::unwind::function_at;

/// A function is searched for a jump as far as this.
const LONGEST_FUNCTION: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum CallSite {
    /// An address within the call or the jump.
    At(usize),
    /// Somewhere in the function that starts here.
    In(usize),
    /// Within a call through a pointer, which may have led elsewhere first.
    Unsure(usize),
}

fn read<const N: usize>(module: &Module, address: usize) -> Option<[u8; N]> {
    let is_mapped = module.holds(address) && module.holds(address.checked_add(N - 1)?);
    // SAFETY: it is in a segment of a module that is running.
    is_mapped.then(|| unsafe { ptr::with_exposed_provenance::<[u8; N]>(address).read_volatile() })
}

/// Through the module's linkage table.
fn destination(module: &Module, target: Target) -> Option<usize> {
    match target {
        Target::At(address) => match read(module, address).and_then(|it| arch::stub(it, address)) {
            Some(Target::StoredAt(slot)) => read(module, slot).map(usize::from_ne_bytes),
            _ => Some(address),
        },
        Target::StoredAt(slot) => read(module, slot).map(usize::from_ne_bytes),
        Target::Unknown => None,
    }
}

/// `is_callee` knows the function that is running by its address.
///
/// # Safety
/// The calling thread will return to `returns_to`.
pub unsafe fn call_site(returns_to: usize, is_callee: &dyn Fn(usize) -> bool) -> CallSite {
    // SAFETY: the caller's module stays, and so does that of a function which it has called.
    let running = |address| unsafe { Module::running(address) };
    let called = running(returns_to).and_then(|module| {
        let call = arch::call_before(read(&module, returns_to.checked_sub(8)?)?, returns_to)?;
        destination(&module, call)
    });
    let Some(called) = called else {
        return CallSite::Unsure(returns_to - 1);
    };
    if is_callee(called) {
        return CallSite::At(returns_to - 1);
    }
    match running(called).filter(|_| function_at(called) == Some(called)) {
        Some(module) => {
            only_jump(&module, called, is_callee).map_or(CallSite::In(called), CallSite::At)
        }
        None => CallSite::Unsure(returns_to - 1),
    }
}

fn only_jump(module: &Module, function: usize, is_callee: &dyn Fn(usize) -> bool) -> Option<usize> {
    let (mut length, mut step) = (0, LONGEST_FUNCTION / 2);
    while step > 0 {
        length += usize::from(function_at(function + length + step) == Some(function)) * step;
        step /= 2;
    }
    module.holds(function + length).then_some(())?;
    // SAFETY: both ends are in one function of a module that is running.
    let code = unsafe { std::slice::from_raw_parts(function as *const u8, length + 1) };
    let leads_there = |jump: &(usize, usize)| {
        module.holds(jump.1) && destination(module, Target::At(jump.1)).is_some_and(is_callee)
    };
    let mut jumps = arch::jumps(code, function).filter(leads_there);
    jumps
        .next()
        .filter(|_| jumps.next().is_none())
        .map(|jump| jump.0)
}
