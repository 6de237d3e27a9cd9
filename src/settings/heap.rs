//! The settings of `--memory`.

use super::source::Source;

pub struct HeapSettings {
    /// The most bytes for each block whose stack is taken. Zero takes every block's.
    pub widest_spacing: u64,
    /// The least peak that is worth a checkpoint. Zero is for none.
    pub checkpoint_bytes: u64,
    /// TAU's setting, which asks for nothing that `--memory` does not do.
    pub wants_leaks: bool,
}

impl HeapSettings {
    pub(super) fn read(source: &mut Source) -> Self {
        Self {
            widest_spacing: source.count("TAU_HEAP_SAMPLE_BYTES", 512 << 10, 1 << 40),
            checkpoint_bytes: source.count("TAU_HEAP_CHECKPOINT_MB", 256, 1 << 40) * 1_000_000,
            wants_leaks: source.switch("TAU_TRACK_MEMORY_LEAKS", false),
        }
    }
}
