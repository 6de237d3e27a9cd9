//! What the runtime does for the preload library's stand-ins for libgomp.

use std::ptr;

use tau_preload_table::openmp::{Attach, Caller, Started, Table, Team, VERSION, Wait};

use super::preload::weak_entry;
use crate::measure::{Timer, probe};
use crate::sources::openmp::{Code, IsCallee, Level, Member, constructs};

weak_entry!(entry: Attach = Tau_openmp_attach);

static TABLE: Table = Table {
    version: VERSION,
    region_begins,
    region_ends,
    work_begins,
    work_ends,
    own_part_follows,
    own_part_is_over,
    wait_begins,
    task_begins,
    ends,
};

pub fn attach() {
    // SAFETY: the table is a constant, and is never unloaded.
    entry().inspect(|attach| _ = unsafe { attach(&TABLE) });
}

extern "C" fn region_begins(body: usize, caller: &Caller) -> Option<&'static Team> {
    let (owner, member) = Member::own(0)?;
    Some(member.open_region(owner, Code::Body(body), caller)?.team())
}

extern "C" fn region_ends() {
    Member::known().inspect(|(owner, member)| member.close_region(*owner));
}

unsafe extern "C" fn work_begins(team: &'static Team, number: u32) -> bool {
    // SAFETY: it came from `region_begins`.
    let level = unsafe { Level::of(team) };
    (Member::own(number).inspect(|(owner, member)| member.begin_work(*owner, level, number)))
        .is_some()
}

extern "C" fn work_ends() {
    Member::known().inspect(|(owner, member)| member.end_work(*owner));
}

extern "C" fn own_part_follows() {
    if let Some((owner, member)) = Member::known() {
        (member.open_level()).inspect(|level| member.begin_work(owner, level, 0));
    }
}

/// An inner region that was not measured has a lower stack pointer.
extern "C" fn own_part_is_over(stack_pointer: usize) -> bool {
    let is_its = |(_, member): &(_, &Member)| {
        (member.open_level()).is_some_and(|level| level.caller().1 <= stack_pointer)
    };
    (Member::known()
        .filter(is_its)
        .inspect(|(owner, member)| member.end_work(*owner)))
    .is_some()
}

fn started(timer: Option<&'static Timer>) -> Started {
    Started(timer.map_or(ptr::null(), ptr::from_ref).cast())
}

/// A thread that has been in no region has no others to wait for that we know of.
extern "C" fn wait_begins(wait: Wait, returns_to: usize, function: usize) -> Started {
    let code = Code::Call(returns_to, IsCallee::At(function));
    started(Member::known().and_then(|(_, member)| constructs::begin_wait(member, wait, code)))
}

extern "C" fn task_begins(body: usize) -> Started {
    let timer =
        Member::known().and_then(|(_, member)| constructs::task_timer(member, Code::Body(body)));
    started(timer.inspect(|timer| probe::start(timer)))
}

unsafe extern "C" fn ends(Started(timer): Started) {
    // SAFETY: it came from `started`.
    if let Some(timer) = unsafe { timer.cast::<Timer>().as_ref() } {
        probe::stop_if_running(timer);
    }
}
