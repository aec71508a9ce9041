/* Threads make, use and free handles of every busy kind at once. */
#include "check.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 300 };

static void *work(void *argument)
{
	MPI_Comm parent = (MPI_Comm)(intptr_t)argument;

	for (int round = 0; round < ROUNDS; round++) {
		int out[3] = {rank, -1, round}, in[2], sum;
		MPI_Comm comm;
		MPI_Datatype ends;
		MPI_Request requests[2];

		MPI_Comm_dup(parent, &comm);
		MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
		MPI_Type_commit(&ends);
		MPI_Irecv(in, 2, MPI_INT, 1 - rank, 0, comm, &requests[0]);
		MPI_Isend(out, 1, ends, 1 - rank, 0, comm, &requests[1]);
		MPI_Type_free(&ends);
		MPI_Allreduce(&round, &sum, 1, MPI_INT, MPI_SUM, comm);
		MPI_Comm_free(&comm);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		CHECK_INTS(in, 1 - rank, round);
		CHECK(sum == 2 * round);
	}
	return NULL;
}

/* One thread keeps setting two keys that share a place among the published attributes, and another reads one. */
static int rivals[17];
static _Atomic int rivalry_over;

static void *read_rival(void *unused)
{
	while (!rivalry_over) {
		void *value;
		int found;

		MPI_Comm_get_attr(WORLD, rivals[0], &value, &found);
		CHECK(!found || value == &rivals[0]);
	}
	return unused;
}

static void rival_attributes(void)
{
	pthread_t reader;

	for (int i = 0; i < 17; i++)
		MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &rivals[i], NULL);
	CHECK(!pthread_create(&reader, NULL, read_rival, NULL));
	for (int round = 0; round < 100 * ROUNDS; round++) {
		MPI_Comm_set_attr(WORLD, rivals[0], &rivals[0]);
		MPI_Comm_set_attr(WORLD, rivals[16], &rivals[16]);
	}
	rivalry_over = 1;
	CHECK(!pthread_join(reader, NULL));
}

int main(void)
{
	pthread_t threads[THREADS];
	int level;

	MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
	MPI_Comm_rank(WORLD, &rank);
	CHECK(level == MPI_THREAD_MULTIPLE);
	for (int i = 0; i < THREADS; i++) {
		MPI_Comm own;

		MPI_Comm_dup(WORLD, &own);
		CHECK(!pthread_create(&threads[i], NULL, work, (void *)(intptr_t)own));
	}
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
	rival_attributes();
	return MPI_Finalize();
}
