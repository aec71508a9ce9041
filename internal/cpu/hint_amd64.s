#include "textflag.h"

// The assembler lacks this instruction.
#define PREFETCHW_AX BYTE $0x0f; BYTE $0x0d; BYTE $0x08

#define EACH_LINE(prefetch) \
	MOVQ start+0(FP), AX; \
	MOVQ bytes+8(FP), CX; \
next: \
	prefetch; \
	ADDQ $64, AX; \
	SUBQ $64, CX; \
	JGT  next; \
	RET

// func PrefetchToWrite(start unsafe.Pointer, bytes uint64)
TEXT ·PrefetchToWrite(SB), NOSPLIT, $0-16
	EACH_LINE(PREFETCHW_AX)

// func PrefetchToRead(start unsafe.Pointer, bytes uint64)
TEXT ·PrefetchToRead(SB), NOSPLIT, $0-16
	EACH_LINE(PREFETCHT0 (AX))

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
