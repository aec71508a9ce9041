/* Receives that are posted in another order than their messages are sent: shuffled SEED. Each rank
 * works out which receive every message must meet, by searching them from the oldest. */
#include "check.h"

#include <stdbool.h>
#include <stdint.h>

enum { ROUNDS = 400, MOST = 200, COMMS = 2, SAME_ENTRY = 1 << 14 };

struct message {
	int from, comm, tag;
};

static uint64_t state; /* the same on every rank */
static MPI_Comm comms[COMMS];

static int draw(int bound)
{
	state = state * 6364136223846793005u + 1442695040888963407u;
	return (int)((state >> 33) % (unsigned)bound);
}

static bool accepts(const struct message *receive, const struct message *m)
{
	return receive->from == m->from && receive->comm == m->comm && (receive->tag == m->tag || receive->tag == MPI_ANY_TAG);
}

/* Gives each receive its message, and reports whether none is left over. */
static bool match(const struct message *receives, const struct message *messages, int n, int *expected)
{
	for (int r = 0; r < n; r++)
		expected[r] = -1;
	for (int m = 0; m < n; m++) {
		int r = 0;

		while (r < n && (expected[r] >= 0 || !accepts(&receives[r], &messages[m])))
			r++;
		if (r == n)
			return false;
		expected[r] = m;
	}
	return true;
}

static void play_round(int receiver)
{
	struct message messages[MOST], receives[MOST];
	int n = 1 + draw(draw(3) ? 12 : MOST), tags = draw(2) ? 3 * n : 100000, expected[MOST], got[MOST];
	MPI_Request requests[MOST];
	MPI_Status statuses[MOST];

	for (int i = 0; i < n; i++) {
		int place = draw(i + 1);

		messages[i] = (struct message){(receiver + 1 + draw(size - 1)) % size, draw(COMMS), draw(tags) + SAME_ENTRY * !draw(20)};
		receives[i] = receives[place];
		receives[place] = messages[i];
	}
	for (int wildcards = draw(3); wildcards > 0; wildcards--) {
		struct message *wild = &receives[draw(n)];
		int tag = wild->tag;

		if (wild->tag = MPI_ANY_TAG, !match(receives, messages, n, expected))
			wild->tag = tag;
	}
	CHECK(match(receives, messages, n, expected));
	int waited_singly = draw(n);

	for (int i = 0; rank == receiver && i < n; i++)
		MPI_Irecv(&got[i], 1, MPI_INT, receives[i].from, receives[i].tag, comms[receives[i].comm], &requests[i]);
	MPI_Barrier(WORLD);
	for (int i = 0; i < n; i++)
		if (rank == messages[i].from)
			MPI_Send(&i, 1, MPI_INT, receiver, messages[i].tag, comms[messages[i].comm]);
	MPI_Barrier(WORLD);
	if (rank != receiver)
		return;
	MPI_Wait(&requests[waited_singly], MPI_STATUS_IGNORE);
	CHECK(got[waited_singly] == expected[waited_singly]);
	MPI_Waitall(n, requests, statuses);
	for (int i = 0; i < n; i++)
		CHECK(got[i] == expected[i] && (i == waited_singly || statuses[i].MPI_TAG == messages[got[i]].tag));
}

int main(int argc, char **argv)
{
	start();
	CHECK(argc == 2);
	state = strtoull(argv[1], NULL, 10);
	for (int i = 0; i < COMMS; i++)
		MPI_Comm_dup(WORLD, &comms[i]);
	for (int round = 0; round < ROUNDS; round++)
		play_round(draw(size));
	return MPI_Finalize();
}
