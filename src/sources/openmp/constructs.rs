//! Tasks, and waits other than a region's last.

use tau_preload_table::openmp::Wait;

use super::member::Member;
use super::naming::{self, Code, Kind};
use crate::measure::{Timer, probe};

/// Gives the timer that it has started.
#[inline(always)]
pub fn begin_wait(member: &Member, wait: Wait, code: Code) -> Option<&'static Timer> {
    naming::timer(Kind::Wait(wait), code, member.region()).inspect(|timer| probe::start(timer))
}

#[inline(always)]
pub fn task_timer(member: &Member, code: Code) -> Option<&'static Timer> {
    naming::timer(Kind::Task, code, member.region())
}
