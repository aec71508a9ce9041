/* On two ranks, a short collective that is refused must leave nothing for the next to find. */
#include "check.h"

#include <unistd.h>

enum { WARM_UP = 50, WRONG = -1000, BOTH = 2 };
enum collective { ALLREDUCE, BCAST, ALLTOALL };

/* Each call has values of its own, so that no older post passes for its. */
static void valid(enum collective which)
{
	static int serial;
	int base = serial += 10, in[2] = {base + 2 * rank, base + 2 * rank + 1}, out[2] = {0};

	switch (which) {
	case ALLREDUCE:
		CHECK(MPI_Allreduce(in, out, 1, MPI_INT, MPI_SUM, WORLD) == MPI_SUCCESS);
		CHECK_INTS(out, 2 * base + 2, 0);
		break;
	case BCAST:
		CHECK(MPI_Bcast(in, 1, MPI_INT, 0, WORLD) == MPI_SUCCESS);
		CHECK(in[0] == base);
		break;
	case ALLTOALL:
		CHECK(MPI_Alltoall(in, 1, MPI_INT, out, 1, MPI_INT, WORLD) == MPI_SUCCESS);
		CHECK_INTS(out, base + rank, base + 2 + rank);
	}
}

/* Rank 0 errs, then rank 1, then both. The mistake has the size of the valid call, and whoever
 * made it lingers, so that the other would see a stray post before it is written over. */
#define REFUSED(which, class, call) \
	for (int culprit = 0; culprit <= BOTH; culprit++) { \
		int in[2] = {WRONG, WRONG}, out[2] = {WRONG, WRONG}, found; \
		for (int i = 0; i < WARM_UP; i++) \
			valid(which); \
		if (culprit == rank || culprit == BOTH) { \
			MPI_Error_class(call, &found); \
			check(found == class, #call " gives " #class, __FILE__, __LINE__); \
			CHECK(in[0] == WRONG && out[0] == WRONG); \
			if (culprit == rank || rank == 0) \
				usleep(1000); \
		} \
		valid(which); \
	}

int main(void)
{
	start();
	CHECK(size == 2);
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);

	REFUSED(ALLREDUCE, MPI_ERR_BUFFER, MPI_Allreduce(in, in, 1, MPI_INT, MPI_SUM, WORLD));
	REFUSED(ALLREDUCE, MPI_ERR_BUFFER, MPI_Allreduce(NULL, out, 1, MPI_INT, MPI_SUM, WORLD));
	REFUSED(ALLREDUCE, MPI_ERR_BUFFER, MPI_Allreduce(in, NULL, 1, MPI_INT, MPI_SUM, WORLD));
	REFUSED(ALLREDUCE, MPI_ERR_BUFFER, MPI_Allreduce(MPI_IN_PLACE, NULL, 1, MPI_INT, MPI_SUM, WORLD));
	REFUSED(ALLREDUCE, MPI_ERR_BUFFER, MPI_Allreduce(in, MPI_IN_PLACE, 1, MPI_INT, MPI_SUM, WORLD));
	REFUSED(ALLREDUCE, MPI_ERR_OP, MPI_Allreduce(in, out, 1, MPI_FLOAT, MPI_BAND, WORLD));
	REFUSED(ALLREDUCE, MPI_ERR_OP, MPI_Allreduce(in, out, 1, MPI_INT, MPI_MAXLOC, WORLD));
	REFUSED(ALLREDUCE, MPI_ERR_OP, MPI_Allreduce(in, out, 1, MPI_INT, MPI_REPLACE, WORLD));
	REFUSED(ALLREDUCE, MPI_ERR_OP, MPI_Allreduce(in, out, 1, MPI_INT, MPI_OP_NULL, WORLD));
	REFUSED(ALLREDUCE, MPI_ERR_COUNT, MPI_Allreduce(in, out, -1, MPI_INT, MPI_SUM, WORLD));
	REFUSED(ALLREDUCE, MPI_ERR_TYPE, MPI_Allreduce(in, out, 1, MPI_DATATYPE_NULL, MPI_SUM, WORLD));

	REFUSED(BCAST, MPI_ERR_ROOT, MPI_Bcast(in, 1, MPI_INT, 2, WORLD));
	REFUSED(BCAST, MPI_ERR_ROOT, MPI_Bcast(in, 1, MPI_INT, -1, WORLD));
	REFUSED(BCAST, MPI_ERR_BUFFER, MPI_Bcast(NULL, 1, MPI_INT, 0, WORLD));
	REFUSED(BCAST, MPI_ERR_BUFFER, MPI_Bcast(MPI_IN_PLACE, 1, MPI_INT, 0, WORLD));
	REFUSED(BCAST, MPI_ERR_COUNT, MPI_Bcast(in, -1, MPI_INT, 0, WORLD));
	REFUSED(BCAST, MPI_ERR_TYPE, MPI_Bcast(in, 1, MPI_DATATYPE_NULL, 0, WORLD));

	REFUSED(ALLTOALL, MPI_ERR_BUFFER, MPI_Alltoall(NULL, 1, MPI_INT, out, 1, MPI_INT, WORLD));
	REFUSED(ALLTOALL, MPI_ERR_BUFFER, MPI_Alltoall(in, 1, MPI_INT, NULL, 1, MPI_INT, WORLD));
	REFUSED(ALLTOALL, MPI_ERR_BUFFER, MPI_Alltoall(in, 1, MPI_INT, MPI_IN_PLACE, 1, MPI_INT, WORLD));
	REFUSED(ALLTOALL, MPI_ERR_COUNT, MPI_Alltoall(in, -1, MPI_INT, out, 1, MPI_INT, WORLD));
	REFUSED(ALLTOALL, MPI_ERR_TYPE, MPI_Alltoall(in, 1, MPI_INT, out, 1, MPI_DATATYPE_NULL, WORLD));

	/* This one is refused only once it has begun, so both ranks must take part. */
	int both[2] = {WRONG, WRONG};
	MPI_Alltoall(both, 1, MPI_INT, both, 1, MPI_INT, WORLD);
	valid(ALLTOALL);
	return MPI_Finalize();
}
