/* The C twin of internal/p2p/shortcut.go, on the layout of internal/lane. It holds the engine's
 * lock while it works, and owes nobody progress: whatever it can't finish quickly, or does not
 * understand, it leaves to the core as it found it. */
#include "express_ring.h"
#include "translate.h"

#define REQUEST(handle) ((abi_Request)((uintptr_t)(handle) ^ ABI_MARK))

struct hb_express_crossings hb_express_crossings;
struct hb_express *hb_express;

void hb_express_set_open(bool open)
{
	hb_express = open ? (struct hb_express *)hb_express_crossings.open() : NULL;
}

INLINE bool enter(struct hb_express *x)
{
	uint32_t nobody = 0;

	if (!x || __atomic_load_n(&x->lane->wanted, __ATOMIC_RELAXED) ||
	    !__atomic_compare_exchange_n(&x->lane->owner, &nobody, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
		return false;
	hb_thread.in_lane = true;
	return true;
}

/* Afterwards nothing of a peer's may be read: its job may end, and its memory be unmapped. */
INLINE bool leave(struct hb_express *x, bool result)
{
	hb_thread.in_lane = false;
	RELEASE(x->lane->owner, 0);
	return result;
}

INLINE struct hb_route *route_to(struct hb_express *x, MPI_Comm comm, int rank)
{
	struct hb_route *route = &x->routes[((uintptr_t)comm * HB_ROUTE_SPREAD + (uint64_t)rank) % HB_ROUTE_COUNT];

	return route->comm == (uintptr_t)comm && route->rank == rank && route->peer ? route : NULL;
}

bool hb_express_Send(const void *buf, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm)
{
	struct hb_express *x = hb_express;

	if (tag < 0 || !enter(x))
		return false;
	struct hb_route *route = route_to(x, comm, dest);
	if (!route || !put(x, route, tag, buf, (uint64_t)length_of(x, buf, count, type)))
		return leave(x, false);
	int32_t id = route->peer->id;
	bool watched = ACQUIRE(route->peer->out.head->watched);
	leave(x, true);
	if (!watched)
		hb_express_crossings.attend(id, true);
	return true;
}

bool hb_express_Isend(const void *buf, MPI_Count count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, void *request)
{
	if (!request || !hb_express_Send(buf, count, type, dest, tag, comm))
		return false;
	*(abi_Request *)request = REQUEST(HB_SENT_REQUEST);
	return true;
}

/* Leaves the lane after taking a message. */
INLINE void leave_after(struct hb_express *x, const struct hb_peer *peer)
{
	int32_t id = peer->id;
	bool owed = is_owed(peer);

	leave(x, true);
	if (owed)
		hb_express_crossings.attend(id, false);
}

INLINE uint16_t *entry_for(struct hb_express *x, uint32_t route, int tag)
{
	enum { SPREAD = 1021 };

	return &x->by_tag[(route * SPREAD + (uint32_t)tag) % HB_RECEIVE_COUNT];
}

/* Returns the pending receive that an entry lists, if any. */
INLINE struct hb_receive *listed_in(struct hb_express *x, const uint16_t *entry)
{
	struct hb_receive *r = &x->receives[*entry];

	return *entry >= x->first && *entry < x->indexed && ACQUIRE(r->state) == HB_RECEIVE_POSTED && entry_for(x, r->route, r->tag) == entry ? r : NULL;
}

/* Completes the receive for the message at the head of a route's ring, if the index has it. */
static struct hb_receive *take_out_of_turn(struct hb_express *x, uint32_t route)
{
	const struct hb_reader *in = &x->routes[route].peer->in;
	uint32_t no_spins = 0;

	if (!is_ready(in, mark_of(in)))
		return NULL;
	for (x->indexed = x->indexed < x->first ? x->first : x->indexed; x->indexed < x->end; x->indexed++) {
		const struct hb_receive *next = &x->receives[x->indexed];
		uint16_t *entry = entry_for(x, next->route, next->tag);

		if (next->tag == HB_ANY_TAG || listed_in(x, entry))
			break;
		*entry = (uint16_t)x->indexed;
	}
	struct hb_receive *r = listed_in(x, entry_for(x, route, header_of(in)->tag));
	return r && r->route == route && take(&x->routes[route], r, &no_spins) ? r : NULL;
}

/* Completes one pending receive, and returns it. It waits and searches only for the goal's sake. */
INLINE struct hb_receive *take_next(struct hb_express *x, const struct hb_receive *goal, uint32_t *spins)
{
	struct hb_receive *first = &x->receives[x->first], *r;
	const struct hb_route *route = &x->routes[first->route];
	const struct hb_reader *wanted = ACQUIRE(goal->state) == HB_RECEIVE_POSTED ? &x->routes[goal->route].peer->in : NULL;

	/* An earlier receive from another peer is no reason to keep the goal waiting. */
	if (!wanted || (wanted != &route->peer->in && is_ready(wanted, mark_of(wanted))))
		*spins = 0;
	if (take(route, first, spins))
		return first;
	if (!wanted)
		return NULL;
	r = take_out_of_turn(x, goal->route);
	return r || first->route == goal->route ? r : take_out_of_turn(x, first->route);
}

/* Completes pending receives: up to goal, and then in order as far as their messages are here. */
static void take_pending(struct hb_express *x, const struct hb_receive *goal, uint32_t spins)
{
	while (enter(x)) {
		struct hb_peer *peer = NULL;
		struct hb_receive *r;

		while (x->first < x->end && !x->held && !(peer && is_owed(peer)) && (r = take_next(x, goal, &spins))) {
			peer = x->routes[r->route].peer;
			RELEASE(r->state, HB_RECEIVE_DONE);
			while (x->first < x->end && ACQUIRE(x->receives[x->first].state) != HB_RECEIVE_POSTED)
				x->first++;
		}
		if (!peer || !is_owed(peer)) {
			leave(x, true);
			return;
		}
		leave_after(x, peer);
		if (ACQUIRE(goal->state) != HB_RECEIVE_POSTED)
			return;
	}
}

INLINE void set_status(abi_Status *status, int source, int tag, uint64_t size)
{
	status->MPI_SOURCE = source;
	status->MPI_TAG = tag;
	hb_set_size(status, size, false);
}

/* Describes a receive, and returns its route if the lane may take it. */
INLINE struct hb_route *describe(struct hb_express *x, struct hb_receive *r, void *buf, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm)
{
	int64_t room = length_of(x, buf, count, type);
	struct hb_route *route = route_to(x, comm, source);

	if (x->held || !route || room < 0 || (tag < 0 && tag != HB_ANY_TAG))
		return NULL;
	r->buffer = (uintptr_t)buf;
	r->size = (uint64_t)room;
	r->tag = tag;
	r->route = (uint32_t)(route - x->routes);
	return route;
}

bool hb_express_Recv(void *buf, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm, void *status)
{
	struct hb_express *x = hb_express;
	struct hb_receive r;

	if (!enter(x))
		return false;
	struct hb_route *route = describe(x, &r, buf, count, type, source, tag, comm);
	uint32_t spins = x->spins;
	if (!route || x->first < x->end || !take(route, &r, &spins))
		return leave(x, false);
	leave_after(x, route->peer);
	if (!hb_is_ignored(status))
		set_status(status, r.source, r.tag, r.size);
	return true;
}

/* The send goes only if the receive is in order, since a call that fails sends nothing. */
bool hb_express_send_half(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                          void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm)
{
	struct hb_express *x = hb_express;

	return x && length_of(x, recvbuf, recvcount, recvtype) >= 0 && (recvtag >= 0 || recvtag == HB_ANY_TAG) &&
	       (source == dest || route_to(x, comm, source)) && hb_express_Send(sendbuf, sendcount, sendtype, dest, sendtag, comm);
}

/* Returns the slot after the pending receives, if it is free. With none pending, the queue
 * starts afresh at a low slot, so a steady program stays in a few cache lines. */
INLINE struct hb_receive *next_slot(struct hb_express *x)
{
	enum { STEP = 64 }; /* past requests that the program keeps */

	if (x->first == x->end && (x->end == HB_RECEIVE_COUNT || ACQUIRE(x->receives[0].state) == HB_RECEIVE_FREE))
		x->first = x->indexed = x->end = 0;
	if (x->end == HB_RECEIVE_COUNT)
		return NULL;
	if (ACQUIRE(x->receives[x->end].state) == HB_RECEIVE_FREE)
		return &x->receives[x->end];
	if (x->first == x->end)
		x->first = x->indexed = x->end = (x->end + STEP) % HB_RECEIVE_COUNT;
	return NULL;
}

bool hb_express_Irecv(void *buf, MPI_Count count, MPI_Datatype type, int source, int tag, MPI_Comm comm, void *request)
{
	struct hb_express *x = hb_express;

	if (!request || !enter(x))
		return false;
	struct hb_receive *r = next_slot(x);
	if (!r || !describe(x, r, buf, count, type, source, tag, comm))
		return leave(x, false);
	RELEASE(r->state, HB_RECEIVE_POSTED);
	*(abi_Request *)request = REQUEST(HB_FIRST_RECEIVE_REQUEST + x->end++);
	return leave(x, true);
}

INLINE struct hb_receive *receive_of(struct hb_express *x, abi_Request request)
{
	uintptr_t slot = ABI_BITS(request) - (HB_FIRST_RECEIVE_REQUEST ^ ABI_MARK);

	return slot < HB_RECEIVE_COUNT ? &x->receives[slot] : NULL;
}

INLINE bool is_ours(struct hb_express *x, abi_Request request)
{
	struct hb_receive *r = receive_of(x, request);

	return r ? ACQUIRE(r->state) != HB_RECEIVE_FREE : request == REQUEST(HB_SENT_REQUEST) || request == ABI_REQUEST_NULL;
}

INLINE bool is_done(struct hb_express *x, struct hb_receive *r, uint32_t spins)
{
	if (r && ACQUIRE(r->state) == HB_RECEIVE_POSTED)
		take_pending(x, r, spins);
	return !r || ACQUIRE(r->state) == HB_RECEIVE_DONE;
}

INLINE void retire(struct hb_express *x, abi_Request *request, abi_Status *status)
{
	struct hb_receive *r = receive_of(x, *request);

	if (status && r) {
		set_status(status, r->source, r->tag, r->size);
	} else if (status) {
		set_status(status, ABI_ANY_SOURCE, ABI_ANY_TAG, 0);
		if (*request == ABI_REQUEST_NULL)
			status->MPI_ERROR = MPI_SUCCESS;
	}
	if (r)
		RELEASE(r->state, HB_RECEIVE_FREE);
	*request = ABI_REQUEST_NULL;
}

INLINE bool wait_for(int count, void *array_of_requests, void *array_of_statuses)
{
	struct hb_express *x = hb_express;
	abi_Request *requests = array_of_requests;
	abi_Status *statuses = hb_is_ignored(array_of_statuses) ? NULL : array_of_statuses;

	if (!x || !requests || count < 0)
		return false;
	for (int i = 0; i < count; i++)
		if (!is_ours(x, requests[i]))
			return false;
	for (int i = 0; i < count; i++) {
		struct hb_receive *r = receive_of(x, requests[i]);
		if (is_done(x, r, x->spins))
			continue;
		hb_express_crossings.await((uint32_t)(r - x->receives), (uintptr_t)&requests[i + 1], count - i - 1, sizeof *requests, ABI_MARK);
		if (ACQUIRE(r->state) != HB_RECEIVE_DONE)
			return false;
	}
	for (int i = 0; i < count; i++)
		retire(x, &requests[i], statuses ? &statuses[i] : NULL);
	return true;
}

bool hb_express_Wait(void *request, void *status) { return wait_for(1, request, status); }

bool hb_express_Waitall(int count, void *requests, void *statuses)
{
	if (!wait_for(count, requests, statuses))
		return false;
	for (int i = 0; i < count && !hb_is_ignored(statuses); i++)
		hb_mark_success((abi_Status *)statuses + i);
	return true;
}

/* Reports whether the core has just tested these requests in vain, and nothing has happened since.
 * It takes no lock: a stale look only delays a completion until the lull is over. */
INLINE bool is_lull(struct hb_express *x, int count, const abi_Request *requests)
{
#ifdef __x86_64__
	enum { CYCLES = 2048, MOST_REQUESTS = 64 };
	struct hb_lull *lull = &x->lull;
	uint32_t peers = ACQUIRE(lull->count);
	uint64_t key = 1, now;

	if (!x->spins || peers > HB_LULL_PEERS || count > MOST_REQUESTS)
		return false;
	for (int i = 0; i < count; i++)
		key = key * HB_LULL_FACTOR + hb_request_in(requests[i]);
	bool quiet = (now = __builtin_ia32_rdtsc()) - lull->since < CYCLES && key == ACQUIRE(lull->key);
	for (uint32_t i = 0; quiet && i < peers; i++) {
		const struct hb_reader *in = &lull->peers[i]->in;
		quiet = !ACQUIRE(in->base) || !is_ready(in, mark_of(in));
	}
	if (!quiet)
		lull->since = now;
	return quiet;
#else
	return (void)x, (void)count, (void)requests, false;
#endif
}

bool hb_express_Testany(int count, void *requests, int *index, int *flag, void *status)
{
	(void)status;
	if (!hb_express || !requests || !index || !flag || !is_lull(hb_express, count, requests))
		return false;
	*index = MPI_UNDEFINED, *flag = false;
	return true;
}

bool hb_express_Test(void *handle, int *flag, void *status)
{
	struct hb_express *x = hb_express;
	abi_Request *request = handle;

	if (!x || !request || !flag)
		return false;
	if (!is_ours(x, *request) || !is_done(x, receive_of(x, *request), 0))
		return is_lull(x, 1, request) && (*flag = false, true);
	retire(x, request, hb_is_ignored(status) ? NULL : status);
	*flag = true;
	return true;
}
