/* Random point-to-point traffic: traffic SEED THREADS. Every rank draws the same list of messages
 * and plays its parts in that order, so nothing can deadlock and every match is known beforehand. */
#include "check.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

enum { ROUNDS = 60, STEPS = 150, FLOOD = 17000, COMMS = 3, MAX_THREADS = 4, GUARD = 8, UNTOUCHED = 0xee };
enum { COMMON_TAGS = 3, UNSENT_TAG = 1 << 30 };
enum means { WAIT, WAITALL, TEST, TESTALL, WAITANY, WAITSOME, GET_STATUS, CANCEL_LATE, MEANS };

struct message {
	int id, from, to, tag, length, room;
	int source, wanted_tag; /* as the receive names them */
	MPI_Comm comm;
	unsigned char *data;
	bool cancelled, abandoned;
};

struct player {
	uint64_t shared, own; /* random states: the same on every rank, and not */
	uint64_t digest;
	MPI_Comm parent, comms[COMMS];
	int serial, count, pending;
	struct message messages[FLOOD], *of[FLOOD];
	MPI_Request requests[FLOOD];
	MPI_Status statuses[FLOOD];
	int indices[FLOOD];
};

static int draw(uint64_t *state, int bound)
{
	*state = *state * 6364136223846793005u + 1442695040888963407u;
	return (int)((*state >> 33) % (unsigned)bound);
}

static unsigned char byte_at(const struct message *m, int i) { return (unsigned char)(m->id * 31 + i * 7 + (i >> 8)); }

/* Rough traffic has more than short, contiguous messages. */
static struct message invent(struct player *p, int from, int to, MPI_Comm comm, bool rough)
{
	uint64_t *r = &p->shared;
	struct message m = {.id = p->serial++, .from = from, .to = to, .source = from, .comm = comm};

	m.length = draw(r, rough && !draw(r, 12) ? 150000 : draw(r, 8) ? 40 : 3000);
	m.room = rough && !draw(r, 10) ? m.length / 2 : m.length + draw(r, 3);
	m.wanted_tag = m.tag = draw(r, COMMON_TAGS);
	if (rough && !draw(r, 8))
		m.source = MPI_ANY_SOURCE, m.wanted_tag = m.tag = COMMON_TAGS + m.id;
	else if (!draw(r, 4))
		m.wanted_tag = MPI_ANY_TAG;
	return m;
}

/* Gives this rank's end of a message its buffer. */
static struct message *prepare(struct message *m)
{
	int bytes = rank == m->from ? m->length : m->room + GUARD;

	CHECK((m->data = malloc(bytes + 1)) != NULL);
	for (int i = 0; i < bytes; i++)
		m->data[i] = rank == m->from ? byte_at(m, i) : UNTOUCHED;
	return m;
}

static struct message *record(struct player *p, struct message m)
{
	p->messages[p->count] = m;
	return prepare(&p->messages[p->count++]);
}

static void check_data(struct player *p, const struct message *m)
{
	int arrived = m->cancelled ? 0 : m->length < m->room ? m->length : m->room;
	uint64_t hash = (uint64_t)m->id;

	for (int i = 0; i < m->room + GUARD; i++) {
		CHECK(m->data[i] == (i < arrived ? byte_at(m, i) : UNTOUCHED));
		hash = hash * 1099511628211u + m->data[i];
	}
	p->digest += hash;
}

