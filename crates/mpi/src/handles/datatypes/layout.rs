//! Where a datatype's bytes lie, in the order MPI moves them. Knows nothing of MPI.
//!
//! A layout is a tree as small as the calls that built the type. Whatever is contiguous collapses
//! into one run as the tree is built, so a walk takes time by its fragments, not by its elements.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

/// A longest run of bytes that follow each other both in memory and in the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fragment {
    pub address: usize,
    pub length: usize,
}

impl Fragment {
    pub fn region(self) -> Range<usize> {
        self.address..self.address.saturating_add(self.length)
    }
}

/// How many fragments the copies of a layout have between them: each may join the one before.
#[derive(Clone, Copy)]
pub struct Growth {
    first: u64,
    each_further: u64,
}

impl Growth {
    #[inline]
    pub fn fragments(self, copies: usize) -> u64 {
        (copies as u64).checked_sub(1).map_or(0, |further| {
            (self.each_further.saturating_mul(further)).saturating_add(self.first)
        })
    }
}

/// Offsets wrap, as the addresses they are added to may be zero (`MPI_BOTTOM`) or nonsense.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The offset of the first fragment. All that follows is relative to it.
    start: isize,
    /// Where the last fragment ends.
    end: isize,
    bytes: usize,
    fragments: u64,
    shape: Shape,
}

#[derive(Clone, Debug, Default)]
enum Shape {
    #[default]
    Run,
    Repeat {
        count: usize,
        stride: isize,
        item: Arc<Layout>,
    },
    Sequence(Arc<[Layout]>),
}

impl Layout {
    pub fn run(bytes: usize) -> Self {
        Self {
            start: 0,
            end: bytes as isize,
            bytes,
            fragments: u64::from(bytes > 0),
            shape: Shape::Run,
        }
    }

    pub fn shifted(self, offset: isize) -> Self {
        let start = self.start.wrapping_add(offset);
        Self { start, ..self }
    }

    /// `count` copies, each `stride` bytes after the one before.
    pub fn repeated(&self, count: usize, stride: isize) -> Self {
        let bytes = self.bytes.saturating_mul(count);
        match self.growth(stride).fragments(count) {
            0 | 1 => Self::run(bytes).shifted(self.start),
            _ if count == 1 => self.clone(),
            fragments => Self {
                start: self.start,
                end: (stride.wrapping_mul(count as isize - 1)).wrapping_add(self.end),
                bytes,
                fragments,
                shape: Shape::Repeat {
                    count,
                    stride,
                    item: Arc::new(Self {
                        start: 0,
                        ..self.clone()
                    }),
                },
            },
        }
    }

    pub fn sequence(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut whole = Self::default();
        let mut kept = Vec::new();
        for part in parts.into_iter().filter(|part| part.bytes > 0) {
            if kept.is_empty() {
                whole.start = part.start;
            }
            let part = part.shifted(whole.start.wrapping_neg());
            let joins = !kept.is_empty() && part.start == whole.end;
            whole.fragments = (whole.fragments).saturating_add(part.fragments - u64::from(joins));
            whole.bytes = whole.bytes.saturating_add(part.bytes);
            whole.end = part.start.wrapping_add(part.end);
            kept.push(part);
        }
        if whole.fragments > 1 {
            whole.shape = match &kept[..] {
                [only] => only.shape.clone(),
                _ => Shape::Sequence(kept.into()),
            };
        }
        whole
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn fragments(&self) -> u64 {
        self.fragments
    }

    pub fn growth(&self, stride: isize) -> Growth {
        Growth {
            first: self.fragments,
            each_further: (self.fragments).saturating_sub(u64::from(self.end == stride)),
        }
    }

    /// Visits the fragments of an object at `base`, until the visitor breaks.
    pub fn walk<B>(
        &self,
        base: usize,
        mut visit: impl FnMut(Fragment) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        if self.bytes == 0 {
            return ControlFlow::Continue(());
        }
        let address = base.wrapping_add_signed(self.start);
        let mut growing = Fragment { address, length: 0 };
        self.walk_runs(base, &mut |run| {
            if growing.address.wrapping_add(growing.length) == run.address {
                growing.length = growing.length.saturating_add(run.length);
                return ControlFlow::Continue(());
            }
            visit(std::mem::replace(&mut growing, run))
        })?;
        visit(growing)
    }

    fn walk_runs<B>(
        &self,
        base: usize,
        visit: &mut impl FnMut(Fragment) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let address = base.wrapping_add_signed(self.start);
        match &self.shape {
            Shape::Run => visit(Fragment {
                address,
                length: self.bytes,
            }),
            Shape::Repeat {
                count,
                stride,
                item,
            } => (0..*count).try_for_each(|index| {
                let offset = stride.wrapping_mul(index as isize);
                item.walk_runs(address.wrapping_add_signed(offset), visit)
            }),
            Shape::Sequence(parts) => {
                (parts.iter()).try_for_each(|part| part.walk_runs(address, visit))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(layout: &Layout) -> Vec<(usize, usize)> {
        let mut all = Vec::new();
        let _ = layout.walk(100, |fragment| {
            all.push((fragment.address, fragment.length));
            ControlFlow::<()>::Continue(())
        });
        assert_eq!(all.len() as u64, layout.fragments());
        all
    }

    #[test]
    fn neighbours_join_across_elements() {
        let with_hole = Layout::sequence([Layout::run(2), Layout::run(4).shifted(4)]);
        assert_eq!(
            listed(&with_hole.repeated(3, 8)),
            [(100, 2), (104, 6), (112, 6), (120, 4)]
        );
    }

    #[test]
    fn neighbours_in_reverse_order_stay_apart() {
        assert_eq!(listed(&Layout::run(4).repeated(2, -4)), [(100, 4), (96, 4)]);
    }

    #[test]
    fn a_contiguous_layout_of_any_size_is_one_run() {
        let halves = Layout::sequence([Layout::run(4).shifted(-8), Layout::run(4).shifted(-4)]);
        let huge = halves.repeated(1 << 30, 8).repeated(1 << 29, 8 << 30);
        assert_eq!(listed(&huge), [(92, 1 << 62)]);
    }
}
