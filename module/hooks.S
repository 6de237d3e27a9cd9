/* Part of module.o, which the wrappers link into each program and library. All is weak and hidden. */

#define LANDINGS 4096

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

/* Where tail calls return to: see src/sources/functions/landings.rs. Each is 16 bytes, and stands
   for the address at the same place in the table. It changes no register: the caller may rely on that. */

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
	/* DW_CFA_expression for the return address, in operations that Valgrind knows. The landing is at
	   rip & -16, and the last four of its first twelve bytes lead from there to its place in the table. */
	.cfi_escape 0x10, 16, 19
	.cfi_escape 0x80, 0, 0x09, 0xf0, 0x1a	/* breg16 0, const1s -16, and */
	.cfi_escape 0x23, 4, 0x06, 0x09, 32, 0x25	/* plus_uconst 4, deref, const1s 32, shr */
	.cfi_escape 0x80, 0, 0x09, 0xf0, 0x1a, 0x22	/* breg16 0, const1s -16, and, plus */
	.cfi_escape 0x23, 12			/* plus_uconst 12 */
	/* An unwinder looks up the byte before a return address. */
	.fill	16, 1, 0xcc
.Llandings:
	.set	.Lplace, 0
	.rept	LANDINGS
	call	*Tau_hook_landing@GOTPCREL(%rip)
	jmp	*.Ltable + .Lplace(%rip)
	.fill	4, 1, 0xcc
	.set	.Lplace, .Lplace + 8
	.endr
	.cfi_endproc
	.long	.Ltable - .Llandings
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
