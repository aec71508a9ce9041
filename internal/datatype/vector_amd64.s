#include "go_asm.h"
#include "textflag.h"

// The gathers use broadcasts and blends, because the gather instructions are microcoded on many processors.

// FOUR8 loads four 8-byte words into y and steps past them. AX is the stride, and BX three strides.
#define FOUR8(y) \
	VPBROADCASTQ (SI), y; \
	VPBROADCASTQ (SI)(AX*1), Y2; \
	VPBROADCASTQ (SI)(AX*2), Y3; \
	VPBROADCASTQ (SI)(BX*1), Y4; \
	VPBLENDD     $0x0c, Y2, y, y; \
	VPBLENDD     $0xc0, Y4, Y3, Y3; \
	VPBLENDD     $0xf0, Y3, y, y; \
	LEAQ         (SI)(AX*4), SI

// FOUR4 is FOUR8 for 4-byte words.
#define FOUR4(x) \
	VPBROADCASTD (SI), x; \
	VPBROADCASTD (SI)(AX*1), X2; \
	VPBROADCASTD (SI)(AX*2), X3; \
	VPBROADCASTD (SI)(BX*1), X4; \
	VPBLENDD     $0x2, X2, x, x; \
	VPBLENDD     $0x8, X4, X3, X3; \
	VPBLENDD     $0xc, X3, x, x; \
	LEAQ         (SI)(AX*4), SI

// ARGUMENTS loads those of a gather or a scatter, and three strides in BX.
#define ARGUMENTS \
	MOVQ dst+0(FP), DI; \
	MOVQ src+8(FP), SI; \
	MOVQ stride+16(FP), AX; \
	MOVQ groups+24(FP), CX; \
	LEAQ (AX)(AX*2), BX

#define GATHER(four, first, second, size) \
	ARGUMENTS; \
loop: \
	four(first); \
	four(second); \
	VMOVDQU first, (DI); \
	VMOVDQU second, (4*size)(DI); \
	ADDQ    $(8*size), DI; \
	DECQ    CX; \
	JG      loop

// func gather8(dst, src unsafe.Pointer, stride, groups int)
TEXT ·gather8(SB), NOSPLIT, $0-32
	GATHER(FOUR8, Y0, Y1, 8)
	VZEROUPPER
	RET

// func gather4(dst, src unsafe.Pointer, stride, groups int)
TEXT ·gather4(SB), NOSPLIT, $0-32
	GATHER(FOUR4, X0, X1, 4)
	RET

// TWO16 is FOUR8 for two 16-byte words. x is the lower half of y.
#define TWO16(x, y) \
	VMOVDQU     (SI), x; \
	VINSERTI128 $1, (SI)(AX*1), y, y; \
	LEAQ        (SI)(AX*2), SI

