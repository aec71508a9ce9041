/* Small programs whose traces are known. A comment of the form "mark: NAME" lets a test find a line. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { rounds = 20, long_message = 4 << 20 };
static int rank, size;

static void ring(void)
{
	int next = (rank + 1) % size, previous = (rank + size - 1) % size;
	double out[3] = {0}, in[3];
	char *block = calloc(2, long_message);
	for (int i = 0; i < rounds; i++) {
		MPI_Request request;
		MPI_Irecv(in, 3, MPI_DOUBLE, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &request);
		MPI_Send(out, 3, MPI_DOUBLE, next, 7, MPI_COMM_WORLD); /* mark: send */
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
	MPI_Sendrecv(block, long_message, MPI_CHAR, next, 8, block + long_message, long_message, MPI_CHAR, previous, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Bcast(out, 3, MPI_DOUBLE, 1, MPI_COMM_WORLD);
}

static void straggler(void)
{
	for (int i = 0; i < rounds; i++) {
		if (rank == size - 2)
			usleep(15000);
		MPI_Allreduce(MPI_IN_PLACE, &i, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
	}
}

static void polled_straggler(void)
{
	for (int i = 0; i < rounds; i++) {
		MPI_Request request;
		if (rank == size - 2)
			usleep(15000);
		MPI_Ibarrier(MPI_COMM_WORLD, &request);
		for (int done = 0; !done;)
			MPI_Test(&request, &done, MPI_STATUS_IGNORE);
	}
}

static void brief_straggler(void)
{
	int out[8] = {0}, in[8];
	for (int i = 0; i < 4000; i++) {
		for (double start = MPI_Wtime(); rank == 1 && MPI_Wtime() - start < 50e-6;)
			;
		MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, MPI_COMM_WORLD);
	}
}

static void late_abort(void)
{
	if (rank == 1) {
		sleep(1);
		MPI_Abort(MPI_COMM_WORLD, 3);
	}
	MPI_Barrier(MPI_COMM_WORLD);
}

static void broadcasts(void)
{
	static char block[1024];
	for (int i = 0; i < 100; i++)
		MPI_Bcast(block, sizeof block, MPI_CHAR, 0, MPI_COMM_WORLD);
}

static void *exchange(void *tag)
{
	int out = 0, in;
	for (int i = 0; i < rounds; i++)
		MPI_Sendrecv(&out, 1, MPI_INT, 1 - rank, *(int *)tag, &in, 1, MPI_INT, 1 - rank, *(int *)tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	return NULL;
}

static void threads(void)
{
	int tags[2] = {1, 2};
	pthread_t other;
	pthread_create(&other, NULL, exchange, &tags[1]);
	exchange(&tags[0]);
	pthread_join(other, NULL);
}

static void polls(void)
{
	for (int i = 0, found; i < 20000; i++)
		MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void never_sent(void)
{
	int in;
	MPI_Recv(&in, 1, MPI_INT, 1 - rank, 99, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* mark: stuck */
}

int main(int argc, char **argv)
{
	int threaded = !strcmp(argv[1], "threads"), provided;
	MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	if (threaded)
		threads();
	else if (!strcmp(argv[1], "straggler"))
		straggler();
	else if (!strcmp(argv[1], "polled-straggler"))
		polled_straggler();
	else if (!strcmp(argv[1], "brief-straggler"))
		brief_straggler();
	else if (!strcmp(argv[1], "late-abort"))
		late_abort();
	else if (!strcmp(argv[1], "broadcasts"))
		broadcasts();
	else if (!strcmp(argv[1], "polls"))
		polls();
	else
		ring();
	if (!strcmp(argv[1], "parent") && system(argv[2]))
		return 1;
	if (!strcmp(argv[1], "killed")) {
		MPI_Barrier(MPI_COMM_WORLD);
		if (rank == 1)
			raise(SIGKILL);
	}
	if (!strcmp(argv[1], "deadlock") || !strcmp(argv[1], "killed"))
		never_sent();
	return MPI_Finalize();
}
