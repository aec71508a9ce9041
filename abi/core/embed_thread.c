/* Keeps the program's signals, floating-point traps and timers apart from the runtime's
 * threads. The linker sends the runtime's calls of pthread_create here. */
#define _GNU_SOURCE
#include "embed.h"

#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Sysmon naps for 20 us at a time, and on a rank bound to one core every nap's end takes the
 * core from the program. Slack stretches the naps. It is the second thread that the runtime
 * starts, after its main one. The others run our timers, and get the kernel's usual slack. */
enum { SYSMON = 2, SYSMON_SLACK_NS = 25 * 1000 * 1000, USUAL_SLACK_NS = 50 * 1000 };

/* When the runtime adopts a thread it unblocks SIGCHLD, SIGPROF and SIGRTMIN, and offers no hook
 * afterwards. But it unblocks SIGSTKFLT too, which Linux never sends. One left pending on the
 * thread is delivered at that instant, ahead of any signal for the process, and its handler
 * chooses the mask with which the thread goes on. */
enum { REBLOCK = SIGSTKFLT };

static void reblock(int signo, siginfo_t *info, void *context)
{
	static const int unblocked[] = {SIGCHLD, SIGPROF, SIGURG};
	sigset_t *mask = &((ucontext_t *)context)->uc_sigmask;

	if (info->si_code != SI_TKILL || info->si_pid != getpid()) {
		signal(signo, SIG_DFL);
		raise(signo);
		return;
	}
	for (size_t i = 0; i < sizeof unblocked / sizeof *unblocked; i++)
		sigaddset(mask, unblocked[i]);
	sigaddset(mask, SIGRTMIN);
}

static bool is_standard_descriptor_closed(void)
{
	return fcntl(STDIN_FILENO, F_GETFD) < 0 || fcntl(STDOUT_FILENO, F_GETFD) < 0 || fcntl(STDERR_FILENO, F_GETFD) < 0;
}

/* A debugger would stop at every REBLOCK. */
static bool traced(void)
{
	static atomic_bool latest;
	char status[1024];

	if (is_standard_descriptor_closed()) /* the file would take its number */
		return latest;
	int fd = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return latest;
	ssize_t length = read(fd, status, sizeof status - 1);
	close(fd);
	status[length > 0 ? length : 0] = '\0';
	return latest = strstr(status, "TracerPid:") && !strstr(status, "TracerPid:\t0\n");
}

/* Call with every signal blocked, on a thread that the runtime is about to adopt. */
void hb_keep_signals_blocked(void)
{
	struct sigaction action;

	sigaction(REBLOCK, NULL, &action);
	if (action.sa_handler == SIG_DFL) {
		action = (struct sigaction){.sa_sigaction = reblock, .sa_flags = SA_SIGINFO | SA_ONSTACK};
		sigfillset(&action.sa_mask);
		sigaction(REBLOCK, &action, NULL);
	}
	if (action.sa_sigaction == reblock && !traced())
		raise(REBLOCK);
}

/* The runtime calls through this, unless it is null, to give up the goroutine of a thread that ends.
 * In a forked child that would wait for ever: for a hot fiber to stop, or for a lock that another thread held. */
extern void (*x_crosscall2_ptr)(void (*)(void *), void *, int, size_t);

static void leave_runtime(void) { x_crosscall2_ptr = NULL; }

__attribute__((constructor)) static void watch_for_forks(void) { pthread_atfork(NULL, NULL, leave_runtime); }

/* Package threads knows ours by this. */
#define NAME "highball/mpi"

void hb_borrow_thread(struct hb_identity *programs)
{
	static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGTRAP}; /* the front handles them */
	sigset_t others;

	sigfillset(&others);
	for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
		sigdelset(&others, faults[i]);
	pthread_sigmask(SIG_BLOCK, &others, &programs->mask);
	prctl(PR_GET_NAME, programs->name);
	prctl(PR_SET_NAME, NAME);
}

void hb_return_thread(const struct hb_identity *programs)
{
	prctl(PR_SET_NAME, programs->name);
	pthread_sigmask(SIG_SETMASK, &programs->mask, NULL);
}

struct start {
	void *(*run)(void *);
	void *argument;
	unsigned long slack;
};

/* The runtime also starts threads from a caller's, so nothing can be left to inheritance. */
static void *start_thread(void *boxed)
{
	struct start start = *(struct start *)boxed;

	free(boxed);
	prctl(PR_SET_NAME, NAME);
	prctl(PR_SET_TIMERSLACK, start.slack);
	fesetenv(FE_DFL_ENV);
	hb_release_tls();
	hb_keep_signals_blocked();
	return start.run(start.argument);
}

/* Starts a thread of ours for the front, if that can be done at once. */
void hb_start_helper(void *(*run)(void *))
{
	struct start *start = malloc(sizeof *start);
	sigset_t all, mask;
	pthread_t thread;

	if (!start)
		return;
	*start = (struct start){run, NULL, USUAL_SLACK_NS};
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	if (hb_start_thread(&thread, HB_THREAD_STACK, start_thread, start) != 0)
		free(start);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* A shortage may pass, as when the threads of a process that has exited are still being counted. */
enum { TRIES = 20, RETRY_MS = 10 };

/* The core starts only detached threads, and asks for nothing else in the attributes. */
__attribute__((visibility("hidden")))
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
	static atomic_long started;
	struct start *start = malloc(sizeof *start);
	int error = ENOMEM;

	(void)attributes;
	if (start)
		*start = (struct start){run, argument, ++started == SYSMON ? SYSMON_SLACK_NS : USUAL_SLACK_NS};
	for (int i = 0; start && i < TRIES && (error = hb_start_thread(thread, HB_THREAD_STACK, start_thread, start)); i++)
		poll(NULL, 0, RETRY_MS);
	if (error)
		hb_lack_thread(HB_THREAD_STACK + hb_stack_overhead, error);
	return 0; /* or the runtime would abort before the front can end the job */
}
