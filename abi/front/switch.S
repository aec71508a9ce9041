/* Switches between a caller's stack and its fiber's. front.h describes the functions, and the Go side
 * is rest, in abi/crossing. */

/* The fields of struct hb_thread. */
#define SP 8
#define GOROUTINE 16
#define RESUME 24
#define CALLER 32

.macro function name
	.text
	.globl \name
	.hidden \name
	.type \name, %function
	.p2align 6
\name:	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

#if defined(__x86_64__)

#define SAVED 56 /* below the frame pointer: five registers, the thread, and the way back */

.macro open_frame
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
.endm

function hb_switch
	open_frame
	push %rbx; push %r12; push %r13; push %r14; push %r15; push %rdi
	.cfi_offset %rbx, -24; .cfi_offset %r12, -32; .cfi_offset %r13, -40; .cfi_offset %r14, -48; .cfi_offset %r15, -56
	mov %rbp, CALLER(%rdi)
	mov %rsi, %rax
	mov SP(%rdi), %rsi
	mov GOROUTINE(%rdi), %r14
	xorps %xmm15, %xmm15
	call *RESUME(%rdi)
	pop %rdi
	mov %rsi, SP(%rdi)
	pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
	.cfi_def_cfa %rsp, 8
	ret
end hb_switch

function hb_begin
	.cfi_undefined %rip
	mov %rsi, %rsp
	mov %rdi, %rbx
	call *%rax
	mov CALLER(%rbx), %rbp
	lea -SAVED(%rbp), %rsp
	ret
end hb_begin

function hb_invoke
	open_frame
	test %rdx, %rdx
	jz 1f
	lea -SAVED(%rdx), %rsp
1:	and $-16, %rsp
	mov %rdi, %r11
	mov %rsi, %rax
	push %rax; push 48(%rax)
	mov (%rax), %rdi; mov 8(%rax), %rsi; mov 16(%rax), %rdx; mov 24(%rax), %rcx; mov 32(%rax), %r8; mov 40(%rax), %r9
	call *%r11
	leave
	.cfi_def_cfa %rsp, 8
	ret
end hb_invoke

#elif defined(__aarch64__)

.macro open_frame size
	stp x29, x30, [sp, -\size]!
	mov x29, sp
	.cfi_def_cfa x29, \size
	.cfi_offset x29, -\size
	.cfi_offset x30, 8 - \size
.endm

.macro close_frame size
	mov sp, x29
	ldp x29, x30, [sp], \size
	.cfi_def_cfa sp, 0
	.cfi_restore x29, x30
	ret
.endm

.macro registers move
	\move x19, x20, [x29, 32]; \move x21, x22, [x29, 48]; \move x23, x24, [x29, 64]
	\move x25, x26, [x29, 80]; \move x27, x28, [x29, 96]
	\move d8, d9, [x29, 112]; \move d10, d11, [x29, 128]; \move d12, d13, [x29, 144]; \move d14, d15, [x29, 160]
.endm

function hb_switch
	open_frame 176
	registers stp
	adr x3, 1f
	stp x0, x3, [x29, 16] /* the thread, and the way back */
	str x29, [x0, CALLER]
	ldp x3, x28, [x0, SP]
	ldr x4, [x0, RESUME]
	mov x26, x2
	mov x0, x1
	mov sp, x3
	blr x4
1:	ldr x2, [x29, 16]
	mov x3, sp
	str x3, [x2, SP]
	registers ldp
	close_frame 176
end hb_switch

function hb_begin
	.cfi_undefined x30
	mov x1, x0
	ldr x19, [x29, 16]
	mov x0, x19
	blr x1
	ldr x29, [x19, CALLER]
	ldr x30, [x29, 24]
	ret
end hb_begin

function hb_invoke
	open_frame 16
	cbz x2, 1f
	mov sp, x2
1:	mov x16, x0
	ldr x6, [x1, 48]; ldp x4, x5, [x1, 32]; ldp x2, x3, [x1, 16]; ldp x0, x1, [x1]
	blr x16
	close_frame 16
end hb_invoke

#endif

	.section .note.GNU-stack, "", %progbits
