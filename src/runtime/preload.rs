//! What the runtime does for `libtau_preload.so`, if the process has it.

use std::ffi::{c_int, c_void};
use std::{hint, mem};

use tau_format::runs::Ending;
use tau_preload_table::{Attach, Table, VERSION, Way};

use crate::output::crash::hiding;
use crate::output::ending;
use crate::sys::guard;
use crate::sys::signal::Action;

// Referred to through the GOT. In an executable the linker would settle a word of data as zero,
// before the launcher has had its say.
std::arch::global_asm!(".weak Tau_preload_attach");

unsafe extern "C" {
    static Tau_preload_attach: c_void;
}

static TABLE: Table = Table {
    version: VERSION,
    hide_action,
    action_changed,
    before_leaving,
    has_stayed,
};

/// Out of line, to stay in the object file that knows the reference to be weak.
#[inline(never)]
pub fn attach() {
    // The compiler takes every symbol's address for other than zero.
    let address = hint::black_box(&raw const Tau_preload_attach);
    // SAFETY: it is null or that function. The table is a constant, and is never unloaded.
    unsafe {
        if let Some(attach) = mem::transmute::<*const c_void, Option<Attach>>(address)
            && attach(&TABLE)
        {
            hiding::note_preload_library();
        }
    }
}

extern "C" fn hide_action(signal: c_int, action: &mut libc::sigaction) {
    guard::probe(|| *action = hiding::disguise(signal, Action(*action)).0);
}

extern "C" fn action_changed(signal: c_int) {
    guard::call(|| hiding::go_in_front_again(signal));
}

extern "C" fn before_leaving(way: Way, status: c_int) {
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
