//! AddressSanitizer and LeakSanitizer end the process at once: at an error, or at leaks in the midst of `exit`.
//!
//! ThreadSanitizer is left alone. It stalls other threads during its report, whatever locks of ours they hold.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tau_format::runs::Ending;

use crate::output::ending;
use crate::run::copies;
use crate::symbols::modules;
use crate::sys::{guard, host};

crate::weak! {
    fn __sanitizer_set_death_callback(extern "C" fn());
    fn __lsan_do_leak_check();
}

/// The thread that has reported: its process in the upper half, and its own number in the lower.
static REPORTER: AtomicU64 = AtomicU64::new(0);

/// Call it at load time.
pub fn listen() {
    if let Some(set) = __lsan_do_leak_check.and(__sanitizer_set_death_callback)
        && seems_callback_free()
    {
        set(on_report);
    }
}

/// There is room for one, and no way to ask for it. A program that is running may have set its own, and
/// so may a library's constructor.
fn seems_callback_free() -> bool {
    let (mut is_past_loader, mut is_free) = (false, true);
    modules::search(&mut |module| {
        // Every module that was loaded late is listed after the loader, as are a few others.
        let may_be_late = is_past_loader && module.holds((listen as *const ()).addr());
        is_past_loader |= module.holds(host::loaders_base());
        let is_ours = copies::is_in(&module);
        let weak = module.weak_imports().filter(|_| !is_ours);
        is_free = !may_be_late
            && (module.imports().chain(weak)).all(|name| name != c"__sanitizer_set_death_callback");
        !is_free
    });
    is_free
}

extern "C" fn on_report() {
    REPORTER.store(own_numbers(), Relaxed);
    guard::call_openly(|| {
        ending::finish_abruptly(Ending::Sanitizer);
        // It may abort, and a handler of the program's may jump out of that.
        ending::allow_survival();
    });
}

fn own_numbers() -> u64 {
    u64::from(std::process::id()) << 32 | host::thread_id()
}

/// For an `exit` on another thread than the one that has reported. Its status must not replace the sanitizer's.
pub fn await_its_exit() {
    let reporter = REPORTER.load(Relaxed);
    if reporter >> 32 == u64::from(std::process::id()) && reporter != own_numbers() {
        guard::call(|| host::sleep(Duration::from_secs(10)));
    }
}
