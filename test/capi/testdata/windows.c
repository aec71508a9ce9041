/* One-sided communication, on every kind of window. */
#include "check.h"

#include <stdint.h>

enum { LENGTH = 40000, CREATED = 0, ALLOCATED, SHARED, DYNAMIC, KINDS };

static MPI_Win win;
static int *mine, next, previous, kind;
static MPI_Aint *bases;

static MPI_Aint at(int target, int index) { return kind == DYNAMIC ? MPI_Aint_add(bases[target], index * sizeof(int)) : index; }

static void open_window(void)
{
	MPI_Aint bytes = LENGTH * sizeof(int), address, *given_size;
	int flavors[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED, MPI_WIN_FLAVOR_DYNAMIC}, *value, found;
	void *base;

	mine = kind == CREATED || kind == DYNAMIC ? malloc(bytes) : NULL;
	if (kind == CREATED)
		WIDE(MPI_Win_create)(mine, bytes, sizeof(int), MPI_INFO_NULL, WORLD, &win);
	if (kind == ALLOCATED)
		WIDE(MPI_Win_allocate)(bytes, sizeof(int), MPI_INFO_NULL, WORLD, &mine, &win);
	if (kind == SHARED)
		WIDE(MPI_Win_allocate_shared)(bytes, sizeof(int), MPI_INFO_NULL, WORLD, &mine, &win);
	if (kind == DYNAMIC) {
		MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
		MPI_Win_attach(win, mine, bytes);
	}
	MPI_Get_address(mine, &address);
	MPI_Allgather(&address, 1, MPI_AINT, bases, 1, MPI_AINT, WORLD);

	MPI_Win_get_attr(win, MPI_WIN_BASE, &base, &found);
	CHECK(found && base == (kind == DYNAMIC ? MPI_BOTTOM : mine));
	MPI_Win_get_attr(win, MPI_WIN_SIZE, &given_size, &found);
	CHECK(found && *given_size == (kind == DYNAMIC ? 0 : bytes));
	MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, &value, &found);
	CHECK(found && *value == (kind == DYNAMIC ? 1 : (int)sizeof(int)));
	MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &value, &found);
	CHECK(found && *value == flavors[kind]);
	MPI_Win_get_attr(win, MPI_WIN_MODEL, &value, &found);
	CHECK(found && *value == MPI_WIN_UNIFIED);
}

static void close_window(void)
{
	MPI_Barrier(WORLD);
	if (kind == DYNAMIC)
		MPI_Win_detach(win, mine);
	MPI_Win_free(&win);
	CHECK(win == MPI_WIN_NULL);
	if (kind == CREATED || kind == DYNAMIC)
		free(mine);
}

static void clear(void)
{
	MPI_Barrier(WORLD);
	memset(mine, 0, LENGTH * sizeof(int));
	MPI_Barrier(WORLD);
}

static void fences(void)
{
	static int out[LENGTH], in[LENGTH];
	MPI_Datatype odd;

	for (int i = 0; i < LENGTH; i++)
		out[i] = rank * LENGTH + i;
	MPI_Type_vector(LENGTH / 2, 1, 2, MPI_INT, &odd);
	MPI_Type_commit(&odd);
	MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
	WIDE(MPI_Put)(out, LENGTH, MPI_INT, next, at(next, 0), LENGTH, MPI_INT, win);
	WIDE(MPI_Put)(out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win);
	int *unmapped = (int *)(uintptr_t)8192;
	MPI_Compare_and_swap(unmapped, unmapped, unmapped, MPI_INT, MPI_PROC_NULL, 0, win);
	MPI_Win_fence(0, win);
	WIDE(MPI_Get)(in, LENGTH / 2, MPI_INT, next, at(next, 1), 1, odd, win);
	MPI_Win_fence(MPI_MODE_NOSTORE, win);
	for (int i = 0; i < LENGTH / 2; i++)
		CHECK(in[i] == out[2 * i + 1]);
	WIDE(MPI_Accumulate)(out + 1, 1, odd, next, at(next, 0), 1, odd, MPI_SUM, win);
	MPI_Type_free(&odd); /* while the operation may be under way */
	MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
	for (int i = 0; i < LENGTH; i++)
		CHECK(mine[i] == (i % 2 ? previous * LENGTH + i : 2 * (previous * LENGTH + i) + 1));
}

