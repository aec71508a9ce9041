/* Rank 0 loops on one kind of window call, until a reduction that needs its thread has let
 * rank 1 set a flag. A loop that makes no progress never ends. */
#include "../../capi/testdata/check.h"

enum { LENGTH = 1 << 17 };

static MPI_Win win, alone;
static MPI_Group self;
static int one = 1, seen;

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
	for (int i = 0; i < *count; i++)
		((int *)inout)[i] += ((int *)in)[i];
}

static void fetch(void) { MPI_Fetch_and_op(NULL, &seen, MPI_INT, 0, 0, MPI_NO_OP, win); }
static void swap(void) { MPI_Compare_and_swap(&one, &one, &seen, MPI_INT, 0, 1, win); }
static void get(void) { MPI_Get(&seen, 1, MPI_INT, 0, 1, 1, MPI_INT, win); }
static void put(void) { MPI_Put(&one, 1, MPI_INT, 0, 1, 1, MPI_INT, win); }
static void accumulate(void) { MPI_Accumulate(&one, 1, MPI_INT, 0, 1, 1, MPI_INT, MPI_MAX, win); }
static void flush(void) { MPI_Win_flush(0, win); }
static void flush_all(void) { MPI_Win_flush_local_all(win); }
static void sync_memory(void) { MPI_Win_sync(win); }
static void fence(void) { MPI_Win_fence(0, alone); }

static void get_and_wait(void)
{
	MPI_Request request;

	MPI_Rget(&seen, 1, MPI_INT, 0, 1, 1, MPI_INT, win, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void lock(void)
{
	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, alone);
	MPI_Win_unlock(0, alone);
}

static void expose(void)
{
	MPI_Win_post(self, 0, alone);
	MPI_Win_start(self, 0, alone);
	MPI_Win_complete(alone);
	MPI_Win_wait(alone);
}

int main(void)
{
	void (*const polls[])(void) = {fetch, swap, get, put, accumulate, flush, flush_all, sync_memory, get_and_wait, lock, expose, fence};
	int *memory, *unused, *sums = malloc(LENGTH * sizeof(int));
	MPI_Request request;
	MPI_Op op;

	start();
	MPI_Op_create(add, 1, &op);
	MPI_Comm_group(MPI_COMM_SELF, &self);
	MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_SELF, &unused, &alone);
	MPI_Win_allocate_shared(2 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &win);
	MPI_Win_lock_all(0, win);
	for (int round = 1; round <= (int)(sizeof polls / sizeof *polls); round++) {
		for (int i = 0; i < LENGTH; i++)
			sums[i] = round;
		if (rank == 1) /* so that rank 0 can do nothing within its call */
			MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
		MPI_Iallreduce(MPI_IN_PLACE, sums, LENGTH, MPI_INT, op, WORLD, &request);
		if (rank == 0)
			MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
		while (rank == 0 && *(volatile int *)memory < round)
			polls[round - 1]();
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		CHECK(sums[0] == 2 * round && sums[LENGTH - 1] == 2 * round);
		if (rank == 1)
			MPI_Accumulate(&round, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_REPLACE, win);
		MPI_Win_flush(0, win);
	}
	MPI_Win_unlock_all(win);
	MPI_Win_free(&win);
	MPI_Win_free(&alone);
	free(sums);
	return MPI_Finalize();
}
