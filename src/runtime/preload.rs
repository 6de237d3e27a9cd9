//! What the runtime does for `libtau_preload.so`, if the process has it.

use std::ffi::{c_int, c_void};
use std::ptr;

use tau_format::runs::Ending;
use tau_preload_table::{Attach, Start, Table, VERSION, Way};

use crate::output::crash::hiding;
use crate::output::ending;
use crate::sources::sampling::{self, Inheritance, watcher};
use crate::sys::signal::Action;
use crate::sys::{guard, inside, masks};

/// Defines a function that gives a library's entry, if the process has that library.
macro_rules! weak_entry {
    ($name:ident: $type:ty = $symbol:ident) => {
        // Referred to through the GOT. In an executable the linker would settle a word of data as
        // zero, before the launcher has had its say.
        std::arch::global_asm!(concat!(".weak ", stringify!($symbol)));

        /// Out of line, to stay in the object file that knows the reference to be weak.
        #[inline(never)]
        fn $name() -> Option<$type> {
            unsafe extern "C" {
                static $symbol: std::ffi::c_void;
            }
            // The compiler takes every symbol's address for other than zero.
            let address = std::hint::black_box(&raw const $symbol);
            // SAFETY: it is null or that function.
            unsafe { std::mem::transmute::<*const std::ffi::c_void, Option<$type>>(address) }
        }
    };
}
pub(super) use weak_entry;

weak_entry!(entry: Attach = Tau_preload_attach);

static TABLE: Table = Table {
    version: VERSION,
    hide_action,
    action_changed,
    before_leaving,
    has_stayed,
    swap_action,
    change_mask,
    thread_ticket,
    redeem_ticket,
    watcher_steps_aside,
    watcher_comes_back,
    before_sandbox,
    signal_stack_changes,
    hidden_signal,
};

type Ticket = (Start, Inheritance);

pub fn is_present() -> bool {
    entry().is_some()
}

pub fn attach() {
    // SAFETY: the table is a constant, and is never unloaded.
    if entry().is_some_and(|attach| unsafe { attach(&TABLE) }) {
        hiding::note_preload_library();
    }
}

extern "C" fn hide_action(signal: c_int, action: &mut libc::sigaction) {
    guard::probe(|| *action = hiding::disguise(signal, Action(*action)).0);
}

extern "C" fn action_changed(signal: c_int) {
    guard::call(|| hiding::go_in_front_again(signal));
}

extern "C" fn before_leaving(way: Way, status: c_int) {
    if matches!(way, Way::Exit) {
        inside::put_off_signals_for_good();
    }
    guard::call_openly(|| {
        ending::finish_abruptly(match way {
            Way::Exit => Ending::Status(status as u8),
            Way::Exec => Ending::Exec,
            Way::Daemon => Ending::Daemon,
        });
    });
}

extern "C" fn has_stayed() {
    guard::call_openly(ending::go_on);
}

extern "C" fn swap_action(
    signal: c_int,
    new: Option<&libc::sigaction>,
    old: &mut libc::sigaction,
) -> bool {
    let swap = || sampling::hiding::swap_action(signal, new.copied().map(Action));
    guard::probe(|| swap().map(|found| *old = found.0).is_some())
}

extern "C" fn change_mask(how: c_int, new: Option<&mut libc::sigset_t>) -> c_int {
    guard::probe(|| sampling::hiding::change_mask(how, new.map(masks::word_of))).unwrap_or(0)
}

extern "C" fn thread_ticket(start: Start, stack_bytes: usize) -> *mut c_void {
    let ticket = Inheritance::of(stack_bytes).and_then(|inheritance| {
        guard::call(|| {
            let _inside = inside::enter();
            Some(Box::<Ticket>::new((start, inheritance)))
        })
    });
    ticket.map_or(ptr::null_mut(), Box::into_raw).cast()
}

unsafe extern "C" fn redeem_ticket(ticket: *mut c_void, is_new_thread: bool) -> Start {
    // SAFETY: it comes from `thread_ticket`, and is redeemed once.
    let (ticket, (start, inheritance)) = unsafe {
        let ticket = Box::<Ticket>::from_raw(ticket.cast());
        let contents = *ticket;
        (ticket, contents)
    };
    guard::call(|| {
        let _inside = inside::enter();
        drop(ticket);
        if is_new_thread {
            inheritance.begin();
        }
    });
    start
}

extern "C" fn watcher_steps_aside() -> bool {
    guard::call(watcher::step_aside)
}

extern "C" fn watcher_comes_back() {
    guard::call(watcher::come_back);
}

extern "C" fn before_sandbox() {
    guard::call(sampling::before_sandbox);
}

extern "C" fn signal_stack_changes(bytes: usize) {
    guard::call_openly(|| sampling::signal_stack_changes(bytes));
}

extern "C" fn hidden_signal() -> c_int {
    guard::probe(sampling::hiding::hidden).unwrap_or(0)
}
