//go:build !go1.27

#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// The other half is hb_switch, in the front's switch.S. The runtime will not walk or move the stack of
// a function that writes SP, so those instructions are bytes. No Go code runs while SP is C's.

// mov %rsp, %rsi; lea -56(%rbp), %rsp; ret
#define RETURN_TO_C BYTE $0x48; BYTE $0x89; BYTE $0xe6; BYTE $0x48; BYTE $0x8d; BYTE $0x65; BYTE $0xc8; BYTE $0xc3

TEXT ·rest(SB), 0, $8-32
	NO_LOCAL_POINTERS
	MOVL code+8(FP), AX

answer:
	MOVQ f+0(FP), DI
	MOVQ R14, Fiber_Goroutine(DI)
	MOVQ Fiber_Caller(DI), BP
	MOVL runtime·writeBarrier(SB), DX
	BYTE $0x48; BYTE $0x8d; BYTE $0x0d; LONG $12 // lea 12(%rip), %rcx: the code after RETURN_TO_C
	MOVQ CX, Fiber_Resume(DI)
	RETURN_TO_C

	// BP stays C's, so the chain of frame pointers leads a debugger from the entry into the program.
	BYTE $0x48; BYTE $0x89; BYTE $0xf4 // mov %rsi, %rsp
	TESTQ DX, DX
	JZ    command
	CALL  (DX)
	TESTQ AX, AX
	JNZ   return
	MOVL  runtime·writeBarrier(SB), DX
	RETURN_TO_C

command:
	MOVQ TLS, CX // the keeper's thread has no goroutine of its own
	MOVQ R14, 0(CX)(TLS*1)
	LEAQ 8(SP), BP // the runtime checks that it lies in this stack
	XORL BX, BX
	CMPQ AX, $1
	JLT  return
	JGT  wake
	CALL runtime·entersyscall(SB)
	JMP  answer

wake:
	CALL runtime·exitsyscall(SB)
	JMP  answer

return:
	MOVQ AX, err_itable+16(FP)
	MOVQ BX, err_data+24(FP)
	RET
