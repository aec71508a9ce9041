/* The calls that begin and end MPI, and those that the front can answer without the core. */
#include "guest.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define ENTER(name) (hb_enter_as("PMPI_" #name, caller, false), &hb_crossings)
#define CALLER ((uintptr_t)caller)

struct hb_world hb_world;

static int thread_level;
static pthread_t main_thread;

int (*hb_refuse_null)(const char *call, const char *parameter, uintptr_t caller);

/* The core raises the error, because it knows whose handler deals with it. */
static int answer(const char *call, uintptr_t caller, const char *parameter, int *result, int value)
{
	if (!result) {
		hb_enter_as(call, (const void *)caller, false);
		return hb_refuse_null(call, parameter, caller);
	}
	*result = value;
	return MPI_SUCCESS;
}

/* Before MPI_Init, every error is fatal. */
static int too_early(const char *call)
{
	hb_say("%s: MPI_Init has not been called", call);
	hb_abort(MPI_ERR_OTHER);
}

#define ANSWER(name, result, value) answer("MPI_" #name, CALLER, #result, result, value)

static pid_t owner; /* the process that has an exit handler; its forked children inherit that */

/* A rank that has used sessions stays in its job until now. */
static void leave_at_exit(void)
{
	if (getpid() != owner || !hb_world.joined)
		return;
	hb_enter_as("the exit that follows MPI_Session_finalize", hb_thread.caller, false);
	hb_guest.exiting();
	hb_world.joined = hb_guest.joined_rank() >= 0;
}

/* Catches up with the core, after a call that may have begun or ended something. */
static int follow(int code)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	int rank = hb_guest.joined_rank();
	if (rank >= 0)
		hb_world.rank = rank;
	hb_world.joined = rank >= 0;
	hb_follow_launcher(hb_guest.mpirun_socket());
	pthread_mutex_unlock(&lock);
	return code;
}

/* Likewise after a call that may leave the process in its job with no MPI_Finalize to come. */
static int follow_until_exit(int code)
{
	static atomic_flag registered = ATOMIC_FLAG_INIT;

	follow(code);
	if (hb_world.joined && hb_world.phase != HB_INITIALIZED && !atomic_flag_test_and_set(&registered)) {
		owner = getpid();
		if (atexit(leave_at_exit) != 0)
			hb_die("%s: can't register an exit handler", hb_call_name());
	}
	return code;
}

int hb_front_Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session, const void *caller)
{
	return follow_until_exit(ENTER(Session_init)->Session_init((uintptr_t)info, (uintptr_t)errhandler, (uintptr_t)session, CALLER));
}

int hb_front_Session_finalize(MPI_Session *session, const void *caller)
{
	return follow(ENTER(Session_finalize)->Session_finalize((uintptr_t)session, CALLER));
}

static int finish_init(const struct hb_core *core, int level, uintptr_t caller)
{
	core->Comm_rank((uintptr_t)MPI_COMM_WORLD, (uintptr_t)&hb_world.rank, caller);
	core->Comm_size((uintptr_t)MPI_COMM_WORLD, (uintptr_t)&hb_world.size, caller);
	thread_level = level;
	main_thread = pthread_self();
	follow(MPI_SUCCESS);
	hb_world.phase = HB_INITIALIZED;
	return MPI_SUCCESS;
}

int hb_front_Init(const void *caller)
{
	const struct hb_core *core = ENTER(Init);
	int error = core->Init(CALLER);

	return error != MPI_SUCCESS ? error : finish_init(core, MPI_THREAD_SINGLE, CALLER);
}

int hb_front_Init_thread(int required, int *provided, const void *caller)
{
	const struct hb_core *core = ENTER(Init_thread);
	int error = core->Init_thread(required, (uintptr_t)provided, CALLER);

	return error != MPI_SUCCESS ? error : finish_init(core, *provided, CALLER);
}

int hb_front_Finalize(const void *caller)
{
	int error = ENTER(Finalize)->Finalize(CALLER);

	if (error == MPI_SUCCESS)
		hb_world.phase = HB_FINALIZED;
	return follow_until_exit(error);
}

int hb_front_Initialized(int *flag, const void *caller)
{
	return ANSWER(Initialized, flag, hb_world.phase != HB_NEW);
}

int hb_front_Finalized(int *flag, const void *caller)
{
	return ANSWER(Finalized, flag, hb_world.phase == HB_FINALIZED);
}

int hb_front_Query_thread(int *provided, const void *caller)
{
	return hb_world.phase == HB_NEW ? too_early("MPI_Query_thread") : ANSWER(Query_thread, provided, thread_level);
}

int hb_front_Is_thread_main(int *flag, const void *caller)
{
	return hb_world.phase == HB_NEW ? too_early("MPI_Is_thread_main") : ANSWER(Is_thread_main, flag, pthread_equal(pthread_self(), main_thread) != 0);
}

int hb_front_Comm_rank(MPI_Comm comm, int *rank, const void *caller)
{
	if (comm != MPI_COMM_WORLD || !rank || hb_world.phase != HB_INITIALIZED)
		return ENTER(Comm_rank)->Comm_rank((uintptr_t)comm, (uintptr_t)rank, CALLER);
	*rank = hb_world.rank;
	return MPI_SUCCESS;
}

int hb_front_Comm_size(MPI_Comm comm, int *size, const void *caller)
{
	if (comm != MPI_COMM_WORLD || !size || hb_world.phase != HB_INITIALIZED)
		return ENTER(Comm_size)->Comm_size((uintptr_t)comm, (uintptr_t)size, CALLER);
	*size = hb_world.size;
	return MPI_SUCCESS;
}

int hb_front_Get_version(int *version, int *subversion, const void *caller)
{
	int error = ANSWER(Get_version, version, MPI_VERSION);

	return error != MPI_SUCCESS ? error : ANSWER(Get_version, subversion, MPI_SUBVERSION);
}

static double seconds(struct timespec time)
{
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double hb_front_Wtime(const void *caller)
{
	struct timespec now;

	(void)caller;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return seconds(now);
}

double hb_front_Wtick(const void *caller)
{
	struct timespec resolution;

	(void)caller;
	clock_getres(CLOCK_MONOTONIC, &resolution);
	return seconds(resolution);
}

/* The standard has the library ignore this call: it is there for profilers to intercept. */
int hb_front_Pcontrol(int level, const void *caller)
{
	(void)level, (void)caller;
	return MPI_SUCCESS;
}
