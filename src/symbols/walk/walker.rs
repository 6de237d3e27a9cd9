//! From frame to frame by the rules, and where they fail, by a scan of the stack.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::arch::{self, FRAME_POINTER, RETURN_ADDRESS};
use super::calls::{self, Callee};
use super::frame::Frame;
use super::loaded::{self, Finder, Loaded};
use super::memory::{Mapped, Memory};
use super::records::Code;
use super::rule::{Kind, Obstacle, Rule};

pub const DEEPEST: usize = 256;

const WORD: usize = size_of::<usize>();
/// How far a return address may be above the pointer that its function began with.
const NEAR: usize = 32 * WORD;
/// The most that assembly is thought to take of the stack.
const LARGEST_FRAME: usize = 8 << 20;
const MOST_NESTED_SCANS: usize = 8;

/// Bounds on one walk, with all its scans.
struct Effort {
    kernel_reads: usize,
    steps: usize,
    scanned_words: usize,
}

const IN_HANDLER: Effort = Effort {
    kernel_reads: 256,
    steps: 4 * DEEPEST,
    scanned_words: 2 << 10,
};

/// This holds up none of the program's threads.
const FROM_OUTSIDE: Effort = Effort {
    kernel_reads: 4096,
    steps: 8 * DEEPEST,
    scanned_words: 16 << 10,
};

// SAFETY: glibc sets it before any constructor runs.
unsafe extern "C" {
    /// The stack pointer that the process began with.
    safe static __libc_stack_end: usize;
}

/// Where the first function of a coroutine returns to.
static COROUTINE_START: AtomicUsize = AtomicUsize::new(usize::MAX);

/// How many frames were written, the innermost first. A deeper stack than `DEEPEST` is not complete.
#[derive(Clone, Copy, Debug)]
pub struct Walked {
    pub depth: usize,
    pub is_complete: bool,
}

/// Call it before any walk, not in a signal handler, and with no lock of ours held.
pub fn prepare() {
    extern "C" fn never_run() {}

    loaded::prepare();
    let mut stack = [0; 64];
    // SAFETY: zeros are a valid context, and `makecontext` only writes it and the top of its stack.
    let context = unsafe {
        let mut context: libc::ucontext_t = std::mem::zeroed();
        context.uc_stack.ss_size = size_of_val(&stack);
        context.uc_stack.ss_sp = stack.as_mut_ptr().cast();
        libc::makecontext(&mut context, never_run, 0);
        context
    };
    if let Some(address) = arch::first_return_address(&context, &stack) {
        COROUTINE_START.store(address, Relaxed);
    }
}

/// The stack of the thread that a signal has interrupted.
///
/// # Safety
/// `context` is that of a handler that this thread is running. `stack` is readable; if the stack
/// pointer is in it, only from there up. It may be empty.
pub unsafe fn interrupted(
    context: *const libc::ucontext_t,
    stack: Range<usize>,
    out: &mut [Code; DEEPEST],
) -> Walked {
    // SAFETY: the offsets are those of registers in a context.
    let read = |offset| Some(unsafe { context.byte_add(offset).cast::<usize>().read() });
    let Some(frame) = Frame::of_context(read) else {
        return broken(0);
    };
    let start = match stack.contains(&frame.sp()) {
        true => stack.start.max(frame.sp().saturating_sub(arch::RED_ZONE)),
        false => stack.start,
    };
    // SAFETY: the caller vouches for the stack.
    let memory = Memory::new(
        unsafe { Mapped::new(start, stack.end) },
        IN_HANDLER.kernel_reads,
    );
    // SAFETY: the frames are this thread's, and the walker doubts before it guesses.
    let finder = unsafe { Finder::new(&memory, true) };
    Walker::new(finder, IN_HANDLER, out).follow(frame, 0)
}

/// A place in a function of the calling thread, from which to walk while that function runs.
pub struct Position([usize; 3], Option<usize>);

impl Position {
    #[inline(always)]
    pub fn here() -> Self {
        let (registers, link) = arch::position();
        Self(registers, link)
    }

    /// # Safety
    /// The function has not returned. If its stack pointer is in `stack`, that is readable from
    /// there up.
    pub unsafe fn walk(&self, stack: Range<usize>, out: &mut [Code; DEEPEST]) -> Walked {
        // SAFETY: the caller vouches for it.
        unsafe { self.walk_with(stack, out, false) }.0
    }

    /// Whether a signal's handler is among its callers. `None` if they cannot all be found.
    ///
    /// # Safety
    /// As for `walk`.
    pub unsafe fn is_in_handler(&self, stack: Range<usize>) -> Option<bool> {
        // SAFETY: the caller vouches for it.
        unsafe { self.walk_with(stack, &mut [Code::OUTSIDE; DEEPEST], true) }.1
    }

