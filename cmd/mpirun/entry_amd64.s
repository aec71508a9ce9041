#include "go_asm.h"
#include "textflag.h"

#define SYS_write 1
#define SYS_getrlimit 97
#define SYS_exit_group 231

// The stack must stay as the kernel made it, so the limits are read into the space below it.
TEXT ·entry(SB), NOSPLIT|NOFRAME, $0-0
	LEAQ ·floors(SB), BX
	MOVQ SP, R8
	SUBQ $16, R8

next:
	MOVQ $-1, (R8) // no limit, should the call fail
	MOVQ floor_resource(BX), DI
	MOVQ R8, SI
	MOVL $SYS_getrlimit, AX
	SYSCALL
	MOVQ (R8), AX
	CMPQ AX, floor_least(BX)
	JCS  refuse
	ADDQ $floor__size, BX
	CMPQ floor_least(BX), $0
	JNE  next
	JMP  _rt0_amd64_linux(SB)

refuse:
	MOVL $2, DI
	MOVQ floor_complaint(BX), SI
	MOVQ (floor_complaint+8)(BX), DX
	MOVL $SYS_write, AX
	SYSCALL
	MOVL $1, DI
	MOVL $SYS_exit_group, AX
	SYSCALL
	RET
