# The hooks that GCC calls on x86-64. The wrappers hand this file to the assembler with each source,
# so an object links with any compiler, and runs with or without the runtime.
#
# Each hook goes through a slot that stays empty until the module's first constructor, since an
# ifunc resolver runs before anything can be called. No PLT is used: binding it changes registers.

# With -flto the assembler may be given this file twice.
	.ifndef	__tau_entry

	.macro	tau_hook name
	.p2align 4
	.weak	\name
	.hidden	\name
	.type	\name, @function
\name:
	.endm

	.macro	tau_bind target, slot
	.weak	\target
	movq	\target@GOTPCREL(%rip), %rax
	movq	%rax, \slot(%rip)
	.endm

	.pushsection .text.__tau_hooks, "axG", @progbits, __tau_entry, comdat
	.cfi_startproc
	tau_hook __tau_entry
	cmpq	$0, .Ltau_entry_slot(%rip)
	je	.Ltau_unbound
	jmp	*.Ltau_entry_slot(%rip)
	.size	__tau_entry, . - __tau_entry

	# It comes before a function's return, and before the jump of a tail call.
	tau_hook __return__
	cmpq	$0, .Ltau_return_slot(%rip)
	je	.Ltau_unbound
	movq	%rax, -8(%rsp)
	movq	(%rsp), %rax
	cmpb	$0xc3, (%rax)
	movq	-8(%rsp), %rax
	jne	.Ltau_no_plain_return
	jmp	*.Ltau_return_slot(%rip)
.Ltau_no_plain_return:
	jmp	*.Ltau_tail_call_slot(%rip)
.Ltau_unbound:
	ret
	.size	__return__, . - __return__

.Ltau_bind:
	endbr64
	tau_bind Tau_hook_tail_call, .Ltau_tail_call_slot
	tau_bind Tau_hook_return, .Ltau_return_slot
	tau_bind Tau_hook_entry, .Ltau_entry_slot
	# A weak reference takes nothing from -ltau. This one does, and otherwise libc satisfies it.
	movq	__cyg_profile_func_enter@GOTPCREL(%rip), %rax
	ret
	.cfi_endproc
	.popsection

	.pushsection .bss.__tau_hooks, "awG", @nobits, __tau_entry, comdat
	.p2align 3
.Ltau_entry_slot:
	.zero	8
.Ltau_return_slot:
	.zero	8
.Ltau_tail_call_slot:
	.zero	8
	.popsection

	.pushsection .init_array.00000, "awG", @init_array, __tau_entry, comdat
	.p2align 3
	.quad	.Ltau_bind
	.popsection

	.purgem	tau_hook
	.purgem	tau_bind
	.endif
