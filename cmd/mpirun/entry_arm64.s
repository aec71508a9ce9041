#include "go_asm.h"
#include "textflag.h"

#define SYS_write 64
#define SYS_exit_group 94
#define SYS_getrlimit 163

// The stack must stay as the kernel made it, so the limits are read into the space below it.
TEXT ·entry(SB), NOSPLIT|NOFRAME, $0-0
	MOVD $·floors(SB), R9
	SUB  $16, RSP, R1

next:
	MOVD $-1, R2 // no limit, should the call fail
	MOVD R2, (R1)
	MOVD floor_resource(R9), R0
	MOVD $SYS_getrlimit, R8
	SVC
	MOVD (R1), R2
	MOVD floor_least(R9), R3
	CMP  R3, R2
	BLO  refuse
	ADD  $floor__size, R9
	MOVD floor_least(R9), R3
	CBNZ R3, next
	JMP  _rt0_arm64_linux(SB)

refuse:
	MOVD $2, R0
	MOVD floor_complaint(R9), R1
	MOVD (floor_complaint+8)(R9), R2
	MOVD $SYS_write, R8
	SVC
	MOVD $1, R0
	MOVD $SYS_exit_group, R8
	SVC
	RET
