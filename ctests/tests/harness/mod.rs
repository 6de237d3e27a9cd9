//! Builds programs against `target/stage`, runs them and reads what they leave.
//!
//! ```ignore
//! case("timers/timers.c", "recursion").env("TAU_CALLPATH", "1").check(|run| {
//!     run.main().has_timers(&[(ROOT, 1, 1), ("descend", 3, 2)]);
//! });
//! ```
//!
//! That runs `CASE(recursion)` once for each way of linking, in an empty folder and a clean
//! environment. Every run must also exit with 0, say nothing that was not announced with
//! [`Launch::says`], and leave only profiles whose times add up.

mod invariants;
mod launch;
mod mpi;
mod program;
mod run;
mod tools;
mod workshop;

pub use launch::Launch;
pub use mpi::Mpi;
pub use program::{Link, Program};
pub use run::{ProfileExt, ROOT, Run, assert_close, assert_same_time};
#[cfg(target_arch = "x86_64")]
pub use tools::checked_library;
pub use tools::{
    available, can_build, have, is_emulated, machine_has, output_of, repository, scratch_folder,
    stage, suite_file,
};
pub use workshop::Workshop;

/// One `CASE` of a C file that includes `case.h`. The path is relative to `ctests/tests`.
pub fn case(source: &str, name: &str) -> Launch {
    Program::new(source).case(name)
}
