//! What the runtime needs of the machine and of libc, without disturbing the host program.

pub mod alarm;
pub mod arch;
pub mod atomic;
mod auxiliary_vector;
#[cfg(target_arch = "x86_64")]
pub mod bare_hooks;
pub mod bare_thread;
pub mod callbacks;
pub mod cell;
pub mod cpu_timer;
pub mod descriptors;
pub mod files;
pub mod fork_gate;
pub mod guard;
mod heap;
pub mod host;
pub mod inside;
pub mod jump;
pub mod launcher;
pub mod lock;
pub mod masks;
pub mod memory;
pub mod message;
pub mod module;
pub mod newborn;
pub mod pages;
pub mod panics;
pub mod peek;
pub mod process;
pub mod program;
pub mod rescue;
pub mod signal;
pub mod stack;
pub mod static_host;
pub mod thread_exit;
pub mod thread_storage;
mod weak;
