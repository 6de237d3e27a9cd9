//! Keeps the runtime's signal handlers out of the program's sight.
//!
//! Programs decide by what they find: Python takes SIGINT only from the default action, and many
//! handlers call the one before them. So they are told of the action that the runtime displaced.
//! The sampler's signal they can neither take nor block, though it seems to them that they have.

use core::ffi::c_int;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};

use libc::{SIG_ERR, sighandler_t, sigset_t};

use crate::next::{self, Next, SetHandler, SetMask};
use crate::runtime;

/// `sigset` takes it for a handler.
const SIG_HOLD: sighandler_t = 2;

fn with_handler(handler: sighandler_t) -> libc::sigaction {
    libc::sigaction {
        sa_sigaction: handler,
        // SAFETY: all zeros is a valid action.
        ..unsafe { mem::zeroed() }
    }
}

/// The old action, if the signal is the sampler's.
fn swap_if_hidden(number: c_int, new: Option<&libc::sigaction>) -> Option<libc::sigaction> {
    let mut old = with_handler(libc::SIG_DFL);
    (runtime::get()?.swap_action)(number, new, &mut old).then_some(old)
}

/// By signal, whether its handler blocks samples only because we have made it.
static IS_CLOSED_BY_US: [AtomicBool; 65] = [const { AtomicBool::new(false) }; 65];

static HAS_SMALL_STACK: AtomicBool = AtomicBool::new(false);

/// A sample that a handler has put off would interrupt a wait within it, and a jump out of it would
/// leave samples blocked. So handlers let them in, unless their signal stack may have no room for a
/// second frame, which takes over 3 kB with AVX-512. Also tells whether the mask has gained the signal.
fn fit_for_samples(action: &libc::sigaction, hidden: c_int) -> (libc::sigaction, bool) {
    let mut action = *action;
    // One that may interrupt itself has room for that.
    let flags = action.sa_flags & (libc::SA_ONSTACK | libc::SA_NODEFER);
    let closes = flags == libc::SA_ONSTACK && HAS_SMALL_STACK.load(Relaxed);
    // SAFETY: the set is a local, and the number a signal's.
    let had_it = unsafe {
        let had_it = libc::sigismember(&action.sa_mask, hidden) == 1;
        if closes {
            libc::sigaddset(&mut action.sa_mask, hidden);
        } else if flags & libc::SA_ONSTACK == 0 {
            libc::sigdelset(&mut action.sa_mask, hidden);
        }
        had_it
    };
    (action, closes && !had_it)
}

