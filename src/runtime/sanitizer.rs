//! AddressSanitizer and LeakSanitizer end the process at once: at an error, or at leaks in the midst of `exit`.
//!
//! ThreadSanitizer is left alone. It stalls other threads during its report, whatever locks of ours they hold.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tau_format::runs::Ending;

use crate::output::ending;
use crate::symbols::modules;
use crate::sys::{guard, host};

crate::weak! {
    fn __sanitizer_set_death_callback(extern "C" fn());
    fn __lsan_do_leak_check();
}

static HAS_REPORTED: AtomicBool = AtomicBool::new(false);

/// Call it at load time.
pub fn listen() {
    if let Some(set) = __lsan_do_leak_check.and(__sanitizer_set_death_callback)
        && is_callback_surely_free()
    {
        set(on_report);
    }
}

/// There is room for one, and no way to ask for it. A program that is running may have set its own, and
/// so may a library's constructor.
fn is_callback_surely_free() -> bool {
    let (mut is_past_loader, mut is_free) = (false, true);
    modules::search(&mut |module| {
        // Every module that was loaded late is listed after the loader, as are a few others.
        let may_be_late = is_past_loader && module.holds((listen as *const ()).addr());
        is_past_loader |= module.holds(host::loaders_base());
        is_free = !may_be_late
            && (module.imports()).all(|name| name != c"__sanitizer_set_death_callback");
        !is_free
    });
    is_free
}

extern "C" fn on_report() {
    HAS_REPORTED.store(true, Relaxed);
    guard::call_openly(|| ending::finish_abruptly(Ending::Sanitizer));
}

/// For an `exit` that comes while the profile is written. Its status must not replace the sanitizer's.
pub fn await_its_exit() {
    if HAS_REPORTED.load(Relaxed) {
        guard::call(|| host::sleep(Duration::from_secs(10)));
    }
}