    unsafe fn walk_with(
        &self,
        stack: Range<usize>,
        out: &mut [Code; DEEPEST],
        ends_at_signal: bool,
    ) -> (Walked, Option<bool>) {
        let Self([pc, sp, fp], link) = *self;
        let mut frame = Frame::new(pc, sp, true);
        frame.set(FRAME_POINTER, Some(fp));
        frame.set(RETURN_ADDRESS, link);
        // SAFETY: the caller vouches for the stack.
        let mapped = (stack.contains(&sp)).then(|| unsafe { Mapped::new(sp, stack.end) });
        let memory = Memory::new(mapped.unwrap_or(Mapped::NOTHING), IN_HANDLER.kernel_reads);
        // SAFETY: the frames are this thread's, and the walker doubts before it guesses.
        let finder = unsafe { Finder::new(&memory, true) };
        let mut walker = Walker::new(finder, IN_HANDLER, out);
        walker.ends_at_signal = ends_at_signal;
        let walked = walker.follow(frame, 0);
        // A scan may pass over a signal's frame.
        let is_sure = walker.has_met_signal || walked.is_complete && !walker.has_scanned;
        (walked, is_sure.then_some(walker.has_met_signal))
    }
}

/// The stack of another thread, asleep in a system call. If it wakes or ends meanwhile, the result
/// is wrong, but nothing worse happens.
pub fn blocked(pc: usize, sp: usize, out: &mut [Code; DEEPEST]) -> Walked {
    let memory = Memory::new(Mapped::NOTHING, FROM_OUTSIDE.kernel_reads);
    // SAFETY: it is not sure.
    let finder = unsafe { Finder::new(&memory, false) };
    Walker::new(finder, FROM_OUTSIDE, out).follow(Frame::new(pc, sp, true), 0)
}

/// Adds to a complete stack the frames of another thread, from a call that it is in: its return
/// address, stack pointer and frame pointer.
///
/// # Safety
/// `stack` is readable. Unless it is empty, that call does not return meanwhile.
pub unsafe fn continued(
    [pc, sp, fp]: [usize; 3],
    stack: Range<usize>,
    depth: usize,
    out: &mut [Code; DEEPEST],
) -> Walked {
    // SAFETY: the caller vouches for the stack.
    let memory = Memory::new(
        unsafe { Mapped::new(stack.start, stack.end) },
        IN_HANDLER.kernel_reads,
    );
    // SAFETY: it is sure only of frames that stay.
    let finder = unsafe { Finder::new(&memory, !stack.is_empty()) };
    let mut frame = Frame::new(pc, sp, false);
    frame.set(FRAME_POINTER, Some(fp));
    Walker::new(finder, IN_HANDLER, out).follow(frame, depth)
}

fn broken(depth: usize) -> Walked {
    Walked {
        depth,
        is_complete: false,
    }
}

fn complete(depth: usize) -> Walked {
    Walked {
        depth,
        is_complete: true,
    }
}

struct Walker<'a> {
    finder: Finder<'a>,
    left: Effort,
    /// How many scans are waiting to hear whether their guess leads to the start.
    guesses: usize,
    ends_at_signal: bool,
    has_met_signal: bool,
    has_scanned: bool,
    out: &'a mut [Code; DEEPEST],
}

impl<'a> Walker<'a> {
    #[inline]
    fn new(finder: Finder<'a>, left: Effort, out: &'a mut [Code; DEEPEST]) -> Self {
        Self {
            finder,
            left,
            guesses: 0,
            ends_at_signal: false,
            has_met_signal: false,
            has_scanned: false,
            out,
        }
    }

    /// Writes this frame at `depth`, and its callers after it.
    fn follow(&mut self, mut frame: Frame, mut depth: usize) -> Walked {
        let (memory, coroutine_start) = (self.finder.memory, COROUTINE_START.load(Relaxed));
        let mut module: Option<Loaded> = None;
        // The function that the last step left, by its tables.
        let mut last_function = None;
        while depth < DEEPEST && self.left.steps > 0 {
            self.left.steps -= 1;
            if self.ends_at_signal && frame.is_stopped && depth > 0 {
                self.has_met_signal = true;
                return complete(depth);
            }
            frame.is_stopped |= frame.pc == coroutine_start;
            let (place, sp, was_stopped) = (frame.place(), frame.sp(), frame.is_stopped);
            if !module.as_ref().is_some_and(|it| it.contains(place)) {
                module = self.finder.find(place);
            }
            self.out[depth] = module.as_ref().map_or(Code::OUTSIDE, |it| it.code(place));
            depth += 1;
            if frame.pc == coroutine_start {
                return complete(depth);
            }
            let rule = (module.as_ref()).map_or(Rule::MISSING, |it| it.rule(place, memory));
            let step = match (rule.kind(), &module) {
                (Kind::Simple, _) => rule.step(&mut frame, memory),
                (Kind::Outermost, _) => return complete(depth),
                (Kind::General, Some(module)) => step_by_tables(module, &mut frame, memory),
                _ => match self.under_signal(&frame) {
                    Some(interrupted) => {
                        frame = interrupted;
                        continue;
                    }
                    None => return self.without_tables(&frame, last_function, depth),
                },
            };
            let function = (rule.function()).wrapping_add(module.as_ref().map_or(0, |it| it.bias));
            match step {
                Ok(()) if frame.sp() != sp || was_stopped => last_function = Some(function),
                Err(Obstacle::UnknownRegister) => {
                    return self.scan(&frame, Callee::StartsAt(function), rule, depth);
                }
                _ => break,
            }
        }
        broken(depth)
    }

