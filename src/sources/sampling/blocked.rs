//! Where a thread is blocked, seen from outside: the kernel tells two of its registers.

use std::ffi::CStr;
use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

use super::thread::Thread;
use super::tree::Weight;
use crate::symbols::walk::{self, Code, DEEPEST};
use crate::sys::bare_thread::OwnFiles;
use crate::sys::cpu_timer::Clock;

/// Time off the processor may also be a wait for one, so it is good for only so many looks.
const MOST_LOOKS_OF_CREDIT: u64 = 32;

pub enum Seen {
    Gone,
    /// It has run all the time since the last look, or slept nearly all of it in one place.
    Steady,
    Changing,
}

/// The text of a thread's file in `/proc`.
pub fn file_of<'a>(files: &OwnFiles, id: u32, name: &str, buffer: &'a mut [u8]) -> Option<&'a str> {
    let mut path = [0; 64];
    write!(&mut path[..], "/proc/self/task/{id}/{name}").ok()?;
    files.text(CStr::from_bytes_until_nul(&path).ok()?, buffer)
}

/// A look that finds the thread blocked stands for the time since the last. That alone would be
/// too much where the two share a core, since the watcher then tends to run while the thread
/// sleeps. So it is kept within the time that the thread has been off the processor.
pub fn look_at(files: &OwnFiles, thread: &Thread, now: u64) -> Seen {
    let Some(cpu) = Clock::Whole.read(thread.id()) else {
        return Seen::Gone;
    };
    let watch = &thread.watch;
    let (before, used) = (watch.looked_at.get(), cpu.saturating_sub(thread.cpu.get()));
    watch.looked_at.set(now);
    thread.cpu.set(cpu);
    if before == 0 || thread.is_suspended.load(Relaxed) {
        return Seen::Changing;
    }
    let (elapsed, looks_asleep) = (now.saturating_sub(before), watch.looks_asleep.get());
    let off = elapsed.saturating_sub(used);
    let charge = |most: u64, count| {
        let nanos = most.min(watch.credit.get());
        watch.credit.sub(nanos);
        Weight { nanos, count }
    };
    (watch.credit).set((watch.credit.get() + off).min(MOST_LOOKS_OF_CREDIT * elapsed));
    watch.looks_asleep.set(0);
    let last_place = thread.blocked.last();
    if used == 0 && looks_asleep > 0 {
        thread.blocked.add_to_last(charge(elapsed, 1));
        watch.looks_asleep.set(looks_asleep + 1);
    } else if off > elapsed / 64 {
        let mut stack = [Code::OUTSIDE; DEEPEST];
        let walked = registers(files, thread).map(|[sp, pc]| walk::blocked(pc, sp, &mut stack));
        let context = thread.context();
        let walked = walked.filter(|_| Clock::Whole.read(thread.id()) == Some(cpu));
        let mut left = elapsed;
        // A long sleep has ended since: most of the time off is its, unless another has followed.
        if looks_asleep > 1 {
            let part = if walked.is_some() { off / 2 } else { off };
            thread.blocked.add_to_last(charge(part, 0));
            left = off - part;
        }
        if let Some(walked) = walked {
            let stack = &stack[..walked.depth];
            (thread.blocked).add(context, stack, walked.is_complete, charge(left, 1));
            watch.looks_asleep.set(1);
        }
    }
    match used.min(off) > elapsed / 32 || thread.blocked.last() != last_place {
        true => Seen::Changing,
        false => Seen::Steady,
    }
}

/// The stack pointer and the program counter, unless the thread runs or waits for a processor.
fn registers(files: &OwnFiles, thread: &Thread) -> Option<[usize; 2]> {
    let mut buffer = [0; 256];
    let mut words = file_of(files, thread.id(), "syscall", &mut buffer)?.split_whitespace();
    let mut last = || usize::from_str_radix(words.next_back()?.strip_prefix("0x")?, 16).ok();
    let (pc, sp) = (last().filter(|&pc| pc != 0)?, last()?);
    Some([sp, pc])
}