/// For the handlers that were set before the program's first small signal stack.
fn fit_earlier_handlers(hidden: c_int) {
    let numbers = (0..).zip(&IS_CLOSED_BY_US).filter(|it| it.0 != hidden);
    for (number, is_closed) in numbers {
        let mut action = with_handler(libc::SIG_DFL);
        // SAFETY: the actions are locals, and the handler stays what it was.
        unsafe {
            if (1..32).contains(&number) || number >= libc::SIGRTMIN() {
                next::SIGACTION.get()(number, ptr::null(), &mut action);
            }
            if let (fitted, true) = fit_for_samples(&action, hidden) {
                next::SIGACTION.get()(number, &fitted, ptr::null_mut());
                is_closed.store(true, Relaxed);
            }
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(
    number: c_int,
    new: *const libc::sigaction,
    old: *mut libc::sigaction,
) -> c_int {
    // SAFETY: each pointer is null or an action.
    unsafe {
        if let Some(found) = swap_if_hidden(number, new.as_ref()) {
            old.as_mut().into_iter().for_each(|old| *old = found);
            return 0;
        }
    }
    let hidden = runtime::get().map_or(0, |runtime| (runtime.hidden_signal)());
    // SAFETY: it is null or an action.
    let fitted = unsafe { new.as_ref() }
        .filter(|_| hidden != 0)
        .map(|new| fit_for_samples(new, hidden));
    let given = fitted.as_ref().map_or(new, |it| ptr::from_ref(&it.0));
    // SAFETY: the call is the program's own, with a copy of its action.
    let result = unsafe { next::SIGACTION.get()(number, given, old) };
    if let Some(runtime) = runtime::get().filter(|_| result == 0) {
        let was_closed = IS_CLOSED_BY_US
            .get(number as usize)
            .is_some_and(|flag| match fitted {
                Some((_, is_closed)) => flag.swap(is_closed, Relaxed),
                None => flag.load(Relaxed),
            });
        // SAFETY: it is null, or has just been filled.
        if let Some(old) = unsafe { old.as_mut() } {
            if was_closed && hidden != 0 {
                // SAFETY: the number is a signal's.
                unsafe { libc::sigdelset(&mut old.sa_mask, hidden) };
            }
            (runtime.hide_action)(number, old);
        }
        if !new.is_null() {
            (runtime.action_changed)(number);
        }
    }
    result
}

/// libc's versions of these do not go through the `sigaction` above.
unsafe fn set_handler(next: &Next<SetHandler>, number: c_int, new: sighandler_t) -> sighandler_t {
    let action = (new != SIG_HOLD).then(|| with_handler(new));
    if let Some(old) = swap_if_hidden(number, action.as_ref()) {
        return old.sa_sigaction;
    }
    // SAFETY: the call is the program's own.
    let handler = unsafe { next.get()(number, new) };
    let Some(runtime) = runtime::get().filter(|_| handler != SIG_ERR) else {
        return handler;
    };
    let mut old = with_handler(handler);
    (runtime.hide_action)(number, &mut old);
    (runtime.action_changed)(number);
    old.sa_sigaction
}

macro_rules! handler_setters {
    ($($name:ident: $next:ident,)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(number: c_int, new: sighandler_t) -> sighandler_t {
            // SAFETY: the call is the program's own.
            unsafe { set_handler(&next::$next, number, new) }
        }
    )*};
}

handler_setters! {
    tau_signal: SIGNAL,
    tau_ssignal: SSIGNAL,
    tau_sigset: SIGSET,
    bsd_signal: BSD_SIGNAL,
    sysv_signal: SYSV_SIGNAL,
    __sysv_signal: ISO_SIGNAL,
}

crate::only_as_glibcs!("signal, ssignal, sigset");

unsafe fn set_mask(
    next: &Next<SetMask>,
    how: c_int,
    new: *const sigset_t,
    old: *mut sigset_t,
) -> c_int {
    // SAFETY: the call is the program's own, with a copy of its set.
    unsafe {
        let Some(runtime) = runtime::get() else {
            return next.get()(how, new, old);
        };
        // Some callers have only the kernel's word, which is all that libc reads.
        let mut copy: sigset_t = mem::zeroed();
        let mut changed = (!new.is_null()).then(|| {
            (&raw mut copy)
                .cast::<u64>()
                .write(new.cast::<u64>().read_unaligned());
            &mut copy
        });
        let hidden = (runtime.change_mask)(how, changed.as_deref_mut());
        let result = next.get()(how, changed.map_or(ptr::null(), |set| &*set), old);
        if hidden != 0 && result == 0 && !old.is_null() {
            libc::sigaddset(old, hidden);
        }
        result
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigprocmask(how: c_int, new: *const sigset_t, old: *mut sigset_t) -> c_int {
    // SAFETY: the call is the program's own.
    unsafe { set_mask(&next::SIGPROCMASK, how, new, old) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_sigmask(
    how: c_int,
    new: *const sigset_t,
    old: *mut sigset_t,
) -> c_int {
    // SAFETY: the call is the program's own.
    unsafe { set_mask(&next::PTHREAD_SIGMASK, how, new, old) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaltstack(new: *const libc::stack_t, old: *mut libc::stack_t) -> c_int {
    /// Four times the largest frame, which is that with AMX.
    const ROOMY: usize = 48 << 10;
    let tell = |bytes| runtime::get().inspect(|runtime| (runtime.signal_stack_changes)(bytes));
    // SAFETY: it is null or a stack.
    let bytes = unsafe { new.as_ref() }.map(|new| match new.ss_flags & libc::SS_DISABLE {
        0 => new.ss_size,
        _ => usize::MAX,
    });
    // The kernel refuses one below the least.
    bytes
        .filter(|bytes| (libc::MINSIGSTKSZ..libc::SIGSTKSZ).contains(bytes))
        .and_then(tell);
    // SAFETY: the call is the program's own.
    let result = unsafe { next::SIGALTSTACK.get()(new, old) };
    bytes
        .filter(|&bytes| result == 0 && bytes >= libc::SIGSTKSZ)
        .and_then(tell);
    let hidden = runtime::get().map_or(0, |runtime| (runtime.hidden_signal)());
    let is_small = result == 0 && bytes.is_some_and(|bytes| bytes < ROOMY);
    if is_small && !HAS_SMALL_STACK.swap(true, Relaxed) && hidden != 0 {
        fit_earlier_handlers(hidden);
    }
    result
}
