//! No panic leaves the library.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use crate::warn;

/// Why a call was given up, when that is no fault of ours.
struct Refusal(&'static str);

/// Gives up the current call; its guard tells the user why.
#[cold]
pub fn refuse(reason: &'static str) -> ! {
    panic::resume_unwind(Box::new(Refusal(reason)))
}

#[cold]
fn report(payload: Box<dyn Any + Send>) {
    if let Some(Refusal(reason)) = payload.downcast_ref() {
        warn!("a call was not recorded: {reason}");
    }
}

/// Sends the text of a panic through our own capped messages.
pub fn install_panic_message() {
    panic::set_hook(Box::new(|panic| {
        warn!("internal error, please report it; the program goes on: {panic}");
    }));
}

/// After a panic the result is the type's default: null, zero or nothing.
#[inline(always)]
pub fn catch<R: Default>(work: impl FnOnce() -> R) -> R {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        report(payload);
        R::default()
    })
}
