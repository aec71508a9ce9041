/* Prepares each of the program's threads for its first crossing, and chooses the way of each. */
#include "private.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A thread with no signal stack would get the runtime's: 32 KiB of the Go heap, with no guard.
 * The stack under its fiber lies above that one, in the same mapping. */
enum { GUARD = 64 << 10, SIGNAL_STACK = 1 << 20, FIBER_STACK = 1 << 20, MAPPING = GUARD + SIGNAL_STACK + FIBER_STACK };

__thread struct hb_thread hb_thread __attribute__((tls_model("initial-exec")));
__thread struct hb_fortran_call hb_fortran_call __attribute__((tls_model("initial-exec")));

atomic_bool hb_fiber_wanted;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool loaded, forked;
static int callers;
static pthread_key_t departure; /* its value is the mapping of the thread's stacks */

/* Only the thread that forked lives on in the child. */
static void enter_child(void)
{
	forked = true;
	hb_thread.ready = hb_thread.hot = hb_thread.kept = false;
}

/* This runs before the runtime's own destructor gives up the thread's goroutine: glibc goes by the keys'
 * numbers, and ours is made first. */
static void depart(void *mapping)
{
	stack_t stack;

	if (!forked) {
		hb_thread.stack = NULL;
		if (hb_thread.goroutine)
			hb_close_fiber();
		pthread_mutex_lock(&lock);
		if (--callers == 0)
			hb_core_lose_last_thread();
		pthread_mutex_unlock(&lock);
	}
	sigaltstack(NULL, &stack);
	if (stack.ss_sp == (char *)mapping + GUARD && sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
		return; /* the thread is ending inside a handler */
	munmap(mapping, MAPPING);
}

static void provide_stacks(void)
{
	stack_t stack;
	char *mapping = mmap(NULL, MAPPING, PROT_READ | PROT_WRITE,
	                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);

	if (mapping == MAP_FAILED)
		hb_die("%s: can't map a signal stack: %s", hb_call_name(), strerror(errno));
	mprotect(mapping, GUARD, PROT_NONE);
	pthread_setspecific(departure, mapping);
	hb_thread.stack = mapping + GUARD + SIGNAL_STACK;
	sigaltstack(NULL, &stack);
	if (stack.ss_flags & SS_DISABLE)
		sigaltstack(&(stack_t){.ss_sp = mapping + GUARD, .ss_size = SIGNAL_STACK}, NULL);
}

/* Makes this thread ready, loading the core if need be, or ends the process and says why. */
__attribute__((cold, noinline)) static void prepare(void)
{
	sigset_t all, mask;
	int saved_errno = errno, cancellable;

	if (forked) {
		/* The job is the parent's, and it may well go on. */
		hb_say("%s was called in a forked child; only the process that called MPI_Init may use MPI, "
		       "except to ask a rank, a size, an extent or the processor's name", hb_call_name());
		_exit(MPI_ERR_OTHER);
	}

	/* No handler may run until the goroutine's stack has grown, and the runtime changes the mask. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable); /* or the lock might stay held */
	pthread_mutex_lock(&lock);
	if (!loaded && (pthread_key_create(&departure, depart) != 0 || pthread_atfork(NULL, NULL, enter_child) != 0))
		hb_die("%s: out of memory or of thread-specific keys", hb_call_name());
	provide_stacks();
	callers++;
	hb_thread.ready = true;
	if (loaded) {
		hb_loaded.keep_signals_blocked();
		hb_core_meet_thread(callers);
	} else {
		hb_load();
		loaded = true;
	}
	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(cancellable, NULL);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
	errno = saved_errno;
}

int hb_cross_by_cgo(const struct hb_frame *frame)
{
	const struct hb_frame *outer = hb_thread.frame;

	hb_set_frame(frame);
	if (!hb_thread.ready)
		prepare();
	hb_thread.by_cgo++;
	int code = hb_loaded.call(frame);
	hb_set_frame(outer);
	return code;
}

int hb_cross_cold(const struct hb_frame *frame)
{
	if (!forked)
		hb_note_caller();
	if (!hb_thread.ready)
		prepare();
	if (!hb_thread.goroutine && hb_thread.stack && hb_fiber_wanted && !hb_open_fiber(hb_thread.stack + FIBER_STACK))
		hb_fiber_wanted = false;
	return hb_thread.goroutine ? hb_cross_on_fiber(frame) : hb_cross_by_cgo(frame);
}

int hb_cross_out_of_line(const struct hb_frame *frame) { return hb_cross(frame); }

int hb_call_back(uintptr_t function, const uintptr_t arguments[7])
{
	bool under_fiber = hb_thread.stack && (uintptr_t)__builtin_frame_address(0) - (uintptr_t)hb_thread.stack < FIBER_STACK;

	return hb_invoke(function, arguments, under_fiber ? hb_thread.caller : NULL);
}

const char *hb_call_name(void)
{
	const char *name = HB_NAMES;

	for (uintptr_t i = hb_thread.frame ? hb_thread.frame->function : 0; i > 0; i--)
		name += strlen(name) + 1;
	return name;
}
