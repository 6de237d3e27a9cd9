//! Takes statuses and checkpoints as the `Schedule` says, and writes them in this rank's turns.

use std::time::Duration;

use tau_format::status::{Duty, Pace, Schedule};

use super::profile::checkpoint::{self, Unwritten};
use super::status::{self, Taken};
use crate::settings;
use crate::sources::heap;
use crate::sys::lock::Shared;
use crate::sys::{alarm, guard, host, process};

/// For a wait of up to this, the thread stays.
const SHORT_WAIT: Duration = Duration::from_millis(20);

struct Plan {
    /// The `status::origin` that it was made for.
    origin: u64,
    schedule: Schedule,
    status: Option<Taken>,
    checkpoint: Unwritten,
}

/// The worker takes it out, since it must hold no lock while it writes.
static PLAN: Shared<Option<Plan>> = Shared::new(None);

pub fn is_wanted() -> bool {
    is_automatic() || status::pace() != Pace::Never || heap::needs_checkpoints()
}

fn is_automatic() -> bool {
    settings::get().crashes.checkpoint_pace == Pace::Automatic
}

fn new_schedule() -> Schedule {
    let ranks = process::node_count().unwrap_or(1) as u32;
    Schedule::new(
        process::node() as u32,
        ranks,
        status::pace(),
        is_automatic(),
    )
}

/// On the monotonic clock, and no later than there is work. Calling `work` early does no harm.
pub fn first_due() -> Option<u64> {
    match heap::has_outgrown_checkpoint() {
        true => Some(0),
        false => (new_schedule().next()).map(|next| status::origin() + next.0.as_nanos() as u64),
    }
}

/// Does all that is due, and tells when there is more. Only one thread may call it.
pub fn work() -> Option<u64> {
    let mut plan = PLAN.try_with(Option::take)?;
    let mut has_taken_status = false;
    let due_at = loop {
        let origin = status::origin();
        plan.take_if(|plan| plan.origin != origin);
        let plan = plan.get_or_insert_with(|| Plan {
            origin,
            schedule: new_schedule(),
            status: None,
            checkpoint: Unwritten::default(),
        });
        if heap::take_checkpoint_request() {
            plan.schedule.hasten(status::clock());
        }
        let Some((at, duty)) = plan.schedule.next().filter(|_| !checkpoint::is_stopped()) else {
            break None;
        };
        match at.saturating_sub(status::clock()) {
            // However short the interval, the thread must get to see that it is the last one.
            _ if alarm::is_held() || has_taken_status && duty == Duty::TakeStatus => {
                break Some(origin + at.as_nanos() as u64);
            }
            Duration::ZERO => {
                has_taken_status |= duty == Duty::TakeStatus;
                plan.perform(duty);
            }
            wait if wait <= SHORT_WAIT => host::sleep(wait),
            _ => break Some(origin + at.as_nanos() as u64),
        }
    };
    PLAN.try_with(|kept| *kept = plan);
    due_at
}

impl Plan {
    fn perform(&mut self, duty: Duty) {
        let cpu = || Duration::from_nanos(host::clock_nanos(libc::CLOCK_THREAD_CPUTIME_ID));
        let (now, before) = (status::clock(), cpu());
        match duty {
            Duty::TakeStatus => {
                self.status = guard::call(status::take_in_turn);
                (self.schedule).note_status(now, cpu() - before, self.status.is_some());
                if let Some(taken) = &mut self.status {
                    taken.status.interval = self.schedule.until_next_status(now);
                }
            }
            Duty::TakeCheckpoint => {
                self.checkpoint = guard::call(checkpoint::take);
                (self.schedule).note_checkpoint(now, cpu() - before, self.checkpoint.files());
            }
            Duty::WriteStatus => {
                guard::call(|| self.status.take().map(Taken::write));
                self.schedule.note_write(now);
            }
            Duty::WriteCheckpoint => {
                guard::call(|| self.checkpoint.write_one());
                self.schedule.note_write(now);
            }
        }
    }
}

pub fn restart_in_child() {
    status::restart_in_child();
    PLAN.try_with(|plan| std::mem::forget(plan.take()));
}
