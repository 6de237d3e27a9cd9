/* Part of module.o, which the wrappers link into each program and library. All is weak and hidden. */

#define LANDINGS 8192

	.macro	function name
	.p2align 4
	.weak	\name
	.hidden	\name
	.type	\name, %function
\name:
	.endm

/* The hooks of -finstrument-functions. Each goes through a slot that stays empty until the module's
   first constructor, since an ifunc resolver runs before anything can be called. */

#ifdef __x86_64__
	.macro	hook name
	function \name
	endbr64
	movq	.L\name(%rip), %rax
	testq	%rax, %rax
	jz	1f
	jmp	*%rax
1:	ret
	.endm

	.macro	bind name
	movq	__wrap_\name@GOTPCREL(%rip), %rax
	movq	%rax, .L\name(%rip)
	.endm
#else
	.macro	hook name
	function \name
	adrp	x16, .L\name
	ldr	x16, [x16, :lo12:.L\name]
	cbz	x16, 1f
	br	x16
1:	ret
	.endm

	.macro	bind name
	adrp	x0, :got:__wrap_\name
	ldr	x0, [x0, :got_lo12:__wrap_\name]
	adrp	x1, .L\name
	str	x0, [x1, :lo12:.L\name]
	.endm
#endif

	.text
	.cfi_startproc
	.irp	name, __cyg_profile_func_enter, __cyg_profile_func_exit
	hook	\name
	.size	\name, . - \name
	.endr
	function __tau_bind
	bind	__cyg_profile_func_exit
	bind	__cyg_profile_func_enter
	ret
	.size	__tau_bind, . - __tau_bind
	.cfi_endproc

	.section .init_array.00000, "aw", %init_array
	.p2align 3
	.quad	__tau_bind

	.bss
	.p2align 3
.L__cyg_profile_func_enter:
	.zero	8
.L__cyg_profile_func_exit:
	.zero	8

/* Where tail calls return to: see src/sources/functions/landings.rs. Each is eight bytes, and stands
   for the address at the same place in the table. */

#ifdef __x86_64__
.Ltable:
	.zero	8 * LANDINGS

	.text
	function __tau_landings
	.cfi_startproc
	/* The frame is empty, but an unwinder tells frames apart by their tops. So the top is said to be a
	   word higher, and the caller's stack pointer is given apart: DW_CFA_val_offset rsp, -8. */
	.cfi_def_cfa %rsp, 8
	.cfi_escape 0x14, 7, 1
	/* DW_CFA_expression for the return address. The landing is at rip & -8, and its call leads to
	   .Lland. Before that lies the distance to the table. */
	.cfi_escape 0x10, 16, 17
	.cfi_escape 0x80, 0, 0x09, 0xf8, 0x1a	/* breg16 0, const1s -8, and */
	.cfi_escape 0x12, 0x12, 0x23, 1, 0x94, 4	/* dup, dup, plus_uconst 1, deref_size 4 */
	.cfi_escape 0x22, 0x23, 1, 0x94, 4	/* plus, plus_uconst 1, deref_size 4 */
	.cfi_escape 0x22			/* plus */
	/* An unwinder looks up the byte before a return address. */
	.fill	8, 1, 0xcc
.Llandings:
	.rept	LANDINGS
	call	.Lland
	jmp	*%r11
	.endr
	.cfi_endproc
	.long	.Ltable - .Llandings
.Lland:
	.cfi_startproc
	movq	(%rsp), %r11
	movl	.Lland - 4(%rip), %ecx
	movq	-5(%r11, %rcx), %r11
	jmp	*Tau_hook_landing@GOTPCREL(%rip)
	.cfi_endproc
	.size	__tau_landings, . - __tau_landings
#endif

/* It also tells the runtime that the wrappers have built the module. */
	.section .note.tau, "a", %note
	.p2align 2
	.long	4, 8, 3
	.asciz	"TAU"
#ifdef __x86_64__
	.long	.Llandings - ., LANDINGS
#else
	.long	0, 0
#endif

	.section .note.GNU-stack, "", %progbits
