/* The fiber: the quick way into Go.
 *
 * Each thread makes one cgo call, on a stack of its own, and leaves it open. Its MPI calls then switch to
 * that call's goroutine. Between them the fiber is suspended: the runtime takes it to be in a system call.
 *
 * Suspending and waking are most of what a call still costs, so a thread that calls often, and alone,
 * becomes hot: its fiber stays running between calls. A running goroutine that does not answer holds up the
 * collector, and with it all others. So a hot fiber is suspended again by its own thread if a collection has
 * begun, and by the keeper's thread if the runtime or another caller wants it, or the calls have thinned out.
 *
 * A hot thread uses no atomic instruction. It stores its frame and then loads hot, when it enters and when
 * it leaves. The keeper clears hot and then loads the frame, with membarrier(2) between as the fence of both. */
#include "private.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* So many calls save about as much as it costs to wake the keeper. A thread needs them in a row to become
 * hot, and in each tick to stay so. */
enum { OFTEN = 256, TICK_NS = 10 * 1000 * 1000 };

/* What rest does when it gets no entry. */
enum command { END, SUSPEND, WAKE };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest, and a fiber that is kept */
static pthread_cond_t changed;
static bool registered; /* for membarrier, before the process had threads */
static _Atomic enum { UNBORN, UNABLE, ASLEEP, TICKING, SUMMONED } keeper;
static struct hb_thread *_Atomic hot_thread;

static struct hb_thread *_Atomic latest_caller; /* a hint, which needs no lock */

#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_relaxed)

#ifndef __x86_64__ /* the core never asks for a fiber */
struct hb_outcome hb_switch(struct hb_thread *t, uintptr_t argument, const void *entry) { (void)t, (void)argument, (void)entry, __builtin_trap(); }
void hb_begin(void) { __builtin_trap(); }

int hb_invoke(uintptr_t function, const uintptr_t a[7], char *caller)
{
	(void)caller;
	return ((int (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t))function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
}
#endif

static void command(struct hb_thread *t, enum command command)
{
	hb_switch(t, command, NULL);
	t->running = command == WAKE;
}

/* Every Go function's prologue makes this comparison. */
static bool is_asked_to_yield(const struct hb_thread *t) { return LOAD(t->goroutine->guard) > t->goroutine->top; }

static int membarrier(int command) { return (int)syscall(SYS_membarrier, command, 0, 0); }

/* Registering takes milliseconds once a process has threads, so the keeper does it otherwise. */
void hb_prepare_keeper(void)
{
	extern char __libc_single_threaded __attribute__((weak));

	if (&__libc_single_threaded && __libc_single_threaded)
		registered = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0;
}

/* If the thread is in a call, it suspends its fiber itself at the end. */
static void cool(struct hb_thread *t)
{
	t->hot = false;
	hot_thread = NULL;
	if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0) { /* the program has entered a sandbox since */
		keeper = UNABLE;
		usleep(TICK_NS / 1000); /* in place of the last fence: no store stays unseen for so long */
	}
	if (!t->frame)
		command(t, SUSPEND);
}

static void await_tick(void)
{
	struct timespec end;

	clock_gettime(CLOCK_MONOTONIC, &end);
	end.tv_sec += (end.tv_nsec + TICK_NS) / 1000000000;
	end.tv_nsec = (end.tv_nsec + TICK_NS) % 1000000000;
	while (keeper == TICKING && pthread_cond_timedwait(&changed, &lock, &end) == 0)
		continue;
}

static void *keep(void *unused)
{
	pthread_condattr_t monotonic;

	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&changed, &monotonic);
	if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) != 0)
		return unused;
	pthread_mutex_lock(&lock);
	do {
		keeper = hot_thread ? TICKING : ASLEEP;
		while (keeper == ASLEEP)
			pthread_cond_wait(&changed, &lock);
		struct hb_thread *t = hot_thread;
		uint64_t before = t ? LOAD(t->on_fiber) : 0;
		await_tick();
		struct hb_thread *now = hot_thread;
		if (now && (keeper == SUMMONED || is_asked_to_yield(now) || (now == t && LOAD(t->on_fiber) - before < OFTEN)))
			cool(now);
	} while (keeper != UNABLE);
	pthread_mutex_unlock(&lock);
	return unused;
}

