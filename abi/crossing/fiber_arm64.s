//go:build !go1.27

#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// The other half is hb_switch, in the front's switch.S, which switches the stack pointer.

TEXT ·rest(SB), 0, $16-32
	NO_LOCAL_POINTERS
	MOVW code+8(FP), R0

answer:
	// Go saves R29 below the stack pointer, where a signal's frame may overwrite it.
	MOVD  f+0(FP), R3
	MOVD  Fiber_caller(R3), R29
	ADR   resume, R2
	STP   (g, R2), Fiber_goroutine(R3)
	MOVWU runtime·writeBarrier(SB), R1
	MOVD  24(R29), R30
	WORD  $0xd65f03c0 // ret, with no epilogue

resume:
	CBZ  R26, command
	MOVD (R26), R1
	CALL (R1)
	CBZ  R0, answer

return:
	MOVD R0, err_itable+16(FP)
	MOVD R1, err_data+24(FP)
	RET

command:
	SUB  $8, RSP, R29 // the runtime checks that it lies in this stack
	MOVD ZR, R1
	CMP  $1, R0
	BLT  return
	BGT  wake
	CALL runtime·entersyscall(SB)
	JMP  answer

wake:
	CALL runtime·exitsyscall(SB)
	JMP  answer
