//! Stands in for the functions of libgomp, GCC's OpenMP runtime, that start work or wait.
//!
//! Each of the `entries` comes to `route`, which asks `libraries` for the function that the caller
//! would have reached. A task is timed by one of the `thunks`.

mod entries;
mod libraries;
mod modules;
mod thunks;

use core::mem;
use core::sync::atomic::Ordering::Relaxed;

use tau_preload_common::Attached;
use tau_preload_table::openmp::{Attach, Table, Team, VERSION, Wait};

use entries::{Call, FUNCTIONS, Outcome, Role};
pub use libraries::note_first_modules;

/// Of `GOMP_taskloop`'s flags, which are its sixth argument.
const NO_GROUP: usize = 1 << 11;

/// What a compiler makes of a region or a task.
type Body = unsafe extern "C" fn(usize);

static TABLE: Attached<Table> = Attached::none();

const _: Attach = Tau_openmp_attach;

/// # Safety
/// As for `Attached::offer`.
#[unsafe(no_mangle)]
unsafe extern "C" fn Tau_openmp_attach(table: *const Table) -> bool {
    // SAFETY: the runtime vouches for its table.
    unsafe { TABLE.offer(table, VERSION) }
}

/// # Safety
/// The call is the program's, of the function that has this place in `FUNCTIONS`.
unsafe extern "C" fn route(call: &mut Call, index: usize) -> Outcome {
    let (role, body) = (FUNCTIONS[index].role, call.arguments[0]);
    let opens_region = matches!(
        role,
        Role::Region | Role::RegionWithReductions | Role::RegionStart
    );
    // A call may have been a jump, but a body is always the caller's.
    let library = match role {
        Role::Wait(_) | Role::RegionEnd => libraries::of(call.caller.returns_to, index, false),
        _ => libraries::of(body, index, opens_region),
    };
    let real = library.functions[index];
    let Some(table) = TABLE.get().filter(|_| library.is_gnus) else {
        return Outcome::jump_to(real);
    };
    // SAFETY: the arguments are the program's, but for bodies and data that stand for its own.
    unsafe {
        match role {
            Role::Region | Role::RegionWithReductions | Role::RegionStart => {
                let Some(team) = (table.region_begins)(body, &call.caller) else {
                    return Outcome::jump_to(real);
                };
                let data = call.arguments[1];
                if role == Role::RegionWithReductions {
                    team.first_word.store(*(data as *const usize), Relaxed);
                }
                team.body.store(body, Relaxed);
                team.data.store(data, Relaxed);
                team.thread_number.store(library.thread_number, Relaxed);
                call.arguments[0] = run_part as *const () as usize;
                call.arguments[1] = (&raw const *team).addr();
                let outcome = call.make(real);
                match role {
                    // The caller runs the body itself.
                    Role::RegionStart => (table.own_part_follows)(),
                    _ => (table.region_ends)(),
                }
                outcome
            }
            Role::RegionEnd => {
                let is_measured = (table.own_part_is_over)(call.caller.stack_pointer);
                let outcome = call.make(real);
                if is_measured {
                    (table.region_ends)();
                }
                outcome
            }
            Role::Task | Role::Tasks => {
                call.arguments[0] = thunks::around(body).unwrap_or(body);
                match role == Role::Tasks && call.arguments[5] & NO_GROUP == 0 {
                    true => waiting(table, Wait::Taskgroup, call, index, real),
                    false => Outcome::jump_to(real),
                }
            }
            Role::Wait(wait) => waiting(table, wait, call, index, real),
        }
    }
}

/// # Safety
/// As for `Call::make`.
#[inline(always)]
unsafe fn waiting(table: &Table, wait: Wait, call: &Call, index: usize, real: usize) -> Outcome {
    let started = (table.wait_begins)(wait, call.caller.returns_to, FUNCTIONS[index].address());
    // SAFETY: the caller vouches for the call, and the timer is the runtime's own.
    unsafe {
        let outcome = call.make(real);
        (table.ends)(started);
        outcome
    }
}

/// What each thread of a team runs, in place of the region's body.
unsafe extern "C" fn run_part(team: &'static Team) {
    // SAFETY: `route` has filled the team, which the runtime has made.
    unsafe {
        let table = TABLE.get().unwrap_unchecked();
        let body: Body = mem::transmute(team.body.load(Relaxed));
        let number: extern "C" fn() -> u32 = mem::transmute(team.thread_number.load(Relaxed));
        let data = team.data.load(Relaxed);
        let is_measured = (table.work_begins)(team, number());
        body(data);
        if is_measured {
            (table.work_ends)();
        }
    }
}

/// What a thunk goes on to.
unsafe extern "C" fn run_task(data: usize, body: Body) {
    // SAFETY: only a process with a runtime has thunks in use. The call is libgomp's.
    unsafe {
        let table = TABLE.get().unwrap_unchecked();
        let started = (table.task_begins)(body as usize);
        body(data);
        (table.ends)(started);
    }
}
