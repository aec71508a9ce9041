/* A program of the world model, whose rank 0 has a second thread. Both ranks wait for each other,
 * and the argument says what that thread does meanwhile. */
#include "../../capi/testdata/check.h"

#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

enum { LATE_MS = 1500 }; /* long enough for a proof */

static sem_t bell;

static void meet(void)
{
	MPI_Session session;
	MPI_Group group;
	MPI_Comm comm;

	MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
	MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
	MPI_Comm_create_from_group(group, "library", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
	MPI_Comm_free(&comm);
	MPI_Group_free(&group);
	MPI_Session_finalize(&session);
}

static void *ring_late(void *unused)
{
	usleep(LATE_MS * 1000);
	sem_post(&bell);
	return unused;
}

static void *library(void *how)
{
	struct timespec deadline;
	pthread_t ringer;

	if (!strcmp(how, "sleeps")) {
		usleep(LATE_MS * 1000);
	} else if (!strcmp(how, "times-out")) {
		clock_gettime(CLOCK_REALTIME, &deadline);
		deadline.tv_sec += LATE_MS / 1000 + 1;
		sem_timedwait(&bell, &deadline);
	} else {
		if (!strcmp(how, "is-woken"))
			pthread_create(&ringer, NULL, ring_late, NULL);
		sem_wait(&bell);
	}
	meet();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int provided;

	sem_init(&bell, 0, 0);
	MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	if (rank == 0)
		pthread_create(&thread, NULL, library, argv[1]);
	else
		meet();
	MPI_Barrier(WORLD);
	if (rank == 0)
		pthread_join(thread, NULL);
	return MPI_Finalize();
}
