//! What a walk needs to know of the processor. Registers have their DWARF numbers.

pub use imp::*;

/// Where a call, or a stub that only passes a call on, leads.
pub enum Target {
    At(usize),
    /// To the address that is stored here.
    #[cfg_attr(target_arch = "aarch64", expect(dead_code))]
    StoredAt(usize),
    Unknown,
}

#[cfg(target_arch = "x86_64")]
mod imp {
    use std::mem::offset_of;

    use addr2line::gimli::Vendor;

    use super::Target;

    pub const VENDOR: Vendor = Vendor::Default;
    pub const REGISTERS: usize = 17;
    pub const FRAME_POINTER: u16 = 6;
    pub const STACK_POINTER: u16 = 7;
    pub const RETURN_ADDRESS: u16 = 16;
    pub const PROGRAM_COUNTER: u16 = 16;
    /// What a function keeps for its caller.
    pub const SAVED: [u16; 7] = [RETURN_ADDRESS, 3, 6, 12, 13, 14, 15];
    /// Where assembly keeps its first stack pointer: `rbx`, `rbp`, `r14` and `r15`.
    pub const ANCHORS: [u16; 4] = [3, 6, 14, 15];
    /// The most registers that one function's tables speak of.
    pub const MOST_RULES: usize = 24;
    pub const RED_ZONE: usize = 128;

    /// The program counter, the stack pointer and the frame pointer; and the link register if any.
    #[inline(always)]
    pub fn position() -> ([usize; 3], Option<usize>) {
        let (pc, sp, fp);
        // SAFETY: it only copies registers.
        unsafe {
            std::arch::asm!("mov rdx, rbp", "mov rcx, rsp", "lea rax, [rip - 7]",
                out("rax") pc, out("rcx") sp, out("rdx") fp, options(nomem, preserves_flags));
        }
        ([pc, sp, fp], None)
    }

    pub const HAS_TABLES_FOR_SIGNALS: bool = true;
    /// `mov rax, 15; syscall`
    pub const SIGNAL_RETURN: [u8; 9] = [0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05];
    /// How far the context is above the stack pointer, once a handler has returned.
    pub const SIGNAL_CONTEXT: usize = 0;

    /// Where a `ucontext_t` has the register.
    pub fn place_in_context(register: u16) -> Option<usize> {
        use libc::*;
        const PLACES: [c_int; REGISTERS] = [
            REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8, REG_R9,
            REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
        ];
        let place = *PLACES.get(usize::from(register))? as usize;
        Some(offset_of!(ucontext_t, uc_mcontext.gregs) + 8 * place)
    }

    /// Where the function that `makecontext` has set up on this stack will return to.
    pub fn first_return_address(context: &libc::ucontext_t, stack: &[usize]) -> Option<usize> {
        let top = context.uc_mcontext.gregs[libc::REG_RSP as usize] as usize;
        (stack.get(top.checked_sub(stack.as_ptr().addr())? / 8)).copied()
    }

    pub fn without_signature(address: usize) -> usize {
        address
    }

    fn relative(end: usize, distance: [u8; 4]) -> usize {
        end.wrapping_add_signed(i32::from_le_bytes(distance) as isize)
    }

    /// The call, if any, with which these bytes end at `end`.
    pub fn call_before(code: [u8; 8], end: usize) -> Option<Target> {
        let is_indirect_call = |length: usize| match code.get(8 - length..) {
            Some(&[0xff, operand, ref rest @ ..]) if operand >> 3 & 7 == 2 => {
                let has_index = operand & 7 == 4;
                let has_no_base = has_index && rest.first().is_some_and(|it| it & 7 == 5);
                rest.len()
                    == match operand >> 6 {
                        0 if has_no_base => 5,
                        0 => usize::from(has_index),
                        1 => usize::from(has_index) + 1,
                        2 => usize::from(has_index) + 4,
                        _ => 0,
                    }
            }
            _ => false,
        };
        match code {
            [.., 0xe8, a, b, c, d] => Some(Target::At(relative(end, [a, b, c, d]))),
            [.., 0xff, 0x15, a, b, c, d] => Some(Target::StoredAt(relative(end, [a, b, c, d]))),
            _ => (2..8).any(is_indirect_call).then_some(Target::Unknown),
        }
    }

    /// Where the code at `start` leads, if it is an entry of a procedure linkage table.
    pub fn stub(code: [u8; 12], start: usize) -> Option<Target> {
        // `endbr64` and `bnd`
        let rest = code.strip_prefix(b"\xf3\x0f\x1e\xfa").unwrap_or(&code);
        let rest = rest.strip_prefix(b"\xf2").unwrap_or(rest);
        let (distance, rest) = rest.strip_prefix(b"\xff\x25")?.split_first_chunk()?;
        let end = start.wrapping_add(code.len() - rest.len());
        Some(Target::StoredAt(relative(end, *distance)))
    }