static void groups(void)
{
	MPI_Group all, origin, target;
	int ended = 0, got, same;

	MPI_Win_get_group(win, &all);
	MPI_Group_size(all, &same);
	CHECK(same == size);
	MPI_Group_incl(all, 1, &previous, &origin);
	MPI_Group_incl(all, 1, &next, &target);
	clear();
	mine[1] = 7 + rank;
	MPI_Win_post(origin, 0, win);
	MPI_Win_start(target, 0, win);
	WIDE(MPI_Put)(&rank, 1, MPI_INT, next, at(next, 0), 1, MPI_INT, win);
	WIDE(MPI_Get)(&got, 1, MPI_INT, next, at(next, 1), 1, MPI_INT, win);
	MPI_Win_complete(win);
	CHECK(got == 7 + next);
	MPI_Win_wait(win);
	CHECK(mine[0] == previous);

	MPI_Win_post(origin, MPI_MODE_NOCHECK, win);
	MPI_Win_test(win, &ended);
	CHECK(!ended);
	MPI_Barrier(WORLD);
	MPI_Win_start(target, MPI_MODE_NOCHECK, win);
	WIDE(MPI_Accumulate)(&size, 1, MPI_INT, next, at(next, 0), 1, MPI_INT, MPI_SUM, win);
	MPI_Win_complete(win);
	while (!ended)
		MPI_Win_test(win, &ended);
	CHECK(mine[0] == previous + size);
	MPI_Group_free(&all);
	MPI_Group_free(&origin);
	MPI_Group_free(&target);
}

static void locks(void)
{
	enum { ROUNDS = 50 };
	int value;

	clear();
	for (int i = 0; i < ROUNDS; i++) {
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
		WIDE(MPI_Get)(&value, 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, win);
		MPI_Win_flush_local(0, win);
		value++;
		WIDE(MPI_Put)(&value, 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, win);
		MPI_Win_unlock(0, win);
	}
	MPI_Barrier(WORLD);
	MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
	WIDE(MPI_Get)(&value, 1, MPI_INT, 0, at(0, 0), 1, MPI_INT, win);
	MPI_Barrier(WORLD); /* all hold it at once */
	MPI_Win_unlock(0, win);
	CHECK(value == ROUNDS * size);
}

/* Single words and long runs take different paths, and must not lose each other's updates. */
static void atomics(void)
{
	enum { ROUNDS = 200, RUN = 500 };
	int one = 1, ones[RUN], old, last = -1, winners, zero = 0, name = rank + 1;

	for (int i = 0; i < RUN; i++)
		ones[i] = 1;
	clear();
	MPI_Win_lock_all(0, win);
	for (int i = 0; i < ROUNDS; i++) {
		WIDE(MPI_Accumulate)(ones, RUN, MPI_INT, 0, at(0, 0), RUN, MPI_INT, MPI_SUM, win);
		MPI_Fetch_and_op(&one, &old, MPI_INT, 0, at(0, RUN - 1), MPI_SUM, win);
		MPI_Win_flush(0, win);
		CHECK(old >= last + 2);
		last = old;
	}
	MPI_Compare_and_swap(&name, &zero, &old, MPI_INT, 0, at(0, RUN), win);
	MPI_Win_flush_local_all(win);
	MPI_Allreduce(&(int){old == 0}, &winners, 1, MPI_INT, MPI_SUM, WORLD);
	CHECK(winners == 1);
	WIDE(MPI_Get_accumulate)(NULL, 0, MPI_DATATYPE_NULL, ones, RUN, MPI_INT, 0, at(0, 0), RUN, MPI_INT, MPI_NO_OP, win);
	MPI_Win_flush_all(win);
	CHECK(ones[0] == ROUNDS * size && ones[RUN - 1] == 2 * ROUNDS * size);

	/* A pair with padding, and a rank that watches its own memory. */
	struct pair { double value; int rank; } bids[2] = {{rank, rank}, {1 - rank, rank}}, best[2];
	WIDE(MPI_Accumulate)(bids, 2, MPI_DOUBLE_INT, 0, at(0, 1000), 2, MPI_DOUBLE_INT, MPI_MAXLOC, win);
	MPI_Win_flush(0, win);
	WIDE(MPI_Accumulate)(&one, 1, MPI_INT, 0, at(0, 2000), 1, MPI_INT, MPI_SUM, win);
	MPI_Win_flush(0, win);
	while (rank == 0 && ((volatile int *)mine)[2000] < size)
		MPI_Win_sync(win);
	memcpy(best, mine + 1000, sizeof best);
	CHECK(rank != 0 || (best[0].value == size - 1 && best[0].rank == size - 1 && best[1].value == 1 && best[1].rank == 0));
	MPI_Win_unlock_all(win);
}