/* The lock is held. */
static void start_keeper(void)
{
	int saved_errno = errno;

	keeper = UNABLE; /* and so it stays, without a thread or membarrier */
	hb_loaded.start_helper(keep);
	errno = saved_errno;
}

/* Returns whether the keeper has taken charge of the thread's running fiber. */
static bool heat(struct hb_thread *t)
{
	if (pthread_mutex_trylock(&lock) != 0)
		return false;
	if (keeper == UNBORN) {
		start_keeper();
	} else if (keeper != UNABLE && !hot_thread) {
		hot_thread = t;
		t->hot = t->kept = true;
	}
	if (t->kept && keeper == ASLEEP) {
		keeper = TICKING;
		pthread_cond_signal(&changed);
	}
	pthread_mutex_unlock(&lock);
	return t->kept;
}

/* Takes the thread's fiber back from the keeper, and leaves it suspended. */
static void take_back(struct hb_thread *t)
{
	pthread_mutex_lock(&lock);
	if (hot_thread == t)
		hot_thread = NULL;
	t->hot = t->kept = false;
	if (t->running)
		command(t, SUSPEND);
	pthread_mutex_unlock(&lock);
}

void hb_cool_down(const struct hb_frame *frame)
{
	hb_set_frame(frame);
	take_back(&hb_thread);
	hb_set_frame(NULL);
}

void hb_note_caller(void)
{
	if (LOAD(latest_caller) != &hb_thread) {
		atomic_store_explicit(&latest_caller, &hb_thread, memory_order_relaxed);
		hb_thread.in_a_row = 0;
	}
	if (!LOAD(hot_thread) || LOAD(keeper) != TICKING)
		return;
	pthread_mutex_lock(&lock);
	if (hot_thread && hot_thread != &hb_thread) {
		keeper = SUMMONED;
		pthread_cond_signal(&changed);
	}
	pthread_mutex_unlock(&lock);
}

int hb_cross_on_fiber(const struct hb_frame *frame)
{
	struct hb_thread *t = &hb_thread;

	if (t->kept)
		take_back(t);
	command(t, WAKE);
	t->wakings++;
	struct hb_outcome outcome = hb_run(t, frame);
	if (++t->in_a_row % OFTEN != 0 || outcome.collecting || !heat(t))
		command(t, SUSPEND);
	return outcome.code;
}

static void end(struct hb_thread *t)
{
	command(t, WAKE);
	command(t, END);
	t->goroutine = NULL;
}

bool hb_open_fiber(char *stack_top)
{
	struct hb_thread *t = &hb_thread;

	/* The keeper starts now, since later it would wait milliseconds for the busy rank's CPU. But not if it has to
	 * register for membarrier: a short program's exit would wait for that. */
	pthread_mutex_lock(&lock);
	if (keeper == UNBORN && registered)
		start_keeper();
	pthread_mutex_unlock(&lock);
	t->sp = stack_top;
	t->resume = hb_begin;
	hb_switch(t, (uintptr_t)hb_loaded.serve, NULL);
	command(t, SUSPEND);
	if (t->sp < t->goroutine->bottom || t->sp > t->goroutine->top || !is_asked_to_yield(t)) /* as all are in a system call */
		end(t);
	return t->goroutine;
}

void hb_close_fiber(void)
{
	struct hb_thread *t = &hb_thread;
	static const struct hb_frame closing;
	bool in_call = t->frame; /* the thread is ending in a callback, and its goroutine is beyond saving */

	hb_set_frame(&closing);
	if (in_call)
		t->running = false;
	take_back(t);
	if (!in_call)
		end(t);
	hb_set_frame(NULL);
}