    /// The frame that a signal interrupted, if this is the code that handlers return to.
    #[inline(never)]
    fn under_signal(&mut self, frame: &Frame) -> Option<Frame> {
        self.finder.doubt();
        (calls::code_at(&mut self.finder, frame.pc)? == arch::SIGNAL_RETURN).then_some(())?;
        let context = frame.sp().wrapping_add(arch::SIGNAL_CONTEXT);
        Frame::of_context(|offset| self.finder.memory.word(context.wrapping_add(offset)))
    }

    /// The frame is written already, as the last of `depth`.
    #[inline(never)]
    fn without_tables(&mut self, frame: &Frame, last: Option<usize>, depth: usize) -> Walked {
        // The loader's entry, which runs the constructors, has no tables to say that it is first.
        if frame.sp().abs_diff(__libc_stack_end) <= 2 * WORD {
            return complete(depth);
        }
        if frame.is_stopped || calls::call_before(&mut self.finder, frame.pc).is_some() {
            return self.scan(
                frame,
                Callee::WithoutTablesAt(frame.pc),
                Rule::MISSING,
                depth,
            );
        }
        // That was no return address, so the last function's tables or our guess were wrong.
        match last {
            Some(function) if self.guesses == 0 && frame.pc != 0 => {
                self.scan(frame, Callee::StartsAt(function), Rule::MISSING, depth - 1)
            }
            _ => broken(depth - 1),
        }
    }

    /// Looks for a return address from which the tables lead to the start of the stack.
    #[inline(never)]
    fn scan(&mut self, frame: &Frame, callee: Callee, rule: Rule, depth: usize) -> Walked {
        self.has_scanned = true;
        if self.guesses == MOST_NESTED_SCANS {
            return broken(depth);
        }
        self.finder.doubt();
        self.guesses += 1;
        let found = (self.try_link_register(frame, callee, depth)).or_else(|| {
            let mut places = places_to_scan(frame).into_iter();
            places.find_map(|slots| self.try_slots(slots, frame, callee, rule, depth))
        });
        self.guesses -= 1;
        found.unwrap_or(broken(depth))
    }

    fn try_link_register(&mut self, frame: &Frame, callee: Callee, depth: usize) -> Option<Walked> {
        let mut caller = frame.clone();
        caller.leave(frame.sp());
        caller.return_to(frame.get(RETURN_ADDRESS)?);
        (callee.may_return_to(caller.pc, &mut self.finder)).then_some(())?;
        self.try_caller(caller, depth)
    }

    fn try_slots(
        &mut self,
        slots: Range<usize>,
        frame: &Frame,
        callee: Callee,
        rule: Rule,
        depth: usize,
    ) -> Option<Walked> {
        let memory = self.finder.memory;
        for slot in slots.step_by(WORD) {
            self.left.scanned_words = self.left.scanned_words.checked_sub(1)?;
            let address = arch::without_signature(memory.word(slot)?);
            if !callee.may_return_to(address, &mut self.finder) {
                continue;
            }
            let mut caller = frame.clone();
            if let Some(sp) = rule.callers_sp(slot) {
                rule.step_to(sp, &mut caller, memory).ok()?;
            } else {
                caller = Frame::new(address, slot.wrapping_add(WORD), false);
                let link = slot.wrapping_sub(WORD);
                if frame.get(FRAME_POINTER) == Some(link) {
                    caller.set(FRAME_POINTER, memory.word(link));
                }
            }
            if let Some(walked) = self.try_caller(caller, depth) {
                return Some(walked);
            }
        }
        None
    }

    fn try_caller(&mut self, caller: Frame, depth: usize) -> Option<Walked> {
        Some(self.follow(caller, depth)).filter(|it| it.is_complete || it.depth == DEEPEST)
    }
}

#[inline(never)]
fn step_by_tables(module: &Loaded, frame: &mut Frame, memory: &Memory) -> Result<(), Obstacle> {
    let entry = module.entry(frame.place(), memory);
    entry.ok_or(Obstacle::BadStack)?.step(frame, memory)
}

/// Just above the stack pointer; just above each register that may hold an earlier one, the nearest
/// first, since the others may be callers'; and then the rest.
fn places_to_scan(frame: &Frame) -> [Range<usize>; arch::ANCHORS.len() + 2] {
    let sp = frame.sp();
    let above = |start: usize| start..start.saturating_add(NEAR);
    let is_anchor = |it: &usize| it.is_multiple_of(WORD) && it.wrapping_sub(sp) < LARGEST_FRAME;
    let mut anchors = arch::ANCHORS.map(|register| frame.get(register).filter(is_anchor));
    anchors.sort_unstable();
    std::array::from_fn(
        |index| match index.checked_sub(1).map(|it| anchors.get(it)) {
            None => above(sp),
            Some(Some(anchor)) => anchor.map_or(0..0, above),
            Some(None) => above(sp).end..usize::MAX,
        },
    )
}
