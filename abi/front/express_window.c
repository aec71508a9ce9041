/* The C twin of Mapped, FetchWord and Flush in internal/rma: operations on memory that is mapped
 * here. They take no lock, and are complete when they return. */
#include "express_lane.h"

/* Returns null also while a task needs this thread: the core then makes a turn of progress. */
INLINE struct hb_window *window_of(MPI_Win win)
{
	struct hb_express *x = hb_express;
	struct hb_window *w = x && !ACQUIRE(x->needs_caller) ? ACQUIRE(x->windows[(uintptr_t)win % HB_WINDOW_COUNT]) : NULL;

	return w && w->handle == (uintptr_t)win ? w : NULL;
}

/* window_of for the calls that programs poll with. Now and then it leaves one to the core, as
 * internal/rma/poll.go lays down. Each thread counts its own, so that they share no cache line. */
INLINE struct hb_window *polled_window_of(MPI_Win win)
{
	static __thread uint32_t calls __attribute__((tls_model("initial-exec")));
	struct hb_window *w = window_of(win);

	if (!w || __builtin_expect(++calls % HB_WINDOW_CALLS_PER_TURN != 0, 1))
		return w;
	RELEASE(w->calls_left, 0);
	return NULL;
}

/* Returns a rank that is on this host, if the access epoch is open to it. */
INLINE struct hb_target *target_in(struct hb_window *w, int rank)
{
	uint32_t index = (uint32_t)rank - (uint32_t)w->first;

	if (index >= (uint32_t)w->count || (ACQUIRE(w->epoch) >= HB_EPOCH_START && !ACQUIRE(w->targets[index].open)))
		return NULL;
	return &w->targets[index];
}

/* Returns where so many bytes lie, if they are all inside the target's mapped part. */
INLINE char *locate(struct hb_window *w, const struct hb_target *t, MPI_Aint displacement, int64_t length)
{
	uint64_t offset;

	if (!t || __builtin_mul_overflow((uint64_t)displacement, t->unit, &offset) || offset >= t->size || (uint64_t)length > t->size - offset)
		return NULL;
	if (!ACQUIRE(w->used))
		RELEASE(w->used, 1);
	return t->base + offset;
}

/* Has a fault in the program's buffer reported with its call. */
INLINE void blame_call(bool blamed)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	hb_thread.in_lane = blamed;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* A word takes one store. memmove may use two that overlap, and the second could undo a
 * compare-and-swap that the first has let succeed. */
INLINE void move(void *to, const void *from, size_t length)
{
	if (length == 8)
		memmove(to, from, 8);
	else if (length == 4)
		memmove(to, from, 4);
	else if (length)
		memmove(to, from, length);
}

INLINE bool transfer(bool puts, void *buf, MPI_Count count, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Win win)
{
	struct hb_window *w = window_of(win);

	if (!w || count != target_count || type != target_type)
		return false;
	int64_t length = length_of(hb_express, buf, count, type);
	char *memory = locate(w, target_in(w, rank), displacement, length);
	if (!memory)
		return false;
	blame_call(true);
	move(puts ? memory : buf, puts ? buf : memory, (size_t)length);
	blame_call(false);
	return true;
}

bool hb_express_Put(const void *buf, MPI_Count count, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Win win)
{
	return transfer(true, (void *)buf, count, type, rank, displacement, target_count, target_type, win);
}

bool hb_express_Get(void *buf, MPI_Count count, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Win win)
{
	return transfer(false, buf, count, type, rank, displacement, target_count, target_type, win);
}

#define UPDATE(name, word_t) \
	INLINE word_t name(word_t *word, MPI_Op op, word_t operand, const word_t *compare) \
	{ \
		word_t old = compare ? *compare : 0; \
		if (compare) \
			return __atomic_compare_exchange_n(word, &old, operand, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST), old; \
		if (op == MPI_SUM) \
			return __atomic_fetch_add(word, operand, __ATOMIC_SEQ_CST); \
		if (op == MPI_REPLACE) \
			return __atomic_exchange_n(word, operand, __ATOMIC_SEQ_CST); \
		return __atomic_load_n(word, __ATOMIC_SEQ_CST); \
	}
