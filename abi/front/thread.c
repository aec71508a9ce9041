/* Prepares each of the program's threads for its first crossing. */
#include "guest.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A thread with no signal stack would get the runtime's: 32 KiB of the Go heap, with no guard. */
enum { SIGNAL_STACK = 1 << 20, GUARD = 64 << 10 };

__thread struct hb_thread hb_thread __attribute__((tls_model("initial-exec")));
__thread struct hb_fortran_call hb_fortran_call __attribute__((tls_model("initial-exec")));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool loaded, forked;
static int callers;
static pthread_key_t departure; /* its value is the mapping of the thread's signal stack */

/* Only the thread that forked lives on in the child. */
static void enter_child(void)
{
	forked = true;
	hb_thread.ready = false;
}

static void depart(void *mapping)
{
	stack_t stack;

	if (!forked) {
		pthread_mutex_lock(&lock);
		if (--callers == 0)
			hb_core_lose_last_thread();
		pthread_mutex_unlock(&lock);
	}
	sigaltstack(NULL, &stack);
	if (stack.ss_sp == (char *)mapping + GUARD && sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
		return; /* the thread is ending inside a handler */
	munmap(mapping, GUARD + SIGNAL_STACK);
}

static void provide_signal_stack(void)
{
	stack_t stack;
	char *mapping = mmap(NULL, GUARD + SIGNAL_STACK, PROT_READ | PROT_WRITE,
	                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);

	if (mapping == MAP_FAILED)
		hb_die("%s: can't map a signal stack: %s", hb_call_name(), strerror(errno));
	mprotect(mapping, GUARD, PROT_NONE);
	pthread_setspecific(departure, mapping);
	sigaltstack(NULL, &stack);
	if (stack.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){.ss_sp = mapping + GUARD, .ss_size = SIGNAL_STACK}, NULL);
}

/* Makes this thread ready, loading the core if need be, or ends the process and says why. */
__attribute__((cold, noinline)) static void prepare(void)
{
	sigset_t all, mask;
	int saved_errno = errno;

	if (forked) {
		/* The job is the parent's, and it may well go on. */
		hb_say("%s was called in a forked child; only the process that called MPI_Init may use MPI", hb_call_name());
		_exit(MPI_ERR_OTHER);
	}

	/* No handler may run until the goroutine's stack has grown, and the runtime changes the mask. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	pthread_mutex_lock(&lock);
	if (!loaded && (pthread_key_create(&departure, depart) != 0 || pthread_atfork(NULL, NULL, enter_child) != 0))
		hb_die("%s: out of memory or of thread-specific keys", hb_call_name());
	provide_signal_stack();
	callers++;
	hb_thread.ready = true;
	if (loaded) {
		hb_guest.keep_signals_blocked();
		hb_core_meet_thread(callers);
	} else {
		hb_load();
		loaded = true;
	}
	pthread_mutex_unlock(&lock);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	errno = saved_errno;
}

int hb_cross(const struct hb_frame *frame)
{
	const struct hb_frame *outer = hb_thread.frame;

	hb_thread.frame = frame;
	if (!hb_thread.ready)
		prepare();
	int code = hb_guest.call(frame);
	hb_thread.frame = outer;
	return code;
}

const char *hb_call_name(void)
{
	const char *name = HB_NAMES;

	for (uintptr_t i = hb_thread.frame ? hb_thread.frame->function : 0; i > 0; i--)
		name += strlen(name) + 1;
	return name;
}
