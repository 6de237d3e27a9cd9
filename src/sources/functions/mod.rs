//! Timers for the functions that a compiler has instrumented.
//!
//! The hooks are in `entry_exit`, and GCC's on x86-64 in `bare`. They find a function's timer in
//! `sites`, and keep the thread's `calls`. When the thread `jumps`, calls are gone, or wait on one of
//! the other `stacks`. `landings` tell when a tail call returns.

#[cfg(target_arch = "x86_64")]
pub mod bare;
mod call;
mod calls;
mod entry_exit;
mod jumps;
mod landings;
mod machine;
mod naming;
mod sites;
mod stacks;
mod switching;

pub use calls::is_before_call;
#[cfg(target_arch = "x86_64")]
pub use entry_exit::exit_at;
pub use entry_exit::{enter, exit};
pub use jumps::go_on_at;
pub use landings::{has_wrapped_module, is_program_wrapped, through_landing};
pub use naming::{CodePlace, FilePlace, file_place, name_pending, report_unmatched_entries};
pub use sites::{set_timer_at, timer_at};