static void requests(void)
{
	int out[3] = {1, 2, 3}, old[3], got[3];
	MPI_Request pending[2];

	clear();
	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, MPI_MODE_NOCHECK, win);
	WIDE(MPI_Rput)(out, 3, MPI_INT, next, at(next, 5), 3, MPI_INT, win, pending);
	MPI_Wait(pending, MPI_STATUS_IGNORE);
	MPI_Win_flush(next, win);
	WIDE(MPI_Raccumulate)(out, 3, MPI_INT, next, at(next, 5), 3, MPI_INT, MPI_PROD, win, pending);
	WIDE(MPI_Rget_accumulate)(out, 3, MPI_INT, old, 3, MPI_INT, next, at(next, 5), 3, MPI_INT, MPI_SUM, win, pending + 1);
	MPI_Waitall(2, pending, MPI_STATUSES_IGNORE);
	CHECK_INTS(old, 1, 4, 9);
	WIDE(MPI_Rget)(got, 3, MPI_INT, next, at(next, 5), 3, MPI_INT, win, pending);
	MPI_Wait(pending, MPI_STATUS_IGNORE);
	CHECK_INTS(got, 2, 6, 12);
	MPI_Win_unlock(next, win);
}

/* A layout may step backwards, and the origin of an accumulate that fetches may be the shorter. */
static void layouts(void)
{
	enum { RUNS = LENGTH / 3 };
	static int data[RUNS], old[RUNS];
	MPI_Datatype layout;
	MPI_Request request;

	for (int step = -3; step <= 3; step += 6) {
		int first = step < 0 ? 3 * (RUNS - 1) : 0;

		for (int i = 0; i < RUNS; i++)
			data[i] = i + 1;
		MPI_Type_vector(RUNS, 1, step, MPI_INT, &layout);
		MPI_Type_commit(&layout);
		clear();
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
		MPI_Put(data, RUNS, MPI_INT, next, at(next, first), 1, layout, win);
		MPI_Win_flush(next, win);
		MPI_Rget_accumulate(data, RUNS - 5, MPI_INT, old, RUNS, MPI_INT, next, at(next, first), 1, layout, MPI_SUM, win, &request);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		CHECK(!memcmp(old, data, sizeof data));
		MPI_Win_flush(next, win);
		MPI_Get(old, RUNS, MPI_INT, next, at(next, first), 1, layout, win);
		MPI_Win_unlock(next, win);
		MPI_Type_free(&layout);
		MPI_Barrier(WORLD);
		for (int i = 0; i < RUNS; i++) {
			int *cell = mine + first + i * step;
			CHECK(old[i] == (i < RUNS - 5 ? 2 : 1) * data[i] && cell[0] == old[i] && !cell[1] && !cell[2]);
		}
	}
}

static int raised;

static void note(MPI_Win *where, int *code, ...)
{
	CHECK(*where == win);
	MPI_Error_class(*code, &raised);
}

#define RAISES(class, call) (raised = MPI_SUCCESS, call, CHECK(raised == (class)))

