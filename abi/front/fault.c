/* Takes the runtime's place as the handler of faults. One in the program's code goes where it
 * would have gone without MPI. One in the core's is nearly always a bad buffer, and is first
 * reported in the program's terms. */
#include "private.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static struct sigaction programs[NSIG];

static bool faulted_in_core(const siginfo_t *info, const ucontext_t *context)
{
#if defined(__x86_64__)
	uintptr_t pc = context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
	uintptr_t pc = context->uc_mcontext.pc;
#endif
	return info->si_code > 0 && pc - hb_loaded.code < hb_loaded.code_size;
}

static void pass_on(int signo, siginfo_t *info, void *context)
{
	struct sigaction action = programs[signo];
	bool sent = info->si_code <= 0;

	if (action.sa_handler == SIG_IGN && sent)
		return;
	if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
		/* A fault happens again on return, so a core file shows the instruction. */
		signal(signo, SIG_DFL);
		if (sent || signo == SIGTRAP)
			raise(signo);
		return;
	}
	if (action.sa_flags & SA_RESETHAND)
		programs[signo].sa_handler = SIG_DFL;
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(signo, info, context);
	else
		action.sa_handler(signo);
}

static void take(int signo, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = programs[signo];

	action.sa_sigaction = handler;
	action.sa_flags = (action.sa_flags & (SA_NODEFER | SA_RESTART)) | SA_SIGINFO | SA_ONSTACK;
	sigaction(signo, &action, NULL);
}

/* The runtime can't go on with a thread stopped in the middle of Go code, so another process
 * reads the debug information. If that fails, the address stands. */
static void describe(const void *caller, char *text, size_t size)
{
	char path[PATH_MAX + 16], pid[16];
	int ends[2];

	snprintf(text, size, "%p", caller);
	snprintf(path, sizeof path, "%s/describe", hb_loaded.directory);
	snprintf(pid, sizeof pid, "%d", getpid());
	if (pipe2(ends, O_CLOEXEC) != 0)
		return;
	pid_t child = vfork();
	if (child == 0) {
		dup2(ends[1], STDOUT_FILENO);
		execve(path, (char *[]){path, pid, text, NULL}, (char *[]){NULL});
		_exit(1);
	}
	close(ends[1]);
	ssize_t length = read(ends[0], text, size - 1);
	if (length > 0)
		text[length] = '\0';
	close(ends[0]);
	if (child > 0)
		waitpid(child, NULL, 0);
}

static void report(int signo, const void *address)
{
	const char *fault = signo == SIGBUS ? "bus error" : "segmentation fault";
	char caller[512];

	if (!hb_thread.frame) {
		hb_say("%s at address %p while a message moved in the background; "
		       "check that the buffers of pending operations are valid, and large enough", fault, address);
		return;
	}
	describe((const void *)(hb_thread.frame->caller & ~HB_FROM_FORTRAN), caller, sizeof caller);
	hb_say("%s at %s: %s at address %p; check that the buffers of this call and of pending operations "
	       "are valid, and large enough", hb_call_name(), caller, fault, address);
}

static void on_bad_address(int signo, siginfo_t *info, void *context)
{
	static __thread bool reported __attribute__((tls_model("initial-exec")));

	if (faulted_in_core(info, context) && !reported) {
		reported = true;
		report(signo, info->si_addr);
	}
	pass_on(signo, info, context);
}

#if defined(__x86_64__)

/* Go assumes that floating point never traps, but the core runs on threads that may have asked
 * for traps, and switching modes at every crossing would tax every program. So an instruction
 * of the core's that traps is run again, alone, with traps masked. */

enum { SINGLE_STEP = 0x100, TRAP_MASKS = 0x1f80, EXCEPTION_FLAGS = 0x3f };

static __thread struct {
	bool active;
	unsigned mxcsr;
} step __attribute__((tls_model("initial-exec")));

static void on_step(int signo, siginfo_t *info, void *context)
{
	mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;

	if (!step.active) {
		pass_on(signo, info, context);
		return;
	}
	step.active = false;
	machine->fpregs->mxcsr = step.mxcsr;
	machine->gregs[REG_EFL] &= ~SINGLE_STEP;
}

static void on_arithmetic(int signo, siginfo_t *info, void *context)
{
	mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;

	if (!faulted_in_core(info, context) || info->si_code == FPE_INTDIV) {
		pass_on(signo, info, context);
		return;
	}
	struct sigaction current;
	sigaction(SIGTRAP, NULL, &current);
	if (current.sa_sigaction != on_step) {
		programs[SIGTRAP] = current;
		take(SIGTRAP, on_step);
	}
	sigdelset(&((ucontext_t *)context)->uc_sigmask, SIGTRAP);
	unsigned mxcsr = machine->fpregs->mxcsr, trapping = ~mxcsr >> 7 & EXCEPTION_FLAGS;
	step.active = true;
	step.mxcsr = mxcsr & ~trapping;
	machine->fpregs->mxcsr |= TRAP_MASKS;
	machine->gregs[REG_EFL] |= SINGLE_STEP;
}

#else
#define on_arithmetic pass_on /* few arm64 processors can trap */
#endif

void hb_save_handlers(void)
{
	static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGPIPE, SIGURG};

	for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
		sigaction(signals[i], NULL, &programs[signals[i]]);
}

void hb_install_handlers(void)
{
	sigaction(SIGPIPE, &programs[SIGPIPE], NULL);
	sigaction(SIGURG, &programs[SIGURG], NULL);
	take(SIGFPE, on_arithmetic);
	if (getenv("HIGHBALL_GOTRACEBACK"))
		return; /* a developer wants the runtime's dump */
	take(SIGSEGV, on_bad_address);
	take(SIGBUS, on_bad_address);
}