// func gather16(dst, src unsafe.Pointer, stride, groups int)
TEXT ·gather16(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ stride+16(FP), AX
	MOVQ groups+24(FP), CX

loop:
	TWO16(X0, Y0)
	TWO16(X1, Y1)
	TWO16(X2, Y2)
	TWO16(X3, Y3)
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VMOVDQU Y2, 64(DI)
	VMOVDQU Y3, 96(DI)
	ADDQ    $128, DI
	DECQ    CX
	JG      loop
	VZEROUPPER
	RET

// SPREAD stores the next four words of size bytes, and steps past them.
#define SPREAD(move, register, size) \
	PREFETCHT0 const_streamAhead(SI); \
	move       (SI), register; \
	move       register, (DI); \
	move       (size)(SI), register; \
	move       register, (DI)(AX*1); \
	move       (2*size)(SI), register; \
	move       register, (DI)(AX*2); \
	move       (3*size)(SI), register; \
	move       register, (DI)(BX*1); \
	ADDQ       $(4*size), SI; \
	LEAQ       (DI)(AX*4), DI

#define SCATTER(move, register, size) \
	ARGUMENTS; \
loop: \
	SPREAD(move, register, size); \
	SPREAD(move, register, size); \
	DECQ CX; \
	JG   loop; \
	RET

// func scatter4(dst, src unsafe.Pointer, stride, groups int)
TEXT ·scatter4(SB), NOSPLIT, $0-32
	SCATTER(MOVL, DX, 4)

// func scatter8(dst, src unsafe.Pointer, stride, groups int)
TEXT ·scatter8(SB), NOSPLIT, $0-32
	SCATTER(MOVQ, DX, 8)

// func scatter16(dst, src unsafe.Pointer, stride, groups int)
TEXT ·scatter16(SB), NOSPLIT, $0-32
	SCATTER(MOVOU, X0, 16)

// NEXT steps to the next block, and goes to label if there is one.
#define NEXT(label) \
	ADDQ R8, DI; \
	ADDQ R9, SI; \
	DECQ CX; \
	JG   label

// MOVE64 copies the 64 bytes that lie some way after index in the block.
#define MOVE64(way, index) \
	VMOVDQU (way)(SI)(index*1), Y0; \
	VMOVDQU (way+32)(SI)(index*1), Y1; \
	VMOVDQU Y0, (way)(DI)(index*1); \
	VMOVDQU Y1, (way+32)(DI)(index*1)

// func copyVectors(dst, src unsafe.Pointer, dstStride, srcStride, size, count, ahead int)
// The last piece of a block ends where the block does, and may overlap the one before.
TEXT ·copyVectors(SB), NOSPLIT, $0-56
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ dstStride+16(FP), R8
	MOVQ srcStride+24(FP), R9
	MOVQ size+32(FP), DX
	MOVQ count+40(FP), CX
	MOVQ ahead+48(FP), R10
	XORL AX, AX
	CMPQ DX, $128
	JG   long
	CMPQ DX, $64
	JG   four

	PCALIGN $32
two:
	PREFETCHT0 (SI)(R10*1)
	VMOVDQU (SI), Y0
	VMOVDQU -32(SI)(DX*1), Y1
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, -32(DI)(DX*1)
	NEXT(two)
	VZEROUPPER
	RET

four:
	PREFETCHT0 (SI)(R10*1)
	PREFETCHT0 64(SI)(R10*1)
	MOVE64(0, AX)
	MOVE64(-64, DX)
	NEXT(four)
	VZEROUPPER
	RET

long:
	LEAQ -64(DX), BX

block:
	// After the first store, the rest are aligned, so that none is split between two cache lines.
	VMOVDQU (SI), Y0
	VMOVDQU Y0, (DI)
	MOVQ    DI, AX
	NOTQ    AX
	ANDQ    $31, AX
	INCQ    AX
	LEAQ    (SI)(R10*1), R11

	PCALIGN $32
middle:
	PREFETCHT0 (R11)(AX*1)
	MOVE64(0, AX)
	ADDQ $64, AX
	CMPQ AX, BX
	JL   middle
	PREFETCHT0 (R11)(BX*1)
	MOVE64(0, BX)
	NEXT(block)
	VZEROUPPER
	RET

// func permuteRecords(dst, src unsafe.Pointer, dstStride, srcStride, count int, stored, loaded uint64, from *[64]byte)
TEXT ·permuteRecords(SB), NOSPLIT, $0-64
	MOVQ     dst+0(FP), DI
	MOVQ     src+8(FP), SI
	MOVQ     dstStride+16(FP), R8
	MOVQ     srcStride+24(FP), R9
	MOVQ     count+32(FP), CX
	KMOVQ    stored+40(FP), K1
	KMOVQ    loaded+48(FP), K2
	MOVQ     from+56(FP), AX
	VMOVDQU8 (AX), Z16

record:
	VMOVDQU8.Z (SI), K2, Z17
	VPERMB     Z17, Z16, Z17
	VMOVDQU8   Z17, K1, (DI)
	NEXT(record)
	RET