UPDATE(update32, uint32_t)
UPDATE(update64, uint64_t)

union word {
	uint32_t narrow;
	uint64_t wide;
};

INLINE void copy_word(void *to, const void *from, int size)
{
	if (size == 8)
		memcpy(to, from, 8);
	else
		memcpy(to, from, 4);
}

INLINE bool is_address(const void *pointer) { return (intptr_t)pointer >= LOWEST_ADDRESS; }

/* Acts on one aligned integer, as internal/rma/combine.go lays down. compare may be null. */
INLINE bool update(const void *origin, const void *compare, void *result, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Op op, MPI_Win win)
{
	struct hb_window *w = polled_window_of(win);
	uintptr_t index = type_index(type);
	union word operand = {0}, expected = {0}, old;

	if (!w || index >= sizeof hb_express->integers || !hb_express->integers[index] || !is_address(result) ||
	    (op != MPI_NO_OP && ((op != MPI_SUM && op != MPI_REPLACE) || !is_address(origin))))
		return false;
	int size = hb_express->sizes[index];
	struct hb_target *t = target_in(w, rank);
	void *word = locate(w, t, displacement, size);
	if (!word || !t->gate || (size != 4 && size != 8) || (uintptr_t)word & (uintptr_t)(size - 1))
		return false;
	if (op != MPI_NO_OP)
		copy_word(&operand, origin, size);
	if (compare)
		copy_word(&expected, compare, size);

	if (__atomic_exchange_n(w->inside, 1, __ATOMIC_SEQ_CST))
		return false;
	bool open = !__atomic_load_n(t->gate, __ATOMIC_SEQ_CST);
	if (open && size == 8)
		old.wide = update64(word, op, operand.wide, compare ? &expected.wide : NULL);
	else if (open)
		old.narrow = update32(word, op, operand.narrow, compare ? &expected.narrow : NULL);
	RELEASE(*w->inside, 0);
	if (open)
		copy_word(result, &old, size);
	return open;
}

bool hb_express_Fetch_and_op(const void *origin, void *result, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Op op, MPI_Win win)
{
	return update(origin, NULL, result, type, rank, displacement, op, win);
}

bool hb_express_Compare_and_swap(const void *origin, const void *compare, void *result, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Win win)
{
	return is_address(compare) && update(origin, compare, result, type, rank, displacement, MPI_REPLACE, win);
}

bool hb_express_Accumulate(const void *origin, MPI_Count count, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Count target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win)
{
	union word unwanted;

	return count == 1 && target_count == 1 && type == target_type && op != MPI_NO_OP &&
	       update(origin, NULL, &unwanted, type, rank, displacement, op, win);
}

/* Programs spin on flushes. So the core gets them in a crowd, where it yields the CPU, and where
 * this rank may be watching its own memory for a store that it has to make itself. */
INLINE bool fence_if(bool enough)
{
	if (!enough || !hb_express->spins)
		return false;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return true;
}

INLINE bool is_locked(struct hb_window *w)
{
	uint32_t epoch = ACQUIRE(w->epoch);

	return epoch == HB_EPOCH_LOCK_ALL || epoch == HB_EPOCH_LOCK;
}

bool hb_express_Win_flush(int rank, MPI_Win win)
{
	struct hb_window *w = polled_window_of(win);
	struct hb_target *t = w && is_locked(w) ? target_in(w, rank) : NULL;

	return fence_if(t && t->gate && (w->whole || rank != w->rank));
}

bool hb_express_Win_flush_all(MPI_Win win)
{
	struct hb_window *w = polled_window_of(win);

	return fence_if(w && w->whole && is_locked(w));
}

bool hb_express_Win_sync(MPI_Win win)
{
	struct hb_window *w = polled_window_of(win);

	return fence_if(w && w->whole);
}