    /// Where the jumps in the code at `start` are, and where they lead. Other bytes may be taken for one.
    pub fn jumps(code: &[u8], start: usize) -> impl Iterator<Item = (usize, usize)> {
        (code.windows(5).enumerate()).filter_map(move |(offset, bytes)| {
            let at = start.wrapping_add(offset);
            match *bytes {
                [0xe9, a, b, c, d] => Some((at, relative(at.wrapping_add(5), [a, b, c, d]))),
                [0xeb, near, ..] => Some((at, at.wrapping_add_signed(2 + near as i8 as isize))),
                _ => None,
            }
        })
    }
}

#[cfg(target_arch = "aarch64")]
mod imp {
    use std::arch::asm;
    use std::mem::offset_of;

    use addr2line::gimli::Vendor;

    use super::Target;

    pub const VENDOR: Vendor = Vendor::AArch64;
    pub const REGISTERS: usize = 32;
    pub const FRAME_POINTER: u16 = 29;
    pub const RETURN_ADDRESS: u16 = 30;
    pub const STACK_POINTER: u16 = 31;
    pub const PROGRAM_COUNTER: u16 = 32;
    /// What a function keeps for its caller.
    pub const SAVED: [u16; 12] = [RETURN_ADDRESS, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29];
    /// Where assembly keeps its first stack pointer.
    pub const ANCHORS: [u16; 1] = [FRAME_POINTER];
    /// The most registers that one function's tables speak of.
    pub const MOST_RULES: usize = 40;
    pub const RED_ZONE: usize = 0;

    #[inline(always)]
    pub fn position() -> ([usize; 3], Option<usize>) {
        let (pc, sp, fp, link);
        // SAFETY: it only copies registers.
        unsafe {
            std::arch::asm!("mov x9, x30", "mov x10, x29", "mov x11, sp", "adr x12, .",
                out("x12") pc, out("x11") sp, out("x10") fp, out("x9") link,
                options(nomem, preserves_flags));
        }
        ([pc, sp, fp], Some(link))
    }

    /// The kernel's, where it has any, leave out most registers.
    pub const HAS_TABLES_FOR_SIGNALS: bool = false;
    /// `mov x8, 139; svc 0`
    pub const SIGNAL_RETURN: [u8; 8] = [0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4];
    /// How far the context is above the stack pointer, once a handler has returned.
    pub const SIGNAL_CONTEXT: usize = size_of::<libc::siginfo_t>();

    /// Where a `ucontext_t` has the register. The stack pointer and the counter follow the others.
    pub fn place_in_context(register: u16) -> Option<usize> {
        let first = offset_of!(libc::ucontext_t, uc_mcontext.regs);
        (register <= PROGRAM_COUNTER).then(|| first + 8 * usize::from(register))
    }

    /// Where the function that `makecontext` has set up on this stack will return to.
    pub fn first_return_address(context: &libc::ucontext_t, _: &[usize]) -> Option<usize> {
        Some(context.uc_mcontext.regs[30] as usize)
    }

    pub fn without_signature(mut address: usize) -> usize {
        // SAFETY: this is `xpaclri`, which does nothing without pointer authentication.
        unsafe { asm!("hint 7", inout("lr") address, options(pure, nomem, nostack)) };
        address
    }

    fn branch_target(at: usize, instruction: u32) -> usize {
        at.wrapping_add_signed(((instruction << 6) as i32 >> 4) as isize)
    }

    /// The call, if any, with which these bytes end at `end`.
    pub fn call_before(code: [u8; 8], end: usize) -> Option<Target> {
        match (u64::from_le_bytes(code) >> 32) as u32 {
            _ if !end.is_multiple_of(4) => None,
            bl if bl >> 26 == 0x25 => Some(Target::At(branch_target(end.wrapping_sub(4), bl))),
            blr => (blr & 0xfeff_f000 == 0xd63f_0000).then_some(Target::Unknown),
        }
    }

    /// Where the code leads, if it is an entry of a procedure linkage table.
    pub fn stub(code: [u8; 12], _: usize) -> Option<Target> {
        let is_adrp_x16 = |it: &[u8; 4]| u32::from_le_bytes(*it) & 0x9f00_001f == 0x9000_0010;
        (code.as_chunks().0.iter().take(2).any(is_adrp_x16)).then_some(Target::Unknown)
    }

    /// Where the jumps in the code at `start` are, and where they lead.
    pub fn jumps(code: &[u8], start: usize) -> impl Iterator<Item = (usize, usize)> {
        let instructions = code.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it));
        (instructions.enumerate().filter(|it| it.1 >> 26 == 5))
            .map(move |(index, b)| (start.wrapping_add(4 * index), b))
            .map(|(at, b)| (at, branch_target(at, b)))
    }
}
