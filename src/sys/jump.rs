//! Calling a function on another stack, and leaving it without a return.

use std::arch::global_asm;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use super::panics;

// `tau_call` keeps the callee-saved registers in its frame, and describes that frame to the
// unwinder, so that a backtrace leads from the new stack to the old one. `tau_leave` is its end.
#[cfg(target_arch = "x86_64")]
global_asm!(
    ".pushsection .text.tau_call,\"ax\",@progbits",
    ".globl tau_call, tau_leave",
    ".hidden tau_call, tau_leave",
    ".type tau_call,@function",
    "tau_call: .cfi_startproc",
    "push rbp",
    ".cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
    "mov rbp, rsp",
    ".cfi_def_cfa_register rbp",
    "push rbx; push r12; push r13; push r14; push r15; push rax",
    "mov [rcx], rbp",
    "test rdx, rdx",
    "cmovnz rsp, rdx",
    "call rsi",
    "mov rdi, rbp",
    "tau_leave: lea rsp, [rdi - 40]",
    "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
    ".cfi_def_cfa rsp, 8",
    "ret",
    ".cfi_endproc",
    ".size tau_call, . - tau_call",
    ".popsection",
);

#[cfg(target_arch = "aarch64")]
global_asm!(
    ".pushsection .text.tau_call,\"ax\",@progbits",
    ".p2align 2",
    ".globl tau_call, tau_leave",
    ".hidden tau_call, tau_leave",
    ".type tau_call,@function",
    "tau_call: .cfi_startproc",
    "stp x29, x30, [sp, -160]!",
    "mov x29, sp",
    ".cfi_def_cfa x29, 160; .cfi_offset x29, -160; .cfi_offset x30, -152",
    "stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]; stp x23, x24, [sp, 48]",
    "stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]",
    "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]",
    "stp d14, d15, [sp, 144]",
    "str x29, [x3]",
    "cbz x2, 1f",
    "mov sp, x2",
    "1: blr x1",
    "mov x0, x29",
    "tau_leave: mov sp, x0",
    "ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]",
    "ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]",
    "ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]",
    "ldp d14, d15, [sp, 144]",
    "ldp x29, x30, [sp], 160",
    "ret",
    ".cfi_endproc",
    ".size tau_call, . - tau_call",
    ".popsection",
);

unsafe extern "C" {
    fn tau_call(
        argument: *mut c_void,
        function: unsafe extern "C" fn(*mut c_void),
        stack_top: *mut u8,
        frame: *mut *mut c_void,
    );
    fn tau_leave(frame: *mut c_void) -> !;
}

/// The way out of a call that is in progress.
pub struct Exit(AtomicPtr<c_void>);

impl Exit {
    pub const fn closed() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    /// Runs `work` on the current stack. `None` if it panicked, or was left through `take`.
    pub fn around<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        // SAFETY: null keeps the stack.
        unsafe { self.call(ptr::null_mut(), work) }
    }

    /// # Safety
    /// `stack_top` is null, or the aligned end of a stack that nothing else uses.
    pub(super) unsafe fn call<R>(&self, stack_top: *mut u8, work: impl FnOnce() -> R) -> Option<R> {
        unsafe extern "C" fn enter<F: FnMut()>(work: *mut c_void) {
            // SAFETY: it is the pointer given below, whose target outlives the call.
            panics::catch(unsafe { &mut *work.cast::<F>() });
        }
        fn entry_for<F: FnMut()>(_: &F) -> unsafe extern "C" fn(*mut c_void) {
            enter::<F>
        }

        let (mut work, mut result) = (Some(work), None);
        let mut work = || {
            let value = work.take().map(|work| work());
            // Closed first, so that a result is never half stored.
            self.0.store(ptr::null_mut(), Relaxed);
            std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
            result = value;
        };
        let enter = entry_for(&work);
        // SAFETY: the caller vouches for the stack, and `enter` does not unwind.
        unsafe { tau_call((&raw mut work).cast(), enter, stack_top, self.0.as_ptr()) };
        self.0.store(ptr::null_mut(), Relaxed);
        result
    }

    /// Leaves the call as `longjmp` would. Returns if there is no call in progress.
    ///
    /// # Safety
    /// The call is this thread's, and nothing relies on the destructors of its frames, or on what
    /// it was changing.
    pub unsafe fn take(&self) {
        let frame = self.0.swap(ptr::null_mut(), Relaxed);
        if !frame.is_null() {
            // SAFETY: the frame is that of a `tau_call` which has not returned.
            unsafe { tau_leave(frame) }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Exit;

    #[test]
    fn a_call_gives_its_result_unless_it_is_left() {
        let exit = Exit::closed();
        assert_eq!(exit.around(|| 7), Some(7));
        // SAFETY: the call is this thread's, and owns nothing.
        assert_eq!(exit.around(|| unsafe { exit.take() }), None);
        // SAFETY: there is no call.
        unsafe { exit.take() };
    }
}
