/* The C twin of internal/coll/board_short.go: collectives whose data fits in a post.
 *
 * Making a post again does no harm. So whenever the front can't finish, because it has waited
 * long, finds a member asleep or another label, or meets arithmetic that it does not know, the core
 * does the whole call. The post is then on its way while the call crosses. */
#include "express_fold.h"

#include <sched.h>

INLINE uint64_t label(int kind, int root, int64_t size)
{
	return (uint64_t)size << HB_LABEL_SIZE_SHIFT | (uint64_t)root << HB_LABEL_ROOT_SHIFT | (uint64_t)kind << HB_LABEL_KIND_SHIFT | HB_INLINE_TRAY;
}

/* The stamp of the team's next call, as Rounds.Enter would make it. */
INLINE uint64_t stamp_of(const struct hb_team *team, int kind, int root, uintptr_t op)
{
	const struct hb_rounds *rounds = team->rounds;
	uint64_t digest = rounds->stamp * HB_STAMP_MULTIPLIER >> HB_STAMP_DIGEST_SHIFT;
	uint64_t calls = (rounds->calls + 1) % (1 << (HB_STAMP_DIGEST_SHIFT - HB_STAMP_CALLS_SHIFT));

	return digest << HB_STAMP_DIGEST_SHIFT | calls << HB_STAMP_CALLS_SHIFT | (uint64_t)root << HB_CALL_ROOT_SHIFT | op << HB_CALL_OP_SHIFT | (uint64_t)(kind + 1);
}

/* Counts a call that the front has finished. */
INLINE void finish(const struct hb_team *team, uint64_t round, uint64_t stamp)
{
	team->rounds->round = round;
	team->rounds->calls++;
	team->rounds->stamp = stamp;
}

/* Returns the communicator's team, if its next post is free and no task needs this thread. */
INLINE struct hb_team *team_of(struct hb_express *x, MPI_Comm comm)
{
	struct hb_team *team = x && !ACQUIRE(x->needs_caller) ? &x->teams[(uintptr_t)comm % HB_TEAM_COUNT] : NULL;

	if (!team || !comm || ACQUIRE(team->comm) != (uintptr_t)comm)
		return NULL;
	return team->rounds->round + 1 - team->rounds->reached < HB_BOARD_SLOTS ? team : NULL;
}

INLINE void copy_user(void *to, const void *from, size_t length)
{
	hb_thread.in_lane = true;
	copy(to, from, length);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	hb_thread.in_lane = false;
}

/* Posts in the next round, and reports whether everybody is awake to see it. */
INLINE bool announce(const struct hb_team *team, uint64_t round, uint64_t what, uint64_t stamp, const void *data, size_t length)
{
	struct hb_post *post = post_of(team, team->rank, round);
	uint32_t sleeps = 0;

	copy_user(post->payload, data, length);
	post->label = what;
	post->stamp = stamp;
	RELEASE(post->round, round);
	for (int rank = 0; rank < team->size; rank++)
		if (rank != team->rank)
			sleeps |= ACQUIRE(*team->sleeps[rank]);
	prefetch_for_write(post_of(team, team->rank, round + 2));
	return sleeps % 2 == 0;
}

/* How often a call may look in vain. In a crowd each look costs the others a turn, and the engine stands still meanwhile. */
INLINE uint32_t patience(const struct hb_team *team)
{
	enum { YIELDS = 4 };

	return !team->crowded ? hb_express->spins : ACQUIRE(hb_express->held) ? 0 : YIELDS;
}

INLINE const struct hb_post *await(const struct hb_team *team, int rank, uint64_t round, uint64_t what, uint64_t stamp, uint32_t *looks)
{
	const struct hb_post *post = post_of(team, rank, round);

	for (; ACQUIRE(post->round) < round; --*looks) {
		if (!*looks)
			return NULL;
		if (team->crowded)
			sched_yield();
		else
			relax();
	}
	return post->label == what && post->stamp == stamp ? post : NULL;
}

