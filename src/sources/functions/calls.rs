//! The instrumented functions that a thread is in, and where their machine frames are.

use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::compiler_fence;

pub use super::call::Call;
use super::sites;
use super::stacks::Stacks;
use crate::measure::names::registry;
use crate::measure::{Recorder, Session, Timer, clock, threads};
use crate::settings::DEEPEST_STACK;
use crate::sys::stack::Stack;
use crate::sys::{guard, pages};

/// A thread's calls, the innermost last. Its recorder's mark guards them too.
///
/// A call is listed before its timer starts and until it has stopped, so that a jump out of a hook
/// leaves no timer running that a later hook does not know of.
#[repr(align(128))]
pub struct Calls {
    /// Both point into the block, whose first call is none and has the highest frame there is.
    top: *mut Call,
    last: *mut Call,
    /// A frame below it may be on another stack.
    pub floor: usize,
    block: *mut [Call],
    pub stacks: Stacks,
}

fn new_block(length: usize) -> *mut [Call] {
    let none = Call {
        timer: registry::root(),
        frame: usize::MAX,
        site: 0,
        function: 0,
        returns_to: 0,
    };
    Box::into_raw(vec![none; length].into_boxed_slice())
}

impl Calls {
    /// `None` before the thread's first hook.
    ///
    /// # Safety
    /// The caller holds the recorder, and uses the result only until it lets go or asks again.
    #[inline(always)]
    pub unsafe fn of(recorder: &Recorder) -> Option<&'static mut Self> {
        // SAFETY: it is null or came from `of_or_new`, and the caller vouches that it is not in use.
        unsafe { recorder.functions.load(Relaxed).cast::<Self>().as_mut() }
    }

    /// `stack` is the thread's stack pointer.
    ///
    /// # Safety
    /// As for `of`.
    pub unsafe fn of_or_new(recorder: &Recorder, stack: usize) -> Option<&'static mut Self> {
        /// Few threads go deeper, so few have to ask the kernel where their stack ends.
        const SURELY_SAME_STACK: usize = 64 << 10;
        let new = || {
            pages::has_room().then_some(())?;
            let block = new_block(16);
            let calls = Box::leak(Box::new(Self {
                top: block.cast(),
                last: block.cast::<Call>().wrapping_add(block.len() - 1),
                floor: stack.saturating_sub(SURELY_SAME_STACK),
                block,
                stacks: Stacks::default(),
            }));
            (recorder.functions).store(ptr::from_mut(calls).cast(), Relaxed);
            Some(calls)
        };
        // SAFETY: the caller vouches for it.
        unsafe { Self::of(recorder) }.or_else(|| guard::call(new))
    }

    /// Unless memory or the limit forbids it. Past the limit, the timers' own stack has told the user.
    pub fn make_room(&mut self) -> Option<()> {
        if self.has_room() {
            return Some(());
        }
        guard::call(|| {
            let length = self.block.len();
            (length <= 2 * DEEPEST_STACK && pages::has_room()).then_some(())?;
            let block = new_block(length * 2);
            // SAFETY: both came from `new_block`, and nothing else points into the old one.
            unsafe { (&mut *block)[..length].copy_from_slice(&Box::from_raw(self.block)) };
            self.top = block.cast::<Call>().wrapping_add(length - 1);
            self.last = block.cast::<Call>().wrapping_add(block.len() - 1);
            self.block = block;
            Some(())
        })
    }

    #[inline(always)]
    fn has_room(&self) -> bool {
        self.top < self.last
    }

    #[inline(always)]
    pub fn all(&self) -> &[Call] {
        let first = self.block.cast::<Call>();
        // SAFETY: `top` is in the block.
        unsafe { std::slice::from_raw_parts(first.add(1), self.top.offset_from_unsigned(first)) }
    }

    /// The innermost call. If there is none, its frame is the highest address.
    #[inline(always)]
    pub fn top(&self) -> &Call {
        // SAFETY: it is in the block.
        unsafe { &*self.top }
    }

    /// Whether a call with this frame is plainly inside the innermost one.
    #[inline(always)]
    pub fn encloses(&self, frame: usize) -> bool {
        self.top().frame > frame && frame >= self.floor
    }

    /// `None` if there is no room.
    #[inline(always)]
    pub fn push(&mut self, call: Call) -> Option<()> {
        self.has_room().then(|| {
            // SAFETY: there is room. The stores are volatile so that they need no vector register.
            unsafe {
                let next = self.top.add(1);
                (&raw mut (*next).timer).write_volatile(call.timer);
                (&raw mut (*next).frame).write_volatile(call.frame);
                (&raw mut (*next).site).write_volatile(call.site);
                (&raw mut (*next).function).write_volatile(call.function);
                if call.function != 0 {
                    (&raw mut (*next).returns_to).write_volatile(call.returns_to);
                }
                (&raw mut self.top).write_volatile(next);
            }
        })
    }

    /// Takes off the innermost call, which there is, once its timer has stopped.
    #[inline(always)]
    pub fn pop(&mut self) {
        compiler_fence(SeqCst);
        self.top = self.top.wrapping_sub(1);
    }

    pub fn pop_after(&mut self, stop: impl FnOnce(&'static Timer)) {
        if let Some(call) = self.all().last() {
            stop(call.timer);
            self.pop();
        }
    }

    /// The innermost call, which there is, has jumped to another function.
    #[inline(always)]
    #[cfg(target_arch = "x86_64")]
    pub fn pass_frame_on(&mut self) {
        // SAFETY: it is in the block.
        unsafe { (*self.top).frame |= 1 };
    }

    /// Ends the innermost call. Timers that it has started go on.
    pub fn finish(&mut self, session: &mut Session) {
        self.pop_after(|timer| {
            // The program may have stopped it already, with all timers.
            if session.is_running(timer) {
                session.stop(timer);
            }
        });
    }

    /// Stops the innermost calls while they are gone, and the timers that were started in them.
    pub fn abandon_while(&mut self, session: &mut Session, is_gone: impl Fn(usize, &Call) -> bool) {
        while (self.all().last()).is_some_and(|call| is_gone(self.all().len() - 1, call)) {
            let now = clock::now();
            self.pop_after(|timer| {
                down_to(session, timer, |session| session.stop_innermost_at(now))
            });
        }
    }
}

