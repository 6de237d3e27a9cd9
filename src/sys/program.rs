//! The program that this process runs.

use tau_format::runs::secrets;

use super::cell::Link;
use super::files;

/// With its secrets masked, and as it was at the first call: a program may write over its arguments.
pub fn command() -> &'static str {
    // Not a `OnceLock`, which a signal or a fork could find half filled.
    static COMMAND: Link<String> = Link::none();
    COMMAND.get().unwrap_or_else(|| {
        let arguments = files::text("/proc/thread-self/cmdline");
        let command = secrets::masked_command(arguments.trim_end_matches('\0').split('\0'));
        let command = &*Box::leak(Box::new(command));
        COMMAND.set(Some(command));
        command
    })
}

pub fn executable() -> String {
    let path = std::fs::read_link("/proc/thread-self/exe").unwrap_or_default();
    path.display().to_string()
}