static void mistakes(void)
{
	MPI_Errhandler handler, given;
	int two[2] = {1, 1};
	float real;

	MPI_Win_get_errhandler(win, &given);
	CHECK(given == MPI_ERRORS_ARE_FATAL);
	MPI_Win_create_errhandler(note, &handler);
	MPI_Win_set_errhandler(win, handler);
	MPI_Errhandler_free(&handler);
	clear();
	RAISES(MPI_ERR_OTHER, MPI_Win_call_errhandler(win, MPI_ERR_OTHER));
	RAISES(MPI_ERR_RMA_SYNC, MPI_Put(two, 1, MPI_INT, next, at(next, 0), 1, MPI_INT, win));
	RAISES(MPI_ERR_RMA_SYNC, MPI_Win_unlock(next, win));
	RAISES(MPI_ERR_RMA_SYNC, MPI_Win_flush(next, win));
	RAISES(MPI_ERR_RMA_SYNC, MPI_Win_complete(win));
	RAISES(MPI_ERR_RMA_SYNC, MPI_Win_wait(win));
	RAISES(MPI_ERR_LOCKTYPE, MPI_Win_lock(-7, next, 0, win));
	RAISES(MPI_ERR_ASSERT, MPI_Win_lock(MPI_LOCK_SHARED, next, MPI_MODE_NOPUT, win));
	RAISES(MPI_ERR_RANK, MPI_Win_lock(MPI_LOCK_SHARED, size, 0, win));
	RAISES(kind == DYNAMIC ? MPI_ERR_RMA_ATTACH : MPI_ERR_RMA_FLAVOR, MPI_Win_attach(win, mine + 1, 4));

	MPI_Win_fence(0, win);
	MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
	RAISES(MPI_ERR_RMA_SYNC, MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win));
	RAISES(MPI_ERR_RMA_SYNC, MPI_Win_fence(0, win));
	RAISES(MPI_ERR_RMA_SYNC, MPI_Win_free(&win));
	RAISES(size > 1 ? MPI_ERR_RMA_SYNC : MPI_SUCCESS, MPI_Get(two, 1, MPI_INT, rank, at(rank, 0), 1, MPI_INT, win));
	two[0] = 1;
	RAISES(MPI_ERR_RMA_RANGE, (MPI_Put(two, 2, MPI_INT, next, at(next, LENGTH - 1), 2, MPI_INT, win), MPI_Win_flush(next, win)));
	RAISES(MPI_ERR_RMA_RANGE, (MPI_Fetch_and_op(two, two + 1, MPI_INT, next, INT64_MAX / 2 + 1, MPI_SUM, win), MPI_Win_flush(next, win)));
	RAISES(MPI_ERR_TRUNCATE, MPI_Put(two, 2, MPI_INT, next, at(next, 0), 1, MPI_INT, win));
	RAISES(MPI_ERR_TYPE, MPI_Accumulate(two, 1, MPI_INT, next, at(next, 0), 1, MPI_FLOAT, MPI_SUM, win));
	RAISES(MPI_ERR_TYPE, MPI_Compare_and_swap(&real, &real, &real, MPI_FLOAT, next, at(next, 0), win));
	RAISES(MPI_ERR_OP, MPI_Accumulate(two, 1, MPI_INT, next, at(next, 0), 1, MPI_INT, MPI_NO_OP, win));
	MPI_Win_unlock(next, win);
	RAISES(MPI_ERR_RMA_SYNC, MPI_Put(two, 1, MPI_INT, next, at(next, 0), 1, MPI_INT, win)); /* the fence began no epoch */
	MPI_Barrier(WORLD);
	CHECK(mine[0] == 0 && mine[LENGTH - 1] == 0);
}