INLINE bool await_all(const struct hb_team *team, uint64_t round, uint64_t what, uint64_t stamp)
{
	uint32_t looks = patience(team);

	for (int rank = 0; rank < team->size; rank++)
		if (rank != team->rank && !await(team, rank, round, what, stamp, &looks))
			return false;
	team->rounds->reached = round;
	return true;
}

/* Posts, and completes the round once all others have posted likewise. */
INLINE bool meet(const struct hb_team *team, uint64_t what, uint64_t stamp, const void *data, size_t length)
{
	uint64_t round = team->rounds->round + 1;

	if (!announce(team, round, what, stamp, data, length) || !await_all(team, round, what, stamp))
		return false;
	finish(team, round, stamp);
	return true;
}

bool hb_express_Barrier(MPI_Comm comm)
{
	struct hb_team *team = team_of(hb_express, comm);

	return team && meet(team, label(HB_BARRIER, 0, 0), stamp_of(team, HB_BARRIER, 0, 0), NULL, 0);
}

bool hb_express_Bcast(void *buffer, MPI_Count count, MPI_Datatype type, int root, MPI_Comm comm)
{
	struct hb_team *team = team_of(hb_express, comm);
	int64_t size = team ? length_of(hb_express, buffer, count, type) : 0;

	if (size <= 0 || size > HB_POST_BYTES || root < 0 || root >= team->size)
		return false;
	uint64_t round = team->rounds->round + 1, what = label(HB_BCAST, root, size), stamp = stamp_of(team, HB_BCAST, root, 0);
	if (!announce(team, round, what, stamp, buffer, root == team->rank ? (size_t)size : 0))
		return false;
	if (root != team->rank) {
		uint32_t looks = patience(team);
		const struct hb_post *post = await(team, root, round, what, stamp, &looks);
		if (!post)
			return false;
		copy_user(buffer, post->payload, (size_t)size);
	}
	finish(team, round, stamp);
	return true;
}

bool hb_express_Alltoall(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
	struct hb_team *team = team_of(hb_express, comm);
	int64_t size = team ? length_of(hb_express, recvbuf, recvcount, recvtype) : 0;

	if (size <= 0 || size * team->size > HB_POST_BYTES || sendbuf == recvbuf || length_of(hb_express, sendbuf, sendcount, sendtype) != size ||
	    !meet(team, label(HB_ALLTOALL, 0, size), stamp_of(team, HB_ALLTOALL, 0, 0), sendbuf, (size_t)(size * team->size)))
		return false;
	for (int rank = 0; rank < team->size; rank++)
		copy_user((char *)recvbuf + rank * size, post_of(team, rank, team->rounds->round)->payload + team->rank * size, (size_t)size);
	return true;
}

/* Folds within the lane, where a floating-point trap is masked as it is in the core. */
INLINE bool fold_into(void *recvbuf, size_t size, const struct hb_team *team, uint64_t round, int number, MPI_Op op)
{
	char result[HB_POST_BYTES];

	hb_thread.in_lane = true;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	bool folded = fold(team, round, number, op, result, size);
	copy_user(recvbuf, result, folded ? size : 0);
	return folded;
}

bool hb_express_Allreduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
	struct hb_express *x = hb_express;
	struct hb_team *team = team_of(x, comm);
	const void *in = sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf;
	int64_t size = team ? length_of(x, recvbuf, count, type) : 0;
	uintptr_t bit = (uintptr_t)op - (uintptr_t)MPI_OP_NULL;

	if (size <= 0 || size > HB_POST_BYTES || sendbuf == recvbuf || (uintptr_t)in < LOWEST_ADDRESS || bit >= 32 || !(x->operations[type_index(type)] >> bit & 1))
		return false;
	uint64_t round = team->rounds->round + 1, what = label(HB_ALLREDUCE, 0, size), stamp = stamp_of(team, HB_ALLREDUCE, 0, bit);
	int number = x->numbers[type_index(type)];
	if (!announce(team, round, what, stamp, in, (size_t)size) || !can_fold(number, op) || !await_all(team, round, what, stamp) ||
	    !fold_into(recvbuf, (size_t)size, team, round, number, op))
		return false;
	finish(team, round, stamp);
	return true;
}
