//! Where a thread is blocked, seen from outside: the kernel tells two of its registers.

use std::ffi::CStr;
use std::io::Write;
use std::sync::atomic::Ordering::Relaxed;

use super::thread::Thread;
use super::tree::Weight;
use super::untimed_notes::Chain;
use super::{cores, openers, untimed};
use crate::symbols::walk::{self, Code, DEEPEST};
use crate::sys::bare_thread::OwnFiles;
use crate::sys::cpu_timer::Clock;
use crate::sys::host;

/// Of blocked time that no look has met. A virtual machine's stolen time passes for that too.
const MOST_CARRIED_NANOS: u64 = 40_000_000;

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

/// A look that finds the thread blocked is charged with the time that it has been blocked since the
/// last such look: its time off the processor, less its waits for one.
pub fn look_at(files: &OwnFiles, thread: &Thread, now: u64) -> Seen {
    let Some(cpu) = Clock::Whole.read(thread.id()) else {
        return Seen::Gone;
    };
    let watch = &thread.watch;
    let (before, used) = (watch.looked_at.get(), cpu.saturating_sub(thread.cpu.get()));
    // The round began at `now`, which may be long ago. What the thread has used since then would
    // pass for time off the processor at the next look.
    let now = match before {
        0 => host::bare_clock_nanos(),
        _ if before + used > now => host::bare_clock_nanos().min(before + used),
        _ => now,
    };
    watch.looked_at.set(now);
    thread.cpu.set(cpu);
    if before == 0 || thread.is_suspended.load(Relaxed) {
        return Seen::Changing;
    }
    let (elapsed, looks_asleep) = (now.saturating_sub(before), watch.looks_asleep.get());
    let off = elapsed.saturating_sub(used);
    let last_place = thread.blocked.last();
    watch.looks_asleep.set(0);
    if used == 0 && looks_asleep > 0 {
        thread.blocked.add_to_last(Weight {
            nanos: elapsed,
            count: 1,
        });
        untimed::add_to_last_sleep(thread, elapsed);
        watch.looks_asleep.set(looks_asleep + 1);
    } else if off > elapsed / 64 {
        watch.credit.add(off);
        let mut stack = [Code::OUTSIDE; DEEPEST];
        let walked = registers(files, thread).map(|[sp, pc]| walk::blocked(pc, sp, &mut stack));
        let walked = walked.map(|walked| openers::add_to(walked, thread, false, &mut stack));
        let (context, untimed_calls) = (thread.context(), Chain::of(thread.recorder.get()));
        let walked = walked.filter(|_| Clock::Whole.read(thread.id()) == Some(cpu));
        if walked.is_none() {
            core_wait(files, thread);
        }
        if walked.is_some() || looks_asleep > 0 {
            let blocked = take_credit(files, thread, elapsed).min(off + MOST_CARRIED_NANOS);
            // The last sleep has ended since, and has the time that is nearer to it.
            let rest = match walked {
                None if looks_asleep > 1 => blocked,
                _ if looks_asleep > 0 => blocked / 2,
                _ => 0,
            };
            watch
                .credit
                .set(if walked.is_none() { blocked - rest } else { 0 });
            thread.blocked.add_to_last(Weight {
                nanos: rest,
                count: 0,
            });
            untimed::add_to_last_sleep(thread, rest);
            if let Some(walked) = walked {
                untimed::add_new_sleep(thread, &untimed_calls, blocked - rest);
                let weight = Weight {
                    nanos: blocked - rest,
                    count: 1,
                };
                (thread.blocked).add(context, &stack[..walked.depth], walked.is_complete, weight);
                watch.asleep_since.set(now);
                watch.looks_asleep.set(1);
            }
        }
    }
    match used.min(off) > elapsed / 32 || thread.blocked.last() != last_place {
        true => Seen::Changing,
        false => Seen::Steady,
    }
}

/// Also keeps it, since the kernel forgets it when the thread ends.
fn core_wait(files: &OwnFiles, thread: &Thread) -> Option<u64> {
    let waited = cores::waited_nanos(file_of(files, thread.id(), "schedstat", &mut [0; 128])?)?;
    thread.watch.core_wait.set(waited);
    Some(waited)
}

/// Where the kernel does not count waits for a processor, a look stands for at most its interval.
fn take_credit(files: &OwnFiles, thread: &Thread, interval: u64) -> u64 {
    let watch = &thread.watch;
    let credit = watch.credit.get();
    watch.credit.set(0);
    let Some(waited) = core_wait(files, thread) else {
        return credit.min(interval);
    };
    let since = waited.saturating_sub(watch.waited.get());
    watch.waited.set(waited);
    credit.saturating_sub(since)
}

/// The stack pointer and the program counter, unless the thread runs or waits for a processor.
fn registers(files: &OwnFiles, thread: &Thread) -> Option<[usize; 2]> {
    let mut buffer = [0; 256];
    let mut words = file_of(files, thread.id(), "syscall", &mut buffer)?.split_whitespace();
    let mut last = || usize::from_str_radix(words.next_back()?.strip_prefix("0x")?, 16).ok();
    let (pc, sp) = (last().filter(|&pc| pc != 0)?, last()?);
    Some([sp, pc])
}
