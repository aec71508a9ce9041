/* Revoking, on communicators that have been used enough to have their collectives on shared memory. */
#include "check.h"

#include <pthread.h>

#ifndef MPIX_ERR_REVOKED /* Open MPI's mpi.h has it under this name */
#define MPIX_ERR_REVOKED MPI_ERR_REVOKED
#endif

#define REVOKED(call) CHECK((call) == MPIX_ERR_REVOKED)

static int next, previous;

static MPI_Comm well_used(void)
{
	MPI_Comm comm;
	int in;

	MPI_Comm_dup(WORLD, &comm);
	for (int i = 0; i < 20; i++) {
		MPI_Barrier(comm);
		MPI_Sendrecv(&i, 1, MPI_INT, next, 0, &in, 1, MPI_INT, previous, 0, comm, MPI_STATUS_IGNORE);
	}
	MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
	return comm;
}

static void recover(MPI_Comm *comm)
{
	char text[MPI_MAX_ERROR_STRING];
	int flag = 0, n;
	MPI_Comm fresh;

	MPIX_Comm_is_revoked(*comm, &flag);
	CHECK(flag);
	REVOKED(MPI_Send(&flag, 1, MPI_INT, next, 0, *comm));
	REVOKED(MPI_Bcast(&flag, 1, MPI_INT, 0, *comm));
	REVOKED(MPI_Recv(&flag, 1, MPI_INT, MPI_PROC_NULL, 0, *comm, MPI_STATUS_IGNORE));
	CHECK(!MPI_Error_class(MPIX_ERR_REVOKED, &n) && n == MPIX_ERR_REVOKED);
	CHECK(!MPI_Error_string(MPIX_ERR_REVOKED, text, &n) && strstr(text, "revoked"));

	flag = ~(1 << rank);
	CHECK(!MPIX_Comm_agree(*comm, &flag) && flag == -(1 << size));
	CHECK(!MPIX_Comm_shrink(*comm, &fresh) && !MPI_Comm_free(comm));
	CHECK(!MPI_Allreduce((int[]){1}, &n, 1, MPI_INT, MPI_SUM, fresh) && n == size);
	MPI_Comm_free(&fresh);
}

static void pending_requests(void)
{
	static char large[1 << 20];
	MPI_Comm comm = well_used();
	MPI_Request requests[2];
	MPI_Status statuses[2];
	int in = -1;

	MPI_Irecv(&in, 1, MPI_INT, previous, 1, comm, &requests[0]);
	MPI_Isend(large, sizeof large, MPI_CHAR, next, 2, comm, &requests[1]);
	MPI_Barrier(WORLD);
	if (rank == 0)
		CHECK(!MPIX_Comm_revoke(comm));
	CHECK(MPI_Waitall(2, requests, statuses) == MPI_ERR_IN_STATUS && in == -1);
	REVOKED(statuses[0].MPI_ERROR);
	REVOKED(statuses[1].MPI_ERROR);
	recover(&comm);
}

enum { BARRIERS, SUMS, BROADCASTS, SENDS, RECEIVE, POLLS, LOOPS };

static int step(int loop, MPI_Comm comm)
{
	int n = 1, code;

	switch (loop) {
	case BARRIERS:
		return MPI_Barrier(comm);
	case SUMS:
		code = MPI_Allreduce(MPI_IN_PLACE, &n, 1, MPI_INT, MPI_SUM, comm);
		CHECK(code || n == size);
		return code;
	case BROADCASTS:
		return MPI_Bcast(&n, 1, MPI_INT, size - 1, comm);
	case SENDS:
		return MPI_Send(&n, 1, MPI_INT, 0, 0, comm);
	case RECEIVE:
		return MPI_Recv(&n, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
	}
	MPIX_Comm_is_revoked(comm, &n);
	return n ? MPIX_ERR_REVOKED : MPI_SUCCESS;
}

/* The others repeat a call until it fails. Rank 0 joins a few of the collectives, and then revokes. */
static void endless_loop(int loop)
{
	MPI_Comm comm = well_used();
	int code;

	MPI_Barrier(WORLD);
	if (rank == 0) {
		for (int i = 0; i < 5 && loop < SENDS; i++)
			CHECK(!step(loop, comm));
		CHECK(!MPIX_Comm_revoke(comm));
	}
	while (!(code = step(loop, comm)))
		;
	REVOKED(code);
	recover(&comm);
}

static void *revoke_it(void *comm)
{
	CHECK(!MPIX_Comm_revoke(*(MPI_Comm *)comm));
	return NULL;
}

/* Every rank revokes, on a thread beside the one that is in the calls. */
static void from_threads(int loop)
{
	MPI_Comm comm = well_used();
	pthread_t thread;
	int code;

	MPI_Barrier(WORLD);
	CHECK(!pthread_create(&thread, NULL, revoke_it, &comm));
	while (!(code = step(loop, comm)))
		;
	REVOKED(code);
	pthread_join(thread, NULL);
	recover(&comm);
}

int main(void)
{
	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	next = (rank + 1) % size, previous = (rank + size - 1) % size;
	pending_requests();
	for (int loop = 0; loop < LOOPS; loop++) {
		endless_loop(loop);
		from_threads(loop);
	}
	return MPI_Finalize();
}
