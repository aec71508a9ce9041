#include "textflag.h"

// func copyString(dst, src *byte, n int)
TEXT ·copyString(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	REP; MOVSB
	RET

// These registers need no VZEROUPPER.
#define FOUR(from, to) \
	VMOVDQU64 (from), Z16; \
	VMOVDQU64 64(from), Z17; \
	VMOVDQU64 128(from), Z18; \
	VMOVDQU64 192(from), Z19; \
	VMOVDQU64 Z16, (to); \
	VMOVDQU64 Z17, 64(to); \
	VMOVDQU64 Z18, 128(to); \
	VMOVDQU64 Z19, 192(to)

// func copyWide(dst, src *byte, n int)
TEXT ·copyWide(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	CMPQ CX, $256
	JA   long
	VMOVDQU64 (SI), Z16
	VMOVDQU64 -64(SI)(CX*1), Z19
	CMPQ CX, $128
	JBE  ends
	VMOVDQU64 64(SI), Z17
	VMOVDQU64 -128(SI)(CX*1), Z18
	VMOVDQU64 Z17, 64(DI)
	VMOVDQU64 Z18, -128(DI)(CX*1)

ends:
	VMOVDQU64 Z19, -64(DI)(CX*1)
	VMOVDQU64 Z16, (DI)
	RET

long:
	LEAQ -256(DI)(CX*1), BX
	LEAQ -256(SI)(CX*1), DX

	// After the first vector, stores fill whole lines.
	VMOVDQU64 (SI), Z20
	VMOVDQU64 Z20, (DI)
	SUBQ      DI, SI
	ORQ       $63, DI
	INCQ      DI
	ADDQ      DI, SI
	CMPQ      DI, BX
	JAE       last

next:
	FOUR(SI, DI)
	ADDQ $256, SI
	ADDQ $256, DI
	CMPQ DI, BX
	JB   next

last:
	FOUR(DX, BX)
	RET
