//! Finds the threads that have not come by themselves, in the kernel's list.

use super::blocked;
use super::roster::{self, Roster};
use super::state::Setup;
use super::thread::Thread;
use crate::measure::clock;
use crate::sys::bare_thread::{self, OwnFiles};
use crate::sys::cpu_timer::Clock;
use crate::sys::{masks, memory, process};

#[derive(Default)]
pub struct Discovery {
    /// How many were in the kernel's list last time, and are not the program's.
    passed_over: u32,
}

impl Discovery {
    /// Unless it `must`, it reads the list only if its length says so.
    pub fn look(&mut self, files: &OwnFiles, roster: &Roster, setup: &Setup, must: bool) {
        let known = || roster.living().count() as u32;
        let listed = process::thread_count().unwrap_or(0);
        if listed == known() + self.passed_over && !must {
            return;
        }
        let mut is_settled = true;
        files.each_number(c"/proc/self/task", |id| {
            is_settled &= bare_thread::are_all_named();
            if is_settled && !roster.knows(id) {
                adopt(files, roster, setup, id);
            }
        });
        if is_settled {
            self.passed_over = listed.saturating_sub(known());
        }
    }
}

fn adopt(files: &OwnFiles, roster: &Roster, setup: &Setup, id: u32) -> Option<()> {
    let mut buffer = [0; 4096];
    let status = blocked::file_of(files, id, "status", &mut buffer)?;
    // A name that is not UTF-8 ends the text early.
    let field = |key| memory::field(status, key).unwrap_or_default();
    let is_programs = field("Name").as_bytes() != bare_thread::NAME.to_bytes()
        && !field("Name").starts_with("iou-")
        && !field("State").starts_with(['Z', 'X']);
    let cpu = Clock::Whole.read(id).filter(|_| is_programs)?;
    let thread = roster.add(id, clock::now().saturating_sub(roster::ticks_in(cpu)), cpu)?;
    roster.mark_discovered(thread);
    start_timer_if_heard(files, thread, setup);
    Some(())
}

/// A thread that blocks the signal might be waiting for any that comes.
pub fn start_timer_if_heard(files: &OwnFiles, thread: &'static Thread, setup: &Setup) {
    let mut buffer = [0; 4096];
    let status = blocked::file_of(files, thread.id(), "status", &mut buffer);
    let mask =
        status.and_then(|status| u64::from_str_radix(memory::field(status, "SigBlk")?, 16).ok());
    if mask.is_some_and(|mask| mask & masks::of(&[setup.signal]) == 0) {
        thread.start_timer(setup);
    }
}
