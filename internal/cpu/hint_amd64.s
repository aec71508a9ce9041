#include "textflag.h"

// The assembler lacks this instruction.
#define PREFETCHW_AX BYTE $0x0f; BYTE $0x0d; BYTE $0x08
#define NEXT_LINE ADDQ $64, AX

// func Prefetch(address unsafe.Pointer)
TEXT ·Prefetch(SB), NOSPLIT, $0-8
	MOVQ address+0(FP), AX
	PREFETCHW_AX
	RET

// func prefetchStep(start unsafe.Pointer, offset uint64)
TEXT ·prefetchStep(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), AX
	ADDQ offset+8(FP), AX
	PREFETCHW_AX; NEXT_LINE
	PREFETCHW_AX; NEXT_LINE
	PREFETCHW_AX; NEXT_LINE
	PREFETCHW_AX
	RET

// func Relax()
TEXT ·Relax(SB), NOSPLIT, $0-0
	PAUSE
	RET

// func isAMD() bool
TEXT ·isAMD(SB), NOSPLIT, $0-1
	XORL  AX, AX
	CPUID
	CMPL  CX, $0x444d4163 // the last four letters of "AuthenticAMD"
	SETEQ ret+0(FP)
	RET