/// Does `work`, which needs some kilobytes of stack. Far from the thread's outermost call the stack
/// may be a signal handler's or a coroutine's, and have none to spare.
pub fn with_room<R>(mut work: impl FnMut() -> R) -> R {
    const NEAR: usize = 256 << 10;
    let here = (&raw const work).addr();
    // SAFETY: it is this thread's, and is only read.
    let calls = threads::current().and_then(|owner| unsafe { Calls::of(owner.recorder()) });
    let outermost = calls.and_then(|calls| calls.all().first().map(|call| call.frame));
    let is_near = outermost.is_some_and(|frame| frame.wrapping_sub(here) < NEAR);
    let elsewhere = (!is_near).then(|| Stack::for_work()?.run(&mut work));
    elsewhere.flatten().unwrap_or_else(work)
}

/// For a signal that has interrupted a hook with this stack pointer: whether the hook is for a call
/// that has yet to begin. If not, the innermost call is its own.
///
/// # Safety
/// The recorder and the stack pointer are the calling thread's.
pub unsafe fn is_before_call(recorder: &Recorder, stack_pointer: usize) -> bool {
    // SAFETY: the caller vouches for both. The usual hooks push nothing on their return address.
    let (site, calls) = unsafe { (*(stack_pointer as *const usize), Calls::of(recorder)) };
    sites::find(site, 0).is_some() && calls.is_some_and(|calls| calls.top().site != site)
}

/// Has `pop` take off the timers above this one, and then this one, if it is running.
pub fn down_to(session: &mut Session, timer: &Timer, mut pop: impl FnMut(&mut Session)) {
    if session.forget_start_past_limit() || !session.is_running(timer) {
        return;
    }
    while let Some(innermost) = session.innermost() {
        pop(session);
        if innermost.is(timer) {
            break;
        }
    }
}

/// For the hooks in assembly.
#[cfg(target_arch = "x86_64")]
pub mod layout {
    use std::mem::offset_of;

    use super::{Call, Calls};

    pub const TOP: usize = offset_of!(Calls, top);
    pub const LAST: usize = offset_of!(Calls, last);
    pub const FLOOR: usize = offset_of!(Calls, floor);
    pub const BYTES: usize = size_of::<Call>();
    pub const TIMER: usize = offset_of!(Call, timer);
    pub const FRAME: usize = offset_of!(Call, frame);
    pub const SITE: usize = offset_of!(Call, site);
    pub const FUNCTION: usize = offset_of!(Call, function);
    pub const RETURNS_TO: usize = offset_of!(Call, returns_to);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Rules;

    #[test]
    fn calls_stay_in_order_as_their_block_grows() {
        // SAFETY: the recorder is new, and only this asks for its calls.
        let calls = unsafe { Calls::of_or_new(Recorder::create(Rules::default()), 0) }.unwrap();
        let frames = |calls: &Calls| Vec::from_iter(calls.all().iter().map(|call| call.frame));
        for frame in (1..=70).rev() {
            assert!(calls.encloses(frame));
            calls.make_room().unwrap();
            calls
                .push(Call {
                    frame,
                    ..*calls.top()
                })
                .unwrap();
        }
        assert_eq!(frames(calls), Vec::from_iter((1..=70).rev()));
        (0..69).for_each(|_| calls.pop());
        assert_eq!((frames(calls), calls.encloses(70)), (vec![70], false));
    }
}
