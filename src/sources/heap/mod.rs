//! The program's heap, as `libtau_heap.so` reports it.
//!
//! Every block is counted: `sizes` keeps what was asked for, and `total` follows their sum. Only the
//! blocks that `choice` picks have their stacks taken, and are added up in `holders`.

mod calls;
mod choice;
mod holders;
mod sizes;
mod thread;
mod total;

pub use calls::{TABLE, restart_in_child, settle_thread, start};
pub use holders::{Amount, Held, Snapshot, snapshot};
pub use total::{has_outgrown_checkpoint, needs_checkpoints, take_checkpoint_request};
