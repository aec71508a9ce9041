/* The medley's collectives. Other steps may run between a call's beginning and its end. */
#include "medley.h"

static MPI_Op keep_right; /* not commutative, so it shows the order of operands */

static void leave_unchanged(void *left, void *right, int *count, MPI_Datatype *type)
{
}

void create_operation(void)
{
	MPI_Op_create(leave_unchanged, 0, &keep_right);
}

/* The key of one of the blocks that a rank sends */
static uint64_t key_of(const struct collective *c, int rank, int block)
{
	return c->key + rank * 1000 + block * 77777;
}

static bool scatters(const struct collective *c)
{
	return c->kind == SCATTER || c->kind == ALLTOALL || c->kind == REDUCE_SCATTER;
}

static bool gathers(const struct collective *c)
{
	return c->kind == GATHER || c->kind == ALLGATHER || c->kind == ALLTOALL;
}

/* Puts this rank's data in the receive buffer, if the call lets it, and reports whether it did. */
static bool fill_in_place(struct collective *c)
{
	if (c->kind == ALLGATHER)
		fill(&c->in, c->rank, key_of(c, c->rank, 0));
	else if (c->kind == ALLTOALL)
		for (int block = 0; block < c->size; block++)
			fill(&c->in, block, key_of(c, c->rank, block));
	else if (c->kind == ALLREDUCE || (c->kind == REDUCE && c->rank == c->root))
		fill(&c->in, 0, key_of(c, c->rank, 0));
	else
		return false;
	return true;
}

/* Calls a collective in c's form. The arguments follow its two names, and end with the communicator. */
#define CALL(blocking, nonblocking, ...)                          \
	(c->form == BLOCKING      ? blocking(__VA_ARGS__)                 \
	 : c->form == NONBLOCKING ? nonblocking(__VA_ARGS__, &c->request) \
	                          : blocking##_init(__VA_ARGS__, MPI_INFO_NULL, &c->request))

static void call(struct collective *c, const void *out, MPI_Comm comm)
{
	MPI_Op op = c->summed ? MPI_SUM : keep_right;

	switch (c->kind) {
	case BCAST: CALL(MPI_Bcast, MPI_Ibcast, TYPED(&c->in), c->root, comm); break;
	case GATHER: CALL(MPI_Gather, MPI_Igather, TYPED(&c->out), TYPED(&c->in), c->root, comm); break;
	case SCATTER: CALL(MPI_Scatter, MPI_Iscatter, TYPED(&c->out), TYPED(&c->in), c->root, comm); break;
	case ALLGATHER: CALL(MPI_Allgather, MPI_Iallgather, out, c->out.count, c->out.type, TYPED(&c->in), comm); break;
	case ALLTOALL: CALL(MPI_Alltoall, MPI_Ialltoall, out, c->out.count, c->out.type, TYPED(&c->in), comm); break;
	case REDUCE: CALL(MPI_Reduce, MPI_Ireduce, out, TYPED(&c->in), op, c->root, comm); break;
	case ALLREDUCE: CALL(MPI_Allreduce, MPI_Iallreduce, out, TYPED(&c->in), op, comm); break;
	case SCAN: CALL(MPI_Scan, MPI_Iscan, out, TYPED(&c->in), op, comm); break;
	case EXSCAN: CALL(MPI_Exscan, MPI_Iexscan, out, TYPED(&c->in), op, comm); break;
	case REDUCE_SCATTER: CALL(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, TYPED(&c->in), op, comm); break;
	default: CALL(MPI_Barrier, MPI_Ibarrier, comm);
	}
	if (c->form == PERSISTENT)
		MPI_Start(&c->request);
}

void begin_collective(struct collective *c, MPI_Comm comm, enum form form, bool tiny)
{
	*c = (struct collective){.form = form, .rank = rank_in(comm), .size = size_of(comm), .request = MPI_REQUEST_NULL};
	c->kind = agreed(KINDS);
	c->root = agreed(c->size);
	c->key = agreed(1 << 30);
	c->summed = agreed(4);

	int length = tiny ? 1 + agreed(5) : agreed_length((1 << 19) / c->size / (c->size > 8 ? 8 : 1));
	int blocks_out = scatters(c) ? c->size : 1;
	bool plain = tiny || c->kind >= REDUCE;

	c->out = new_buffer(length, blocks_out, plain);
	c->in = new_buffer(length, gathers(c) ? c->size : 1, plain);
	for (int block = 0; block < blocks_out; block++)
		fill(&c->out, block, key_of(c, c->rank, block));
	if (c->kind == BCAST && c->rank == c->root)
		fill(&c->in, 0, key_of(c, c->root, 0));
	dawdle();
	call(c, agreed(2) && fill_in_place(c) ? MPI_IN_PLACE : c->out.data, comm);
}

static void check_reduction(struct collective *c, int block)
{
	int ranks = c->kind == SCAN ? c->rank + 1 : c->kind == EXSCAN ? c->rank : c->size;

	for (int i = 0; i < c->in.length; i++) {
		int want = 0;

		for (int rank = c->summed ? 0 : ranks - 1; rank < ranks; rank++)
			want += value(key_of(c, rank, block), i);
		check_element(&c->in, i, want);
	}
}

static void check_result(struct collective *c)
{
	int block = scatters(c) ? c->rank : 0; /* which of a sender's blocks comes here */

	if (c->kind == BARRIER || ((c->kind == GATHER || c->kind == REDUCE) && c->rank != c->root))
		return;
	if (c->kind >= REDUCE)
		check_reduction(c, block);
	else if (gathers(c))
		for (int rank = 0; rank < c->size; rank++)
			check_block(&c->in, rank, key_of(c, rank, block));
	else
		check_block(&c->in, 0, key_of(c, c->root, block));
}

void end_collective(struct collective *c)
{
	MPI_Status status;

	complete(1, &c->request, &status);
	if (c->form == PERSISTENT)
		MPI_Request_free(&c->request);
	if (c->kind != EXSCAN || c->rank != 0) { /* whose result is undefined */
		check_result(c);
		check_rest(&c->in);
	}
	free_buffer(&c->out);
	free_buffer(&c->in);
}
