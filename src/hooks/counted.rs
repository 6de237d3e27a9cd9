//! The calls of a throttled function, which are the most frequent of all. For GCC's hooks, saving
//! every register would cost more than counting does. So on x86-64 the quick path of such a call is
//! done again here, with a few. Whatever is unusual goes on to `$otherwise`.
//!
//! The registers wait below the stack pointer, which a signal leaves alone. Unless a hook `$is_bare`,
//! it has the function in `rdi` and its return address in `rsi`, and may change both.

use std::arch::naked_asm;

use super::{bare, functions};
use crate::measure::probe::layout::{edge, frame, recorder, timer};
use crate::sources::functions::bare::{call_layout as call, site_layout as site};
use crate::sys::arch::WORD_OFFSET;

/// The lines start with the recorder in `rax` and its top frame in `rcx`. If they give up, they
/// leave `rsi` and `rdi` as they found them.
macro_rules! hook {
    ($name:ident, $is_bare:literal, $otherwise:path, [$($line:literal,)*] $($operands:tt)*) => {
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        pub extern "C" fn $name() {
            naked_asm!(
                ".cfi_startproc",
                "mov [rsp - 8], rax",
                "mov [rsp - 16], rcx",
                // The recorder, marked, and its top frame.
                "mov rax, [rip + {word_offset}]",
                "test rax, rax",
                "jz 9f",
                "mov rax, fs:[rax]",
                "cmp qword ptr [rax], 0",
                "jne 9f",
                "mov [rax], rsp",
                "mov rcx, [rax + {top}]",
                "cmp rcx, [rax + {limit}]",
                "jae 8f",
                "mov [rsp - 24], rdx",
                $($line,)*
                "7:",
                "mov rdx, [rsp - 24]",
                "8:",
                "mov qword ptr [rax], 0",
                "9:",
                "mov rcx, [rsp - 16]",
                "mov rax, [rsp - 8]",
                "jmp {otherwise}",
                ".cfi_endproc",
                otherwise = sym $otherwise,
                is_bare = const $is_bare as u8,
                word_offset = sym WORD_OFFSET,
                top = const recorder::TOP,
                limit = const recorder::LIMIT,
                calls = const recorder::FUNCTIONS,
                frame = const frame::BYTES,
                key = const frame::KEY,
                edge = const frame::EDGE,
                child_calls = const frame::CHILD_CALLS,
                child_ticks = const frame::CHILD_TICKS,
                untimed = const frame::UNTIMED,
                top_call = const call::TOP,
                floor = const call::FLOOR,
                call = const call::BYTES,
                call_timer = const call::TIMER,
                call_frame = const call::FRAME,
                call_function = const call::FUNCTION,
                $($operands)*
            );
        }
    };
}

