//! From a call that the library reports to a timer's call and a file's events.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::ptr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use tau_format::names::io::Access;
use tau_preload_table::io::{Call, Function, Kind, NO_FILE, Table, VERSION};

use super::descriptors;
use super::files::{self, File};
use crate::measure::names::{Description, groups, registry};
use crate::measure::probe::finished_calls::{self, Ended};
use crate::measure::{Owner, Part, Timer, threads};
use crate::run::launch;
use crate::sys::{guard, inside};

/// A process that moves this much to or from its own files is no mere tool of a script.
const BYTES_WORTH_A_PROFILE: u64 = 1 << 20;
/// Counted only up to that.
static BYTES_MOVED: AtomicU64 = AtomicU64::new(0);

static TABLE: Table = Table {
    version: VERSION,
    begin,
    end,
    end_copy,
    end_open,
    duplicated,
    closing,
};

/// `None` if there is no memory for it.
pub fn table() -> Option<&'static Table> {
    descriptors::prepare().then_some(&TABLE)
}

pub fn restart_in_child() {
    BYTES_MOVED.store(0, Relaxed);
}

#[inline(always)]
fn timer_of(function: &Function) -> Option<&'static Timer> {
    // SAFETY: only `register` sets it, and timers last.
    unsafe { function.timer.load(Acquire).cast::<Timer>().as_ref() }.or_else(|| register(function))
}

#[cold]
fn register(function: &Function) -> Option<&'static Timer> {
    guard::call(|| {
        // SAFETY: the name is a string.
        let name = unsafe { CStr::from_ptr(function.name) }.to_bytes();
        let timer = registry::register_quietly(&Description {
            name,
            type_name: b" ",
            mask: groups::IO,
            groups: match function.kind {
                // It serves both directions.
                _ if name == b"aio_return()" => b"TAU_IO",
                Kind::Read => b"TAU_READ|TAU_IO",
                Kind::Write => b"TAU_WRITE|TAU_IO",
                Kind::Unread | Kind::Other => b"TAU_IO",
            },
        });
        timer.set_flag(Timer::NEVER_THROTTLED | Timer::MAY_BE_LEFT);
        function
            .timer
            .store(ptr::from_ref(timer).cast_mut().cast(), Release);
        Some(timer)
    })
}

extern "C" fn begin(function: &Function, descriptor: c_int) -> Call {
    guard::probe(|| {
        (!inside::is_inside()).then_some(())?;
        let file = match descriptor {
            NO_FILE => &files::NO_FILE,
            _ => descriptors::file_of(descriptor)?,
        };
        let owner = threads::current_or_new()?;
        // A child that only sets up its descriptors for an `exec` gets no profile for that.
        if owner.recorder().is_inherited() && (function.kind == Kind::Other || !file.is_data()) {
            return None;
        }
        let timer = timer_of(function).filter(|timer| timer.runs())?;
        Some(Call {
            file: ptr::from_ref(file).expose_provenance(),
            began: finished_calls::begin(owner, timer),
        })
    })
    .unwrap_or_default()
}

/// A call that has returned, and whose time has been taken.
struct Returned {
    owner: Owner,
    timer: &'static Timer,
    file: &'static File,
    ended: Ended,
}

impl Returned {
    /// # Safety
    /// The call comes from `begin`.
    #[inline(always)]
    unsafe fn now(function: &Function, call: Call) -> Option<Self> {
        // SAFETY: it is zero or the address of a file, and files last.
        let file = unsafe { ptr::with_exposed_provenance::<File>(call.file).as_ref() }?;
        let owner = threads::current()?;
        let ended = finished_calls::end(owner, call.began);
        Some(Self {
            owner,
            timer: timer_of(function)?,
            file,
            ended,
        })
    }

    #[inline(always)]
    fn record(&self, part: Option<Part>) {
        finished_calls::record(self.owner, self.timer, self.ended, part);
    }
}

/// A call that has failed has moved nothing.
#[inline(always)]
fn part(file: &File, kind: Kind, bytes: isize) -> Option<Part> {
    // No `match`, which would jump through a table.
    let moves = bytes >= 0 && matches!(kind, Kind::Read | Kind::Write);
    let (mut access, mut amount) = (Access::Other, None);
    if moves && kind == Kind::Write {
        (access, amount) = (Access::Write, Some(bytes as u64));
    } else if moves {
        (access, amount) = (Access::Read, Some(not_yet_counted(file, bytes as u64)));
    } else if bytes >= 0 && kind == Kind::Unread {
        file.unread.fetch_add(1, Relaxed);
    }
    if BYTES_MOVED.load(Relaxed) < BYTES_WORTH_A_PROFILE && file.is_data() {
        note_moved(amount.unwrap_or(0));
    }
    Some(Part {
        event: file.event(access)?,
        amount,
    })
}

#[inline(always)]
fn not_yet_counted(file: &File, bytes: u64) -> u64 {
    let again = u64::from(file.unread.load(Relaxed)).min(bytes);
    if again > 0 {
        file.unread.store(
            file.unread.load(Relaxed).saturating_sub(again as u32),
            Relaxed,
        );
    }
    bytes - again
}

fn note_moved(bytes: u64) {
    if bytes > 0 && BYTES_MOVED.fetch_add(bytes, Relaxed) + bytes >= BYTES_WORTH_A_PROFILE {
        launch::note_work();
    }
}

unsafe extern "C" fn end(function: &Function, call: Call, bytes: isize) {
    guard::probe(|| {
        // SAFETY: the table's contract.
        if let Some(call) = unsafe { Returned::now(function, call) } {
            call.record(part(call.file, function.kind, bytes));
        }
    });
}

unsafe extern "C" fn end_copy(function: &Function, call: Call, from: c_int, bytes: isize) {
    guard::probe(|| {
        // SAFETY: the table's contract.
        if let Some(call) = unsafe { Returned::now(function, call) } {
            let source = descriptors::file_of(from).filter(|_| bytes >= 0);
            let read = source.and_then(|file| part(file, Kind::Read, bytes));
            match (part(call.file, Kind::Write, bytes), read) {
                (Some(written), Some(read)) => {
                    finished_calls::record_parts(call.timer, call.ended, &[written, read])
                }
                (written, _) => call.record(written),
            }
        }
    });
}

unsafe extern "C" fn end_open(
    function: &Function,
    call: Call,
    folder: c_int,
    path: *const c_char,
    descriptor: c_int,
) {
    guard::probe(|| {
        // SAFETY: the table's contract.
        let call = unsafe { Returned::now(function, call) };
        if call.is_none() && inside::is_inside() {
            return;
        }
        let file = match () {
            _ if descriptor < 0 => &files::NO_FILE,
            _ if path.is_null() => &files::TEMPORARY,
            // SAFETY: the table's contract.
            _ => descriptors::file_in(folder, unsafe { CStr::from_ptr(path) }.to_bytes()),
        };
        descriptors::set(descriptor, Some(file));
        call.inspect(|call| call.record(part(file, Kind::Other, 0)));
    });
}

extern "C" fn duplicated(old: c_int, new: c_int) {
    guard::probe(|| {
        if !inside::is_inside() {
            descriptors::set(new, descriptors::file_of(old));
        }
    });
}

extern "C" fn closing(first: c_uint, last: c_uint) {
    guard::probe(|| {
        // A deputy closes numbers of a table of its own.
        if !inside::is_inside() {
            descriptors::forget(first as usize, last as usize);
        }
    });
}
