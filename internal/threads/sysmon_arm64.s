#include "textflag.h"

// The kernel calls this as a C function, with the siginfo in R1.
TEXT setSlack<>(SB), NOSPLIT|NOFRAME, $0
	MOVD 24(R1), R1 // si_value
	MOVD $29, R0    // PR_SET_TIMERSLACK
	MOVD $167, R8   // prctl
	SVC
	RET

TEXT signalReturn<>(SB), NOSPLIT|NOFRAME, $0
	MOVD $139, R8 // rt_sigreturn
	SVC
	UNDEF

// func slackHandler() (handler, restorer uintptr)
TEXT ·slackHandler(SB), NOSPLIT, $0-16
	MOVD $setSlack<>(SB), R0
	MOVD R0, handler+0(FP)
	MOVD $signalReturn<>(SB), R0
	MOVD R0, restorer+8(FP)
	RET
