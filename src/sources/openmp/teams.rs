//! Parallel regions: the thread that opens one, and those that help.
//!
//! Each thread has a timer for its part of the work, and one for its wait at the closing barrier.
//! The opener has a third around both.

use std::ptr;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use tau_preload_table::openmp::Caller;

use super::level::Level;
use super::member::Member;
use super::naming::{self, Code, Kind};
use crate::measure::{Owner, Timer, clock, probe, threads};
use crate::sys::cell::Link;
use crate::warn;

/// A store would take the cache line from the helpers.
#[inline(always)]
fn set_if_changed<T>(link: &Link<T>, target: Option<&'static T>) {
    if link.get().map(ptr::from_ref) != target.map(ptr::from_ref) {
        link.set(target);
    }
}

impl Member {
    #[inline(always)]
    pub fn open_level(&self) -> Option<&'static Level> {
        self.open_level.get()
    }

    /// Of `caller`, only the return address need be known.
    #[inline(always)]
    pub fn open_region(&self, owner: Owner, code: Code, caller: &Caller) -> Option<&'static Level> {
        let (recorder, outer) = (owner.recorder(), self.open_level.get());
        let helps_with = recorder.works_for();
        if outer.is_none() && helps_with.is_none() {
            self.stop_helping(owner, None);
        }
        let timer = |kind| naming::timer(kind, code, self.region());
        let [whole, work, closing] = [
            timer(Kind::Region)?,
            timer(Kind::Work)?,
            timer(Kind::ClosingBarrier)?,
        ];
        let link = outer.map_or(&self.first_level, |outer| &outer.own.inner);
        let level =
            (link.get()).or_else(|| Level::new(owner, outer).inspect(|new| link.set(Some(new))))?;
        level.own.whole.set(Some(whole));
        level.own.caller.set(caller.returns_to as u64);
        let returns_to = if caller.stack_pointer == 0 {
            0
        } else {
            caller.returns_to
        };
        let registers = [returns_to, caller.stack_pointer, caller.frame_pointer];
        for (kept, register) in level.lead.caller.iter().zip(registers) {
            if kept.get() != register as u64 {
                kept.set(register as u64);
            }
        }
        set_if_changed(&level.lead.outer, helps_with);
        self.open_level.set(Some(level));
        self.note_number(0);
        probe::start(whole);
        if recorder.rules.call_path_depth.is_some() {
            set_if_changed(&level.row, Some(recorder.started_row()));
        }
        level.work.set(Some(work));
        level.closing.set(Some(closing));
        level.turn.add(1);
        Some(level)
    }

    #[inline(always)]
    pub fn close_region(&self, owner: Owner) {
        let Some(level) = self.open_level.get() else {
            return;
        };
        let now = clock::now();
        for timer in [&level.own.running, &level.own.whole] {
            timer
                .get()
                .inspect(|timer| probe::stop_at(owner, timer, now));
        }
        level.own.running.set(None);
        level.last_end.set(now);
        level.lead.end(level.turn.get(), now, || {
            threads::newest_first().map(|thread| &thread.help)
        });
        self.open_level.set(level.own.outer);
    }

    #[inline(always)]
    pub fn begin_work(&self, owner: Owner, level: &'static Level, number: u32) {
        let Some(work) = level.work.get() else {
            return;
        };
        if self.open_level.get().is_some_and(|own| ptr::eq(own, level)) {
            level.own.running.set(Some(work));
            return probe::start(work);
        }
        let (help, turn) = (&owner.recorder().help, level.turn.get());
        let was_in_last = help.is_for(&level.lead) && help.turn() + 1 == turn;
        self.stop_helping(owner, was_in_last.then(|| level.last_end.get()));
        let now = clock::now();
        help.begin(&level.lead, turn, now);
        self.work.set(Some(work));
        self.closing.set(level.closing.get());
        self.row.set(level.row.get());
        self.note_number(number);
        self.start_helpers(owner, work, now);
    }

    #[inline(always)]
    fn start_helpers(&self, owner: Owner, timer: &'static Timer, now: u64) {
        match self.row.get() {
            Some(row) => probe::with_session(|session| session.start_below(timer, row)),
            None => probe::start_at(owner, timer, now),
        }
    }

    /// The thread has done its part of the innermost region, and begins to wait. It may be told twice.
    #[inline(always)]
    pub fn end_work(&self, owner: Owner) {
        match self.open_level.get() {
            Some(level) => {
                let timers = level.work.get().zip(level.closing.get());
                let is_working =
                    |it: &(&Timer, _)| level.own.running.get().is_some_and(|own| own.is(it.0));
                if let Some((work, closing)) = timers.filter(is_working) {
                    let now = clock::now();
                    probe::stop_at(owner, work, now);
                    probe::start_at(owner, closing, now);
                    level.own.running.set(Some(closing));
                }
            }
            None if self.is_waiting.get() == 0 => {
                if let Some((work, closing)) = self.work.get().zip(self.closing.get()) {
                    let now = clock::now();
                    probe::stop_at(owner, work, now);
                    self.start_helpers(owner, closing, now);
                    self.is_waiting.set(1);
                    owner.recorder().begin_last_wait();
                }
            }
            None => {}
        }
    }

    /// Records the wait for the region that it last helped with. That ended at `end`, if that is known.
    #[inline(always)]
    pub fn stop_helping(&self, owner: Owner, end: Option<u64>) {
        let Some(work) = self.work.get() else {
            return;
        };
        let help = &owner.recorder().help;
        let running = self.closing.get().filter(|_| self.is_waiting.get() != 0);
        let end = end
            .or_else(|| help.regions_end())
            .unwrap_or_else(clock::now);
        probe::stop_at(owner, running.unwrap_or(work), end);
        help.end();
        self.work.set(None);
        self.is_waiting.set(0);
    }
}

pub fn thread_ends() {
    if let Some((owner, member)) = Member::known() {
        member.stop_helping(owner, None);
        member.open_level.set(None);
        member
            .open
            .try_borrow_mut()
            .iter_mut()
            .for_each(|open| open.clear());
    }
}

static SILENT_SINCE: OnceLock<Instant> = OnceLock::new();

/// The runtime will tell of nothing more. That is at exit, or at a hard `omp_pause_resource`.
pub fn note_silence() {
    SILENT_SINCE.get_or_init(Instant::now);
}

pub fn say_if_silenced() {
    const ANY_EXIT: Duration = Duration::from_millis(250);
    if let Some(since) = SILENT_SINCE
        .get()
        .map(Instant::elapsed)
        .filter(|&it| it > ANY_EXIT)
    {
        warn!(
            "OpenMP's runtime was shut down {since:.1?} before the end, as by omp_pause_resource; any \
             later regions were not measured, and count as serial"
        );
    }
}
