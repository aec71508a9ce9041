/* Switches between a caller's stack and its fiber's. front.h describes the functions, and the Go side
 * is rest, in abi/crossing. */

#ifdef __x86_64__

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

#endif

	.section .note.GNU-stack, "", %progbits
