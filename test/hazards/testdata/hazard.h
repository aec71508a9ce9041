/* Each program here is a table of cases, and runs the one that its argument names. */
#define _GNU_SOURCE
#include <dirent.h>
#include <linux/membarrier.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), _exit(99)))

#define CASE(name) \
	if (strcmp(argv[1], #name) == 0) \
	return name(), finish()

static inline int finish(void)
{
	int initialized, finalized;

	MPI_Initialized(&initialized);
	MPI_Finalized(&finalized);
	return initialized && !finalized ? MPI_Finalize() : 0;
}

/* Makes a call that enters Go, and does next to nothing there. */
static inline void cross(void)
{
	static const MPI_Status status;
	int cancelled = true;

	MPI_Test_cancelled(&status, &cancelled);
	CHECK(!cancelled);
}

/* Reads one of this thread's counts of crossings. */
static inline unsigned long long count_of(const char *name)
{
	MPI_T_pvar_session session;
	MPI_T_pvar_handle handle;
	unsigned long long count;
	int index, unused;

	CHECK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &unused) == 0 && MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_GENERIC, &index) == 0);
	CHECK(MPI_T_pvar_session_create(&session) == 0 && MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &unused) == 0);
	CHECK(MPI_T_pvar_read(session, handle, &count) == 0 && MPI_T_pvar_session_free(&session) == 0 && MPI_T_finalize() == 0);
	return count;
}

enum { SAMPLE = 1000 };

/* Returns how many of a sample of calls add to a count, with the few that read it. */
static inline unsigned long long share_of(const char *name)
{
	unsigned long long before = count_of(name);

	for (int i = 0; i < SAMPLE; i++)
		cross();
	return count_of(name) - before;
}

static inline bool fiber_is_on(void)
{
#ifdef __x86_64__
	return strcmp(getenv("OMPI_MCA_fiber") ?: "on", "off") != 0;
#else
	return false;
#endif
}

/* Checks that this thread's calls go the way that the environment asks for, and calls until its fiber is hot. */
static inline void warm_up(void)
{
	CHECK(share_of(fiber_is_on() ? "calls_on_fiber" : "calls_by_cgo") >= SAMPLE);
	CHECK(share_of(fiber_is_on() ? "calls_by_cgo" : "calls_on_fiber") == 0);
	while (syscall(SYS_membarrier, MEMBARRIER_CMD_QUERY, 0, 0) > 0 && share_of("fiber_wakings") != 0)
		sched_yield();
}

/* Initializes MPI, and returns the rank. */
static inline int start(void)
{
	int provided, rank;

	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	warm_up();
	return rank;
}

/* Makes the core allocate, and so in time collect garbage and start more threads. */
static inline void churn(int rounds)
{
	static const int lengths[64] = {1, 2, 1};
	int places[64] = {0, 2, 5};

	for (int i = 0; i < rounds; i++) {
		MPI_Datatype type;
		int size;
		places[63] = i; /* A type that was made lately would be used again. */
		MPI_Type_indexed(64, lengths, places, MPI_INT, &type);
		MPI_Type_size(type, &size);
		CHECK(size == 4 * sizeof(int));
		MPI_Type_free(&type);
	}
}

/* Finds the number that follows key in a file. It returns 0 if the file can't be read, as when its thread has ended. */
static inline int find_number(const char *path, const char *key, int base, unsigned long long *number)
{
	char text[4096] = "";
	FILE *file = fopen(path, "r");

	if (!file)
		return 0;
	size_t length = fread(text, 1, sizeof text - 1, file);
	fclose(file);
	if (length == 0)
		return 0;
	CHECK(strstr(text, key));
	*number = strtoull(strstr(text, key) + strlen(key), NULL, base);
	return 1;
}

static inline unsigned long long read_number(const char *path, const char *key, int base)
{
	unsigned long long number = 0;

	CHECK(find_number(path, key, base, &number));
	return number;
}

/* Calls visit, if any, for each thread but the main one, and counts them. */
static inline int other_threads(void (*visit)(int tid))
{
	DIR *tasks = opendir("/proc/self/task");
	int count = 0;

	for (struct dirent *task; (task = readdir(tasks));) {
		int tid = atoi(task->d_name);
		if (tid == 0 || tid == getpid())
			continue;
		count++;
		if (visit)
			visit(tid);
	}
	closedir(tasks);
	return count;
}

static inline void on_new_thread(void *(*body)(void *))
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, body, NULL) == 0 && pthread_join(thread, NULL) == 0);
}