static void verify(struct player *p, const struct message *m, const MPI_Status *s, int code)
{
	int cancelled, count;

	code = code == MPI_ERR_IN_STATUS ? s->MPI_ERROR : code;
	MPI_Test_cancelled(s, &cancelled);
	CHECK(cancelled == m->cancelled);
	CHECK(code == (rank == m->to && !cancelled && m->room < m->length ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
	if (rank != m->to)
		return;
	check_data(p, m);
	if (cancelled)
		return;
	MPI_Get_count(s, MPI_BYTE, &count);
	CHECK(s->MPI_SOURCE == m->from && s->MPI_TAG == m->tag && (code || count == m->length));
	p->digest += (uint64_t)(m->id + 1) * (uint64_t)(count + 3 * s->MPI_TAG + 5 * s->MPI_SOURCE + 7 * code);
}

static void complete_one(struct player *p, int i, enum means means)
{
	MPI_Request *r = &p->requests[i];
	MPI_Status s;
	int done = 0, code;

	while ((means == GET_STATUS || means == CANCEL_LATE) && !done)
		code = MPI_Request_get_status(*r, &done, &s);
	if (means == GET_STATUS)
		verify(p, p->of[i], &s, code);
	if (means == CANCEL_LATE && rank == p->of[i]->to)
		CHECK(MPI_Cancel(r) == MPI_SUCCESS);
	if (means != TEST)
		code = MPI_Wait(r, &s);
	while (means == TEST && !done)
		code = MPI_Test(r, &done, &s);
	verify(p, p->of[i], &s, code);
}

static void complete(struct player *p, enum means means)
{
	int n = p->pending, code, done = 0, backwards = draw(&p->own, 2);

	if (means == WAITALL || means == TESTALL) {
		do
			code = means == WAITALL ? MPI_Waitall(n, p->requests, p->statuses) : MPI_Testall(n, p->requests, &done, p->statuses);
		while (means == TESTALL && !done);
		for (int i = 0; i < n; i++)
			verify(p, p->of[i], &p->statuses[i], code);
	} else if (means == WAITANY || means == WAITSOME) {
		for (int left = n, got = 1; left > 0; left -= got) {
			code = means == WAITANY ? MPI_Waitany(n, p->requests, p->indices, p->statuses)
						: MPI_Waitsome(n, p->requests, &got, p->indices, p->statuses);
			CHECK(got > 0 && p->indices[0] >= 0);
			for (int i = 0; i < got; i++)
				verify(p, p->of[p->indices[i]], &p->statuses[i], code);
		}
	} else {
		for (int i = 0; i < n; i++)
			complete_one(p, backwards ? n - 1 - i : i, means);
	}
	for (int i = 0; i < n; i++)
		CHECK(p->requests[i] == MPI_REQUEST_NULL);
	p->pending = 0;
}

static MPI_Request *enlist(struct player *p, struct message *m)
{
	p->of[p->pending] = m;
	return &p->requests[p->pending++];
}

static void post(struct message *m, MPI_Request *request)
{
	CHECK(MPI_Irecv(m->data, m->room, MPI_BYTE, m->source, m->wanted_tag, m->comm, request) == MPI_SUCCESS);
}

static void play_sender(struct player *p, struct message *m)
{
	int way = draw(&p->own, 8);

	if (m->abandoned) { /* only this end can tell when it has been matched */
		CHECK(MPI_Ssend(m->data, m->length, MPI_BYTE, m->to, m->tag, m->comm) == MPI_SUCCESS);
	} else if (way < 4) {
		CHECK(MPI_Send(m->data, m->length, MPI_BYTE, m->to, m->tag, m->comm) == MPI_SUCCESS);
	} else {
		CHECK(MPI_Isend(m->data, m->length, MPI_BYTE, m->to, m->tag, m->comm, enlist(p, m)) == MPI_SUCCESS);
		if (way == 4)
			CHECK(MPI_Request_free(&p->requests[--p->pending]) == MPI_SUCCESS);
	}
}

static void play_receiver(struct player *p, struct message *m)
{
	MPI_Status s;

	if (!m->abandoned && !m->cancelled && !draw(&p->own, 3)) {
		verify(p, m, &s, MPI_Recv(m->data, m->room, MPI_BYTE, m->source, m->wanted_tag, m->comm, &s));
		return;
	}
	post(m, enlist(p, m));
	if (m->cancelled)
		CHECK(MPI_Cancel(&p->requests[p->pending - 1]) == MPI_SUCCESS);
	else if (m->abandoned)
		CHECK(MPI_Request_free(&p->requests[--p->pending]) == MPI_SUCCESS);
}

static void exchange(struct player *p, struct message *out, struct message *in)
{
	MPI_Status s;

	verify(p, in, &s, MPI_Sendrecv(out->data, out->length, MPI_BYTE, out->to, out->tag, in->data, in->room, MPI_BYTE,
				       in->source, in->wanted_tag, in->comm, &s));
}

static void step(struct player *p, bool rough)
{
	int from = draw(&p->shared, size), to = (from + 1 + draw(&p->shared, size - 1)) % size, kind = draw(&p->shared, 40);
	struct message m = invent(p, from, to, p->comms[draw(&p->shared, COMMS)], rough);

	if (kind < 5) {
		struct message back = invent(p, to, from, m.comm, rough);

		if (rank == from || rank == to)
			exchange(p, record(p, rank == from ? m : back), record(p, rank == from ? back : m));
		return;
	}
	if ((m.cancelled = kind == 5))
		m.wanted_tag = UNSENT_TAG;
	m.abandoned = kind == 6 && m.length < 40 && m.room >= m.length;
	if (rank == from && !m.cancelled)
		play_sender(p, record(p, m));
	if (rank == to)
		play_receiver(p, record(p, m));
	if (!draw(&p->own, 8))
		complete(p, draw(&p->own, MEANS));
}

/* Nothing announces the end of a freed receive, but a later message from its sender comes behind it. */
static void end_round(struct player *p)
{
	for (int shift = 1; shift < size; shift++)
		MPI_Sendrecv(NULL, 0, MPI_BYTE, (rank + shift) % size, 0, NULL, 0, MPI_BYTE, (rank + size - shift) % size, 0,
			     p->comms[0], MPI_STATUS_IGNORE);
	MPI_Barrier(p->parent);
	for (struct message *m = p->messages; m < p->messages + p->count; m++) {
		if (m->abandoned && rank == m->to)
			check_data(p, m);
		free(m->data);
	}
	p->count = 0;
}

/* Rank 1 posts thousands of receives before rank 0 sends. */
static void flood(struct player *p)
{
	for (int i = 0; i < FLOOD; i++) {
		struct message m = invent(p, 0, 1, p->parent, false);

		if (rank < 2)
			record(p, m);
		if (rank == 1)
			post(&p->messages[i], enlist(p, &p->messages[i]));
	}
	MPI_Barrier(p->parent);
	for (int i = 0; rank == 0 && i < FLOOD; i++)
		play_sender(p, &p->messages[i]);
	complete(p, WAITALL);
	end_round(p);
}

/* Plays rounds while every rank keeps a request, whose message comes before them or after. */
static void play_rounds(struct player *p, int rounds, bool early)
{
	struct message in = {0}, out = {0};
	MPI_Request kept;
	MPI_Status s;

	for (int from = 0; from < size; from++) {
		struct message m = invent(p, from, (from + 1) % size, p->parent, false);

		if (rank == m.from)
			out = *prepare(&m);
		if (rank == m.to)
			in = *prepare(&m);
	}
	post(&in, &kept);
	for (int round = 0; round < rounds; round++) {
		bool rough = !draw(&p->shared, 3);
		MPI_Comm *replaced = &p->comms[draw(&p->shared, COMMS)];

		if (round == (early ? 0 : rounds - 1))
			CHECK(MPI_Send(out.data, out.length, MPI_BYTE, out.to, out.tag, out.comm) == MPI_SUCCESS);
		for (int i = 0; i < STEPS; i++)
			step(p, rough);
		MPI_Comm_free(replaced); /* with requests pending */
		complete(p, draw(&p->own, MEANS));
		MPI_Comm_dup(p->parent, replaced);
		end_round(p);
	}
	verify(p, &in, &s, MPI_Wait(&kept, &s));
	free(in.data);
	free(out.data);
}

static void *play(void *player)
{
	struct player *p = player;

	for (int i = 0; i < COMMS; i++)
		MPI_Comm_dup(p->parent, &p->comms[i]);
	play_rounds(p, ROUNDS / 2, true);
	flood(p);
	play_rounds(p, ROUNDS / 6, false);
	play_rounds(p, ROUNDS / 3, true);
	return NULL;
}

int main(int argc, char **argv)
{
	static struct player players[MAX_THREADS];
	pthread_t threads[MAX_THREADS];
	uint64_t digest = 0;
	int level;

	CHECK(argc == 3);
	int seed = atoi(argv[1]), count = atoi(argv[2]);
	CHECK(count <= MAX_THREADS);
	MPI_Init_thread(NULL, NULL, count > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED, &level);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	for (int i = 0; i < count; i++) {
		players[i].shared = (uint64_t)(seed * MAX_THREADS + i);
		players[i].own = ~players[i].shared * (uint64_t)(rank + 2);
		MPI_Comm_dup(WORLD, &players[i].parent);
	}
	for (int i = 0; i < count; i++)
		CHECK(!pthread_create(&threads[i], NULL, play, &players[i]));
	for (int i = 0; i < count; i++) {
		CHECK(!pthread_join(threads[i], NULL));
		digest += players[i].digest;
	}
	MPI_Allreduce(MPI_IN_PLACE, &digest, 1, MPI_UINT64_T, MPI_SUM, WORLD);
	if (rank == 0)
		printf("digest %llx\n", (unsigned long long)digest);
	return MPI_Finalize();
}