static void shared_memory(void)
{
	MPI_Info hints;
	MPI_Aint bytes;
	displ_t unit;
	char *own, *first, *other;
	int class;

	WIDE(MPI_Win_allocate_shared)(3 * rank, 1, MPI_INFO_NULL, WORLD, &own, &win);
	memset(own, rank, 3 * rank);
	MPI_Win_fence(0, win);
	WIDE(MPI_Win_shared_query)(win, MPI_PROC_NULL, &bytes, &unit, &first);
	CHECK(bytes == (size > 1 ? 3 : 0) && unit == 1);
	for (int r = 1; r < size; first += 3 * r++) {
		WIDE(MPI_Win_shared_query)(win, r, &bytes, &unit, &other);
		CHECK(bytes == 3 * r && other == first && other[bytes - 1] == r);
	}
	MPI_Win_free(&win);

	/* MPI_PROC_NULL stands for rank 0 here, also where its memory is out of reach. */
	char private[64];
	MPI_Win_create(private, 8 + rank, 1, MPI_INFO_NULL, WORLD, &win);
	WIDE(MPI_Win_shared_query)(win, MPI_PROC_NULL, &bytes, &unit, &first);
	CHECK(rank == 0 ? bytes == 8 && first == private : bytes == 0);
	MPI_Win_free(&win);

	MPI_Info_create(&hints);
	MPI_Info_set(hints, "alloc_shared_noncontig", "true");
	MPI_Info_set(hints, "mpi_minimum_memory_alignment", "65536");
	WIDE(MPI_Win_allocate_shared)(rank == 1 ? 0 : 5, 1, hints, WORLD, &own, &win);
	WIDE(MPI_Win_shared_query)(win, 1 % size, &bytes, &unit, &other);
	CHECK((uintptr_t)own % 65536 == 0 && !own == (rank == 1) && !other == (size > 1));
	MPI_Win_free(&win);
	MPI_Info_free(&hints);

	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	MPI_Error_class(MPI_Win_allocate_shared(rank == size - 1 ? (MPI_Aint)1 << 46 : 8, 1, MPI_INFO_NULL, WORLD, &own, &win), &class);
	CHECK(class == MPI_ERR_NO_MEM && win == MPI_WIN_NULL);
	MPI_Error_class(MPI_Win_allocate(rank == 0 ? -1 : 8, 1, MPI_INFO_NULL, WORLD, &own, &win), &class);
	CHECK(class == MPI_ERR_SIZE);
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static int forget(MPI_Win where, int key, void *value, void *state)
{
	(void)key;
	*(int *)state += *(int *)value;
	return where == win ? MPI_SUCCESS : MPI_ERR_OTHER;
}

static void belongings(void)
{
	char name[MPI_MAX_OBJECT_NAME];
	int key, forgotten = 0, five = 5, found, *value, length;
	MPI_Info hints;

	MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, WORLD, &win);
	MPI_Win_set_name(win, "ledger");
	MPI_Win_get_name(win, name, &length);
	CHECK(!strcmp(name, "ledger") && length == 6);

	MPI_Info_create(&hints);
	MPI_Info_set(hints, "accumulate_ordering", "rar,waw");
	MPI_Info_set(hints, "no_locks", "perhaps");
	MPI_Win_set_info(win, hints);
	MPI_Info_free(&hints);
	MPI_Win_get_info(win, &hints);
	CHECK(holds(hints, "accumulate_ordering", "rar,waw") && holds(hints, "no_locks", "false"));
	MPI_Info_free(&hints);

	MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, forget, &key, &forgotten);
	MPI_Win_set_attr(win, key, &five);
	MPI_Win_get_attr(win, key, &value, &found);
	CHECK(found && value == &five);
	MPI_Win_delete_attr(win, key);
	MPI_Win_get_attr(win, key, &value, &found);
	CHECK(!found && forgotten == 5);
	MPI_Win_set_attr(win, key, &five);
	MPI_Win_free_keyval(&key);
	MPI_Win_free(&win);
	CHECK(forgotten == 10 && key == MPI_KEYVAL_INVALID);
}

/* With an argument, the ranks may be on several hosts. */
int main(int argc, char **argv)
{
	(void)argv;
	start();
	next = (rank + 1) % size;
	previous = (rank + size - 1) % size;
	bases = malloc(size * sizeof *bases);
	for (kind = 0; kind < KINDS; kind++) {
		if (kind == SHARED && argc > 1)
			continue;
		open_window();
		fences();
		groups();
		locks();
		atomics();
		requests();
		layouts();
		mistakes();
		close_window();
	}
	if (argc == 1)
		shared_memory();
	belongings();
	return MPI_Finalize();
}
