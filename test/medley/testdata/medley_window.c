/* The medley's one-sided step. Ranks add to random ranges of each other's windows, by every kind of
 * call and epoch, and then each checks its sums. */
#include "medley.h"

enum { MOST_UPDATES = 30 };
enum epoch { FENCE, LOCK_ALL, LOCK, EPOCHS };

struct update {
	int from, to, start, length, times;
	uint64_t key;
	struct buffer addend, fetched; /* they must outlive the epoch */
};

#define TARGET(u) (u)->to, (u)->start, (u)->length, MPI_INT

/* Only an exclusive lock makes this atomic. */
static void get_add_put(struct update *u, MPI_Win window)
{
	MPI_Get(TYPED(&u->fetched), TARGET(u), window);
	MPI_Win_flush(u->to, window);
	for (int i = 0; i < u->length; i++)
		*element(&u->fetched, i) += value(u->key, i);
	MPI_Put(TYPED(&u->fetched), TARGET(u), window);
}

static void accumulate(struct update *u, MPI_Win window)
{
	for (int i = 0; i < u->times; i++)
		if (mine(2))
			MPI_Accumulate(TYPED(&u->addend), TARGET(u), MPI_SUM, window);
		else if (u->length == 1)
			MPI_Fetch_and_op(u->addend.data, &u->fetched.data[i], MPI_INT, u->to, u->start, MPI_SUM, window);
		else
			MPI_Get_accumulate(TYPED(&u->addend), TYPED(&u->fetched), TARGET(u), MPI_SUM, window);
}

static void apply(struct update *u, enum epoch epoch, MPI_Win window)
{
	bool exclusive = epoch == LOCK && mine(2);

	u->addend = new_buffer(u->length, 1, false);
	u->fetched = new_buffer(u->length * u->times, 1, u->length == 1);
	fill(&u->addend, 0, u->key);
	dawdle();
	if (epoch == LOCK)
		MPI_Win_lock(exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, u->to, 0, window);
	if (exclusive && u->times == 1)
		get_add_put(u, window);
	else
		accumulate(u, window);
	if (epoch == LOCK)
		MPI_Win_unlock(u->to, window);
}

/* Half go to rank 0, and half to a window's first int, so that they collide. */
static struct update agreed_update(int size, int window_length)
{
	struct update u = {.from = agreed(size)};

	u.to = agreed(2) ? 0 : agreed(size);
	u.length = agreed(2) ? 1 : 1 + agreed(window_length);
	u.start = agreed(2) ? 0 : agreed(window_length - u.length + 1);
	u.times = u.length == 1 ? 1 + agreed(50) : 1;
	u.key = agreed(1 << 30);
	return u;
}

void use_window(MPI_Comm comm)
{
	int rank = rank_in(comm), length = 1 + agreed_length(40000), count = 1 + agreed(MOST_UPDATES);
	size_t bytes = sizeof(int) * length;
	int *own_memory = agreed(2) ? malloc(bytes) : NULL, *exposed = own_memory, *want = calloc(1, bytes);
	enum epoch epoch = agreed(EPOCHS);
	struct update updates[MOST_UPDATES], *u;
	MPI_Win window;

	if (own_memory)
		MPI_Win_create(own_memory, bytes, sizeof(int), MPI_INFO_NULL, comm, &window);
	else
		MPI_Win_allocate(bytes, sizeof(int), MPI_INFO_NULL, comm, &exposed, &window);
	MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
	memset(exposed, 0, bytes);
	MPI_Win_unlock(rank, window);
	MPI_Barrier(comm);

	if (epoch == FENCE)
		MPI_Win_fence(0, window);
	if (epoch == LOCK_ALL)
		MPI_Win_lock_all(0, window);
	for (u = updates; u < updates + count; u++) {
		*u = agreed_update(size_of(comm), length);
		for (int i = 0; u->to == rank && i < u->length; i++)
			want[u->start + i] += u->times * value(u->key, i);
		if (u->from == rank)
			apply(u, epoch, window);
	}
	if (epoch == FENCE)
		MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
	if (epoch == LOCK_ALL)
		MPI_Win_unlock_all(window);
	MPI_Barrier(comm);

	MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window);
	CHECK(!memcmp(exposed, want, bytes));
	MPI_Win_unlock(rank, window);
	MPI_Win_free(&window);
	for (u = updates; u < updates + count; u++) {
		free_buffer(&u->addend);
		free_buffer(&u->fetched);
	}
	free(own_memory);
	free(want);
}
