//! What the function hooks must know of the machine's stack.

use std::ops::ControlFlow::{Break, Continue};

use crate::symbols::unwind;

/// The frame of the function that called a hook.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// From its stack pointer to its top.
    pub bytes: usize,
    /// The start of the machine function.
    pub code: usize,
}

/// Asks the unwinder about the frame that is at `site`, with this stack pointer.
pub(super) fn shape(site: usize, stack: usize) -> Shape {
    /// A frame that makes a call holds at least a return address, and is aligned.
    const SMALLEST_FRAME: usize = 16;

    let (mut code, mut top) = (0, 0);
    unwind::walk(|frame| {
        if code != 0 {
            top = frame.stack;
            return Break(());
        }
        if frame.address == site {
            code = frame.code;
        }
        if frame.stack > stack {
            Break(())
        } else {
            Continue(())
        }
    });
    Shape {
        bytes: top.saturating_sub(stack).max(SMALLEST_FRAME),
        code,
    }
}
