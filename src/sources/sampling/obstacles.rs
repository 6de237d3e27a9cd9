//! What a process cannot be sampled under.

use crate::sys::{files, host, memory, static_host};

crate::weak! {
    fn __asan_init();
    fn __tsan_init();
    fn __msan_init();
    fn __hwasan_init();
}

/// What follows "sampling is off:".
pub fn found() -> Option<&'static str> {
    let is_traced = || {
        let status = files::text("/proc/self/status");
        memory::field(&status, "TracerPid").is_some_and(|tracer| tracer != "0")
    };
    if host::is_under_valgrind() {
        Some("the program runs under Valgrind")
    } else if [__asan_init, __tsan_init, __msan_init, __hwasan_init]
        .iter()
        .any(Option::is_some)
    {
        Some(
            "the program is built with a sanitizer, which would take the walk of a stack for an error",
        )
    } else if static_host::is_inside() {
        Some("the program is linked with -static, and has loaded this library")
    } else if is_traced() {
        Some("a debugger or a tracer is attached, which would stop at every sample")
    } else {
        None
    }
}
