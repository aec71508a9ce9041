/* A random correct program, mostly of short messages. All ranks draw
 * the same steps, and check all that they get. It takes a seed and a number of seconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { longest = 1 << 17, most_requests = 64 };
static long out[longest], in[longest], step;
static MPI_Comm comm;
static int rank, size;
static unsigned seed;

static int draw(int bound) { return rand_r(&seed) % bound; }
static int draw_length(void) { return draw(2) ? draw(7) : draw(1 << draw(18)); }
static long element(int key, int i) { return (step + key) * 1000003 + i; }

static void fill(long *data, int length, int key)
{
	for (int i = 0; i < length; i++)
		data[i] = element(key, i);
}

static void require(int right, const char *call)
{
	if (right)
		return;
	fprintf(stderr, "step %ld: wrong data from %s\n", step, call);
	MPI_Abort(MPI_COMM_WORLD, 1);
}

static void expect(const long *data, int length, int key, const char *call)
{
	for (int i = 0; i < length; i++)
		require(data[i] == element(key, i), call);
}

/* Receives that name their source and ones that do not take turns, and must keep their order. */
static void burst(void)
{
	int count = 1 + draw(most_requests), length = draw_length() % (longest / most_requests), distance = draw(size);
	int wildcards = draw(2), from = (rank + size - distance) % size;
	MPI_Request requests[2 * most_requests];
	fill(out, count * length, rank);
	for (int i = 0; i < count; i++) {
		int source = wildcards && draw(2) ? MPI_ANY_SOURCE : from;
		MPI_Irecv(in + i * length, length, MPI_LONG, source, step % 1000000, comm, &requests[2 * i]);
		MPI_Isend(out + i * length, length, MPI_LONG, (rank + distance) % size, step % 1000000, comm, &requests[2 * i + 1]);
	}
	MPI_Waitall(2 * count, requests, MPI_STATUSES_IGNORE);
	expect(in, count * length, from, "MPI_Irecv");
}

static void relay(void)
{
	int length = draw_length(), tag = 1000000;
	if (rank > 0) {
		MPI_Recv(in, length, MPI_LONG, rank - 1, tag, comm, MPI_STATUS_IGNORE);
		expect(in, length, rank - 1, "MPI_Recv");
	}
	fill(out, length, rank);
	MPI_Send(out, length, MPI_LONG, rank + 1 < size ? rank + 1 : MPI_PROC_NULL, tag, comm);
}

static void sum(void)
{
	int length = draw_length();
	fill(out, length, 1 << rank);
	MPI_Allreduce(out, in, length, MPI_LONG, MPI_SUM, comm);
	for (int i = 0; i < length; i++)
		require(in[i] == (size - 1) * element(0, i) + element((1 << size) - 1, i), "MPI_Allreduce");
}

static void broadcast(void)
{
	int length = draw_length(), root = draw(size);
	fill(in, length, rank);
	MPI_Bcast(in, length, MPI_LONG, root, comm);
	expect(in, length, root, "MPI_Bcast");
}

static void transpose(void)
{
	int length = draw_length() / size;
	for (int other = 0; other < size; other++)
		fill(out + other * length, length, 10 * rank + other);
	MPI_Alltoall(out, length, MPI_LONG, in, length, MPI_LONG, comm);
	for (int other = 0; other < size; other++)
		expect(in + other * length, length, 10 * other + rank, "MPI_Alltoall");
}

int main(int argc, char **argv)
{
	static void (*const steps[])(void) = {burst, burst, relay, sum, broadcast, transpose};
	int world_rank;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
	unsigned world_seed = atoi(argv[1]);
	double end = MPI_Wtime() + atof(argv[2]);
	for (int over = 0; !over;) {
		seed = rand_r(&world_seed); /* parts of different sizes may have drawn differently */
		MPI_Comm_split(MPI_COMM_WORLD, world_rank % (1 + draw(2)), -world_rank, &comm);
		MPI_Comm_rank(comm, &rank);
		MPI_Comm_size(comm, &size);
		if (step == 0 && world_rank == 0)
			puts("running");
		for (int i = 0; i < 64; i++, step++)
			steps[draw(sizeof steps / sizeof *steps)]();
		MPI_Comm_free(&comm);
		over = MPI_Wtime() > end;
		MPI_Allreduce(MPI_IN_PLACE, &over, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
	}
	return MPI_Finalize();
}
