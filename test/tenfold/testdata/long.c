/* Long collectives: long MEBIBYTES
 *
 * Each rank has two buffers of that size, and each call fills them. Rank 0 prints a line for each call in
 * each form: the most bytes that any rank has needed so far, beyond the buffers.
 */
#include "usage.h"

#include <stdint.h>

enum { STRIDE = 4093 }; /* between the bytes that are checked */

static uint8_t *out, *in;
static MPI_Count length, block; /* of a buffer, and of one rank's share of it */
static MPI_Request request;
static int nonblocking;
static MPI_Op user_op;
static MPI_Datatype halves; /* a block as one element, with its second half first */

static uint8_t byte_of(int of_rank, MPI_Count at)
{
	return (uint8_t)(1 + of_rank + at % 13);
}

static void mark(uint8_t *buffer)
{
	for (MPI_Count at = 0; at < length; at += STRIDE)
		buffer[at] = byte_of(rank, at);
}

/* Checks that `count` bytes of `in` from `at` on are the sum of the ranks from first to last, at `from`. */
static void check_sum(MPI_Count at, MPI_Count count, MPI_Count from, int first, int last)
{
	for (MPI_Count i = (STRIDE - from % STRIDE) % STRIDE; i < count; i += STRIDE) {
		uint8_t want = 0;

		for (int r = first; r <= last; r++)
			want += byte_of(r, from + i);
		CHECK(in[at + i] == want);
	}
}

static void check_blocks(MPI_Count from)
{
	for (int r = 0; r < size; r++)
		check_sum(r * block, block, from, r, r);
}

#define CALL(blocking, started, ...) \
	(nonblocking ? (started##_c(__VA_ARGS__, WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE)) : blocking##_c(__VA_ARGS__, WORLD))
#define BYTE MPI_UINT8_T

static void bcast(void)
{
	mark(in);
	CALL(MPI_Bcast, MPI_Ibcast, in, length, BYTE, 1);
	check_sum(0, length, 0, 1, 1);
}

static void reduce(void)
{
	CALL(MPI_Reduce, MPI_Ireduce, out, in, length, BYTE, MPI_SUM, 1);
	if (rank == 1)
		check_sum(0, length, 0, 0, size - 1);
}

static void allreduce(void)
{
	mark(in);
	CALL(MPI_Allreduce, MPI_Iallreduce, MPI_IN_PLACE, in, length, BYTE, MPI_SUM);
	check_sum(0, length, 0, 0, size - 1);
}

static void add(void *left, void *right, int *count, MPI_Datatype *type)
{
	for (int i = 0; i < *count; i++)
		((uint8_t *)right)[i] += ((uint8_t *)left)[i];
}

static void allreduce_in_order(void)
{
	CALL(MPI_Allreduce, MPI_Iallreduce, out, in, length, BYTE, user_op);
	check_sum(0, length, 0, 0, size - 1);
}

static void reduce_scatter(void)
{
	mark(in);
	CALL(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, MPI_IN_PLACE, in, block, BYTE, MPI_SUM);
	check_sum(0, block, rank * block, 0, size - 1);
}

static void scan(void)
{
	mark(in);
	CALL(MPI_Scan, MPI_Iscan, MPI_IN_PLACE, in, length, BYTE, MPI_SUM);
	check_sum(0, length, 0, 0, rank);
}

static void exscan(void)
{
	mark(in);
	CALL(MPI_Exscan, MPI_Iexscan, MPI_IN_PLACE, in, length, BYTE, MPI_SUM);
	if (rank > 0)
		check_sum(0, length, 0, 0, rank - 1);
}

static void gather(void)
{
	CALL(MPI_Gather, MPI_Igather, out, block, BYTE, in, block, BYTE, 1);
	if (rank == 1)
		check_blocks(0);
}

static void scatter(void)
{
	CALL(MPI_Scatter, MPI_Iscatter, out, block, BYTE, in, block, BYTE, 1);
	check_sum(0, block, rank * block, 1, 1);
}

static void allgather(void)
{
	CALL(MPI_Allgather, MPI_Iallgather, out, block, BYTE, in, block, BYTE);
	check_blocks(0);
}

static void alltoall(void)
{
	CALL(MPI_Alltoall, MPI_Ialltoall, out, block, BYTE, in, block, BYTE);
	check_blocks(rank * block);
}

static void alltoall_in_place(void)
{
	mark(in);
	CALL(MPI_Alltoall, MPI_Ialltoall, MPI_IN_PLACE, 0, BYTE, in, block, BYTE);
	check_blocks(rank * block);
}

static void alltoallv_in_place(void)
{
	MPI_Count counts[size];
	MPI_Aint offsets[size];

	for (int r = 0; r < size; r++) {
		counts[r] = block;
		offsets[r] = r * block;
	}
	mark(in);
	CALL(MPI_Alltoallv, MPI_Ialltoallv, MPI_IN_PLACE, NULL, NULL, BYTE, in, counts, offsets, BYTE);
	check_blocks(rank * block);
}

static void bcast_one_element(void)
{
	mark(in);
	CALL(MPI_Bcast, MPI_Ibcast, in, 1, halves, 1);
	check_sum(0, block, 0, 1, 1);
}

static void allgather_one_element(void)
{
	CALL(MPI_Allgather, MPI_Iallgather, out, 1, halves, in, 1, halves);
	check_blocks(0);
}

static void alltoall_one_element(void)
{
	mark(in);
	CALL(MPI_Alltoall, MPI_Ialltoall, MPI_IN_PLACE, 0, BYTE, in, 1, halves);
	check_blocks(rank * block);
}

static const struct {
	const char *name;
	void (*run)(void);
} calls[] = {
	CASE(bcast), CASE(reduce), CASE(allreduce), CASE(allreduce_in_order), CASE(reduce_scatter), CASE(scan), CASE(exscan),
	CASE(gather), CASE(scatter), CASE(allgather), CASE(alltoall), CASE(alltoall_in_place), CASE(alltoallv_in_place),
	CASE(bcast_one_element), CASE(allgather_one_element), CASE(alltoall_one_element),
};

int main(int argc, char **argv)
{
	start();
	CHECK(argc == 2 && size >= 2);
	length = (MPI_Count)atoi(argv[1]) << 20;
	block = length / size;
	out = touched(length);
	in = touched(length);
	mark(out);
	MPI_Op_create(add, 0, &user_op);
	MPI_Type_indexed_c(2, (MPI_Count[]){block - block / 2, block / 2}, (MPI_Count[]){block / 2, 0}, BYTE, &halves);
	MPI_Type_commit(&halves);

	double before = memory("VmRSS");
	for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
		for (nonblocking = 0; nonblocking < 2; nonblocking++) {
			memset(in, 0, length);
			calls[i].run();
			double peak = highest(memory("VmHWM") - before);
			if (rank == 0)
				printf("%s%s %.0f\n", nonblocking ? "nonblocking_" : "", calls[i].name, peak);
		}
	return MPI_Finalize();
}
