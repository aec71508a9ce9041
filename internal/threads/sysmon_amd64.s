#include "textflag.h"

// The kernel calls this as a C function, with the siginfo in SI.
TEXT setSlack<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ 24(SI), SI // si_value
	MOVL $29, DI    // PR_SET_TIMERSLACK
	MOVL $157, AX   // prctl
	SYSCALL
	RET

TEXT signalReturn<>(SB), NOSPLIT|NOFRAME, $0
	MOVL $15, AX // rt_sigreturn
	SYSCALL
	INT  $3

// func slackHandler() (handler, restorer uintptr)
TEXT ·slackHandler(SB), NOSPLIT, $0-16
	LEAQ setSlack<>(SB), AX
	MOVQ AX, handler+0(FP)
	LEAQ signalReturn<>(SB), AX
	MOVQ AX, restorer+8(FP)
	RET
