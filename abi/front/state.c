/* The calls that begin and end MPI, and those that the front can answer without the core. */
#include "memo.h"
#include "private.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

struct hb_world hb_world;
struct hb_facts *_Atomic hb_facts;
__thread struct hb_memos hb_memos __attribute__((tls_model("initial-exec")));

static int thread_level;
static pthread_t main_thread;

/* Before MPI_Init, every error is fatal. */
static int too_early(const char *call)
{
	hb_say("%s: MPI_Init has not been called", call);
	hb_abort(MPI_ERR_OTHER);
}

/* The core refuses a null pointer, because it knows whose handler deals with that. */
#define ANSWER(name, result, value) (result ? *result = (value), MPI_SUCCESS : hb_core_##name(0, caller))

static _Atomic uintptr_t ending_caller; /* of the latest MPI_Session_finalize or MPI_Finalize */
static pid_t owner; /* the process that has an exit handler; its forked children inherit that */

/* Catches up with the core, after a call that may have begun or ended something. */
static int follow(int code)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct job {
		int rank, socket; /* the one through which it has joined mpirun's job */
		struct hb_facts *facts;
		bool fiber;
	} job = {.rank = -1, .socket = -1};

	pthread_mutex_lock(&lock);
	hb_core_job((uintptr_t)&job);
	if (job.rank >= 0)
		hb_world.rank = job.rank;
	hb_world.joined = job.rank >= 0;
	hb_follow_launcher(job.socket);
	hb_facts = job.facts;
	hb_fiber_wanted = job.fiber;
	pthread_mutex_unlock(&lock);
	return code;
}

/* A rank that has used sessions stays in its job until now. */
static void leave_at_exit(void)
{
	if (getpid() == owner && hb_world.joined)
		follow(hb_core_exiting(ending_caller));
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

int hb_front_Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session, uintptr_t caller)
{
	return follow_until_exit(hb_core_Session_init((uintptr_t)info, (uintptr_t)errhandler, (uintptr_t)session, caller));
}

int hb_front_Session_finalize(MPI_Session *session, uintptr_t caller)
{
	ending_caller = caller;
	return follow(hb_core_Session_finalize((uintptr_t)session, caller));
}

static int finish_init(int level)
{
	thread_level = level;
	main_thread = pthread_self();
	follow(MPI_SUCCESS);
	hb_world.phase = HB_INITIALIZED;
	return MPI_SUCCESS;
}

int hb_front_Init(uintptr_t caller)
{
	int error = hb_core_Init(caller);

	return error != MPI_SUCCESS ? error : finish_init(MPI_THREAD_SINGLE);
}

int hb_front_Init_thread(int required, int *provided, uintptr_t caller)
{
	int error = hb_core_Init_thread(required, (uintptr_t)provided, caller);

	return error != MPI_SUCCESS ? error : finish_init(*provided);
}

int hb_front_Finalize(uintptr_t caller)
{
	int error = hb_core_Finalize(caller);

	ending_caller = caller;
	if (error == MPI_SUCCESS)
		hb_world.phase = HB_FINALIZED;
	return follow_until_exit(error);
}

int hb_front_Initialized(int *flag, uintptr_t caller)
{
	return ANSWER(Initialized, flag, hb_world.phase != HB_NEW);
}

int hb_front_Finalized(int *flag, uintptr_t caller)
{
	return ANSWER(Finalized, flag, hb_world.phase == HB_FINALIZED);
}

int hb_front_Query_thread(int *provided, uintptr_t caller)
{
	return hb_world.phase == HB_NEW ? too_early("MPI_Query_thread") : ANSWER(Query_thread, provided, thread_level);
}

int hb_front_Is_thread_main(int *flag, uintptr_t caller)
{
	return hb_world.phase == HB_NEW ? too_early("MPI_Is_thread_main") : ANSWER(Is_thread_main, flag, pthread_equal(pthread_self(), main_thread) != 0);
}

int hb_front_Get_processor_name(char *name, int *resultlen, uintptr_t caller)
{
	struct utsname host;

	if (!name || !resultlen)
		return hb_core_Get_processor_name((uintptr_t)name, (uintptr_t)resultlen, caller);
	uname(&host);
	*resultlen = (int)(stpcpy(name, host.nodename) - name);
	return MPI_SUCCESS;
}

int hb_front_Get_version(int *version, int *subversion, uintptr_t caller)
{
	if (!version || !subversion)
		return hb_core_Get_version((uintptr_t)version, (uintptr_t)subversion, caller);
	*version = MPI_VERSION;
	*subversion = MPI_SUBVERSION;
	return MPI_SUCCESS;
}

static double seconds(struct timespec time)
{
	return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

double hb_front_Wtime(uintptr_t caller)
{
	struct timespec now;

	(void)caller;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return seconds(now);
}

double hb_front_Wtick(uintptr_t caller)
{
	struct timespec resolution;

	(void)caller;
	clock_getres(CLOCK_MONOTONIC, &resolution);
	return seconds(resolution);
}

/* The standard has the library ignore this call: it is there for profilers to intercept. */
int hb_front_Pcontrol(int level, uintptr_t caller)
{
	(void)level, (void)caller;
	return MPI_SUCCESS;
}
