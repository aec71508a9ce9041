/* A correct program that takes the library's main paths, and its collector's. With an argument it
 * makes one mistake of its own, which a checker must still find. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static int rank, size;

static void check(int truth, const char *what)
{
	if (!truth) {
		fprintf(stderr, "wrong: %s\n", what);
		MPI_Abort(WORLD, 3);
	}
}

static void exchange(int bytes)
{
	char *out = malloc(bytes), *in = malloc(bytes), *sum = malloc(bytes);
	MPI_Status status;
	int count;

	memset(out, 1, bytes);
	MPI_Sendrecv(out, bytes, MPI_CHAR, (rank + 1) % size, 7, in, bytes, MPI_CHAR, MPI_ANY_SOURCE, 7, WORLD, &status);
	MPI_Get_count(&status, MPI_CHAR, &count);
	check(count == bytes && status.MPI_TAG == 7 && memcmp(in, out, bytes) == 0, "message");
	MPI_Allreduce(out, sum, bytes, MPI_SIGNED_CHAR, MPI_SUM, WORLD);
	check(sum[0] == size && memcmp(sum, sum + 1, bytes - 1) == 0, "sum");
	free(out), free(in), free(sum);
}

/* Programs reduce whole arrays of which they use a part. */
static void sum_with_unset_element(void)
{
	double *in = malloc(2 * sizeof *in), out[2];

	in[0] = 1;
	for (int i = 0; i < 1000; i++) {
		MPI_Allreduce(in, out, 2, MPI_DOUBLE, MPI_SUM, WORLD);
		check(out[0] == size, "short sum");
	}
	free(in);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
	(void)type;
	for (int i = 0; i < *count; i++)
		((int *)inout)[i] += ((int *)in)[i];
}

static void make_and_free_objects(void)
{
	MPI_Comm copy;
	MPI_Op op;
	MPI_Request request;
	int one = 1, total;

	MPI_Comm_split(WORLD, 0, -rank, &copy);
	MPI_Op_create(add, 1, &op);
	MPI_Iallreduce(&one, &total, 1, MPI_INT, op, copy, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	check(total == size, "user's operation");
	MPI_Op_free(&op);
	MPI_Comm_free(&copy);
}

static void make_garbage(void)
{
	enum { BLOCKS = 20000 };
	static int places[BLOCKS];
	MPI_Datatype type;

	for (int i = 0; i < BLOCKS; i++)
		places[i] = 4 * i + i % 3 * (i % 7 == 0);
	MPI_Type_create_indexed_block(BLOCKS, 1, places, MPI_INT, &type);
	MPI_Type_commit(&type);
	MPI_Type_free(&type);
}

static void overrun(void)
{
	int *four = calloc(4, sizeof *four), five[5];

	MPI_Sendrecv(four, 5, MPI_INT, 0, 0, five, 5, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
	printf("%d\n", ((volatile int *)four)[size + 3]);
	free(four);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	if (argc > 1) {
		overrun();
	} else {
		for (int bytes = 1; bytes <= 1 << 18; bytes *= 4)
			exchange(bytes);
		sum_with_unset_element();
		for (int i = 0; i < 10; i++) {
			make_and_free_objects();
			make_garbage();
		}
	}
	MPI_Finalize();
	puts("done");
	return 0;
}