macro_rules! entry {
    ($name:ident, $is_bare:literal, $otherwise:path) => {
        hook!($name, $is_bare, $otherwise,
            [
                // The last call from the same caller was untimed too.
                "mov edx, [rcx + {frame} + {key}]",
                "and edx, {kind_bits}",
                "cmp edx, {untimed}",
                "jne 7f",
                "mov [rsp - 32], rsi",
                "mov [rsp - 40], rdi",
                // The site, if it is in its first place, and its timer, if that runs.
                "mov rdi, [rsp]",
                "movabs rdx, {golden_ratio}",
                "imul rdx, rdi",
                "shr rdx, 32",
                "and rdx, [rip + {site_mask}]",
                "shl rdx, {site_shift}",
                "add rdx, [rip + {sites}]",
                "cmp rdi, [rdx + {site_address}]",
                "jne 6f",
                ".if !{is_bare}",
                "mov rdi, [rsp - 40]",
                "cmp rdi, [rdx + {site_function}]",
                "jne 6f",
                ".endif",
                "mov rsi, [rdx + {site_timer}]",
                "test rsi, rsi",
                "jz 6f",
                "mov rdi, [rsi + {timer_mask}]",
                "test rdi, [rip + {groups}]",
                "jz 6f",
                "lea rdi, [rsi + {untimed}]",
                "cmp rdi, [rcx + {frame} + {key}]",
                "jne 3f",
                // The call, if it is plainly inside the last one.
                "2:",
                "mov edx, [rdx + {site_frame_bytes}]",
                "lea rdx, [rsp + rdx + 8]",
                "mov rcx, [rax + {calls}]",
                "test rcx, rcx",
                "jz 6f",
                "cmp rdx, [rcx + {floor}]",
                "jb 6f",
                "mov rdi, [rcx + {top_call}]",
                "cmp rdx, [rdi + {call_frame}]",
                "jae 6f",
                "cmp rdi, [rcx + {last_call}]",
                "jae 6f",
                "add rdi, {call}",
                "mov [rdi + {call_timer}], rsi",
                "mov [rdi + {call_frame}], rdx",
                "mov rdx, [rsp]",
                "mov [rdi + {call_site}], rdx",
                ".if {is_bare}",
                "mov qword ptr [rdi + {call_function}], 0",
                ".else",
                "mov rdx, [rsp - 40]",
                "mov [rdi + {call_function}], rdx",
                "mov rdx, [rsp - 32]",
                "mov [rdi + {call_returns_to}], rdx",
                ".endif",
                "mov [rcx + {top_call}], rdi",
                "mov rcx, [rax + {top}]",
                "add rcx, {frame}",
                "xor edx, edx",
                "mov [rcx + {child_calls}], rdx",
                "mov [rcx + {child_ticks}], rdx",
                "mov [rax + {top}], rcx",
                "mov [rax], rdx",
                ".if {is_bare}",
                "mov rdi, [rsp - 40]",
                "mov rsi, [rsp - 32]",
                "mov rdx, [rsp - 24]",
                "mov rcx, [rsp - 16]",
                "mov rax, [rsp - 8]",
                ".endif",
                "ret",
                // The frame is another function's. It is filled anew if this one's last call began there.
                "3:",
                "mov [rsp - 48], r8",
                "mov rdi, [rcx + {edge}]",
                "mov rdi, [rdi + {edge_to}]",
                "mov r8d, [rsi + {timer_hash}]",
                "and r8d, [rdi + {children_mask}]",
                "mov rdi, [rdi + {children}]",
                "mov rdi, [rdi + 8 * r8]",
                "test rdi, rdi",
                "jz 5f",
                "cmp rsi, [rdi + {edge_timer}]",
                "jne 5f",
                "cmp qword ptr [rdi + {edge_extra}], 0",
                "je 5f",
                "mov r8, [rdi + {edge_to}]",
                "mov r8, [r8 + {node_slot}]",
                "mov r8, [r8 + {slot_place}]",
                "sub r8, rcx",
                "cmp r8, {frame} + {untimed}",
                "jne 5f",
                "mov qword ptr [rcx + {frame} + {key}], {no_key}",
                "mov qword ptr [rcx + 2 * {frame} + {key}], {no_key}",
                "mov [rcx + {frame} + {edge}], rdi",
                "mov qword ptr [rcx + {frame} + {context}], 0",
                "lea rdi, [rsi + {untimed}]",
                "mov [rcx + {frame} + {key}], rdi",
                "mov r8, [rsp - 48]",
                "jmp 2b",
                "5:",
                "mov r8, [rsp - 48]",
                "6:",
                "mov rdi, [rsp - 40]",
                "mov rsi, [rsp - 32]",
            ]
            context = const frame::CONTEXT,
            kind_bits = const frame::KIND_BITS,
            no_key = const frame::NO_KEY,
            groups = sym timer::ENABLED_GROUPS,
            timer_mask = const timer::MASK,
            timer_hash = const timer::HASH,
            edge_timer = const edge::TIMER,
            edge_to = const edge::TO,
            edge_extra = const edge::EXTRA,
            children = const edge::NODE_BUCKETS,
            children_mask = const edge::NODE_MASK,
            node_slot = const edge::NODE_SLOT,
            slot_place = const edge::SLOT_PLACE,
            sites = sym site::SLOTS,
            site_mask = sym site::MASK,
            golden_ratio = const site::GOLDEN_RATIO,
            site_shift = const site::SHIFT,
            site_address = const site::ADDRESS,
            site_function = const site::FUNCTION,
            site_timer = const site::TIMER,
            site_frame_bytes = const site::FRAME_BYTES,
            last_call = const call::LAST,
            call_site = const call::SITE,
            call_returns_to = const call::RETURNS_TO,
        );
    };
}

macro_rules! exit {
    ($name:ident, $is_bare:literal, $otherwise:path) => {
        hook!($name, $is_bare, $otherwise,
            [
                "mov [rsp - 32], rsi",
                // The top frame is the innermost call's, and untimed.
                "mov rdx, [rax + {calls}]",
                "test rdx, rdx",
                "jz 6f",
                "mov rsi, [rdx + {top_call}]",
                "mov rsi, [rsi + {call_timer}]",
                "add rsi, {untimed}",
                "cmp rsi, [rcx + {key}]",
                "jne 6f",
                // That call is the one that returns.
                "mov rsi, [rdx + {top_call}]",
                ".if {is_bare}",
                "mov rsi, [rsi + {call_frame}]",
                "sub rsi, rsp",
                "cmp rsi, 16",
                "jne 6f",
                ".else",
                "cmp rdi, [rsi + {call_function}]",
                "jne 6f",
                "cmp rsp, [rdx + {floor}]",
                "jb 6f",
                "mov rsi, [rsi + {call_frame}]",
                "sub rsi, rsp",
                "cmp rsi, 8",
                "jle 3f",
                ".endif",
                "2:",
                "sub rcx, {frame}",
                "mov [rax + {top}], rcx",
                "sub qword ptr [rdx + {top_call}], {call}",
                "mov rdx, [rcx + {frame} + {edge}]",
                "inc qword ptr [rdx + {edge_calls}]",
                "inc qword ptr [rcx + {child_calls}]",
                "mov rsi, [rcx + {frame} + {child_ticks}]",
                "add [rdx + {edge_ticks}], rsi",
                "add [rcx + {child_ticks}], rsi",
                "mov qword ptr [rax], 0",
                ".if {is_bare}",
                "mov rsi, [rsp - 32]",
                "mov rdx, [rsp - 24]",
                "mov rcx, [rsp - 16]",
                "mov rax, [rsp - 8]",
                ".endif",
                "ret",
                // The function may have given up its frame, and jumped here.
                "3:",
                "jne 6f",
                "mov rsi, [rsp]",
                "cmp rsi, [rsp - 32]",
                "je 2b",
                "6:",
                "mov rsi, [rsp - 32]",
            ]
            edge_calls = const edge::CALLS,
            edge_ticks = const edge::TICKS,
        );
    };
}

entry!(Tau_hook_entry, true, bare::entry);
exit!(Tau_hook_return, true, bare::exit);
entry!(__cyg_profile_func_enter, false, functions::entry);
exit!(__cyg_profile_func_exit, false, functions::exit);
entry!(__wrap___cyg_profile_func_enter, false, functions::entry);
exit!(__wrap___cyg_profile_func_exit, false, functions::exit);
