/* A process ends with its last thread, if its main one has called pthread_exit. Each case prints
 * "done" with no flush, from an exit handler that checks that all the work was done first. */
#include "hazard.h"

#include <errno.h>
#include <sys/prctl.h>

enum { LONG = 1 << 20 };

static pthread_t main_thread;
static atomic_int unfinished;

static void at_exit(void)
{
	CHECK(unfinished == 0);
	printf("done");
}

static void *work(void *body)
{
	((void (*)(void))body)();
	unfinished--;
	return NULL;
}

static void spawn(void (*body)(void))
{
	pthread_t thread;

	unfinished++;
	CHECK(pthread_create(&thread, NULL, work, body) == 0 && pthread_detach(thread) == 0);
}

/* A thread can be joined a moment before the kernel has let go of its memory. */
static void outlive_main(void)
{
	char program[8];

	CHECK(pthread_join(main_thread, NULL) == 0);
	while (readlink("/proc/self/exe", program, sizeof program) > 0)
		sched_yield();
}

static void exchange(MPI_Comm comm)
{
	int rank, *out = malloc(LONG * sizeof *out), *in = calloc(LONG, sizeof *in);
	MPI_Win window;

	MPI_Comm_rank(comm, &rank);
	for (int i = 0; i < LONG; i++)
		out[i] = i + rank;
	MPI_Sendrecv(out, LONG, MPI_INT, !rank, 0, in, LONG, MPI_INT, !rank, 0, comm, MPI_STATUS_IGNORE);
	MPI_Win_create(in, LONG * sizeof *in, sizeof *in, MPI_INFO_NULL, comm, &window);
	MPI_Win_fence(0, window);
	MPI_Accumulate(out, LONG, MPI_INT, !rank, 0, LONG, MPI_INT, MPI_SUM, window);
	MPI_Win_fence(0, window);
	MPI_Win_free(&window);
	for (int i = 0; i < LONG; i++)
		CHECK(in[i] == 2 * (i + !rank));
}

static void finalize(void) { MPI_Finalize(); }

static void after_finalize(void)
{
	start();
	exchange(MPI_COMM_WORLD);
	MPI_Finalize();
}

static void without_finalize(void) { start(); }

static void finalize_at_exit(void)
{
	start();
	atexit(finalize);
}

static void carry_on(void)
{
	outlive_main();
	exchange(MPI_COMM_WORLD);
	MPI_Finalize();
}

static void another_thread_finalizes(void)
{
	start();
	exchange(MPI_COMM_WORLD);
	spawn(carry_on);
}

static void start_late(void)
{
	outlive_main();
	after_finalize();
}

static void init_after_main(void) { spawn(start_late); }

/* Each thread ends as soon as it has started the next, so a listing of threads may show none. */
static void relay(void)
{
	static int legs;

	if (++legs < 3000)
		spawn(relay);
}

static void start_relay(void)
{
	outlive_main();
	relay();
}

static void threads_that_never_call(void)
{
	prctl(PR_SET_NAME, "highball"); /* which must not pass for the name of the library's threads */
	start();
	MPI_Finalize();
	spawn(start_relay);
}

static void session(void)
{
	MPI_Session session;
	MPI_Group group;
	MPI_Comm comm;

	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
	MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
	MPI_Comm_create_from_group(group, "exit", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
	exchange(comm);
	MPI_Comm_free(&comm);
	MPI_Session_finalize(&session);
}

static void tools_only(void)
{
	int provided;

	MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
	MPI_T_finalize();
}

static void send_badly(void)
{
	outlive_main();
	MPI_Send(NULL, -1, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

static void error_after_main(void)
{
	start();
	spawn(send_badly);
}

static void run_child(void)
{
	char command[4096];

	outlive_main();
	snprintf(command, sizeof command, "%s finalize_at_exit >/dev/null", program_invocation_name);
	CHECK(system(command) == 0);
	MPI_Finalize();
}

static void child_after_main(void)
{
	start();
	spawn(run_child);
}

static void wait_for_nothing(void)
{
	outlive_main();
	MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void start_and_wait(void)
{
	MPI_Init(NULL, NULL);
	wait_for_nothing();
}

static void deadlock_after_main(void) { spawn(start_and_wait); }

#define finish() (pthread_exit(NULL), 0)

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	main_thread = pthread_self();
	atexit(at_exit);
	CASE(after_finalize);
	CASE(without_finalize);
	CASE(finalize_at_exit);
	CASE(another_thread_finalizes);
	CASE(init_after_main);
	CASE(threads_that_never_call);
	CASE(session);
	CASE(tools_only);
	CASE(error_after_main);
	CASE(child_after_main);
	CASE(deadlock_after_main);
	CHECK(!"a known case");
}
